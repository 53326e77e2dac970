package ci

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/ci/internal/policy"
	"github.com/schedbench/schedbench/ci/internal/shift"
	"github.com/schedbench/schedbench/internal/units"
	"github.com/schedbench/schedbench/perf/results"
)

// alpha is the two-sided level that the rows share. Half of the false findings
// are improvements, so about 2% of identical pairs have a row significantly
// worse, and the threshold lets some of those pass.
const alpha = 0.04

// Judge compares head with base. It is an error only if the two disagree on the
// direction of a unit.
func Judge(base, head *results.Result, p *Policy) (*Verdict, error) {
	v, comparisons, err := match(base, head, p, func(results.Name) bool { return false })
	if err != nil {
		return nil, err
	}
	v.paired = measuredTogether(base, head)
	decide(comparisons, alpha, v.paired)
	v.setRows(comparisons)
	v.Warnings = append(v.Warnings, unseen(head, comparisons)...)
	v.explain(base, head)
	return v, nil
}

// measuredTogether reports whether two results are those that one gate kept of two guests.
func measuredTogether(base, head *results.Result) bool {
	if len(base.Folders) != 1 || len(head.Folders) != 1 {
		return false
	}
	b, h := base.Folders[0].Run, head.Folders[0].Run
	return len(b.Command) > 1 && b.Command[1] == "gate" && slices.Equal(b.Command, h.Command) && b.Started.Equal(h.Started) && b.Versions == h.Versions
}

// firstFormatWithMeans is that of the first result folders in whose rounds every
// pod had the same chance, so that their mean is that of the workload.
const firstFormatWithMeans = 2

// rowKey names a row, or without arm= a group of rows.
type rowKey struct {
	name results.Name
	unit string
}

// side is what one result has of a row. Either field may be nil.
type side struct {
	series, reference *results.Series
}

// comparison is a row with what it is made from.
type comparison struct {
	Row
	base, head side
	settings   policy.Settings
	kind       kind
	// screening is set for a first measurement, whose suspects get a retake.
	screening bool
	// leansWorse is set if the row is beyond its threshold, on less evidence than a regression needs.
	leansWorse bool
	// nearThreshold is set if it is within the threshold, but could well be beyond.
	nearThreshold bool
	// probed is set if it leans worse only in a round with every pod.
	probed bool
	// unlike is set if the two sides ran different workloads.
	unlike bool
	// lacksReference is set if a budget on overhead has no reference arm.
	lacksReference bool
	// directionAssumed is set if neither the results nor the policy say whether more is better.
	directionAssumed bool
}

func (c *comparison) key() rowKey { return rowKey{c.Name, c.Unit} }

func (v *Verdict) setRows(comparisons []*comparison) {
	v.Rows = make([]Row, len(comparisons))
	for i, c := range comparisons {
		v.Rows[i] = c.Row
	}
	sortWorstFirst(v.Rows)
}

// match pairs the series of two results. Its verdict has everything but rows.
// added tells the rows whose workload the gate chose by itself.
func match(base, head *results.Result, p *Policy, added func(results.Name) bool) (*Verdict, []*comparison, error) {
	base, head, err := results.Align(base, head)
	if err != nil {
		return nil, nil, err
	}
	baseGroups, headGroups := groups(base), groups(head)
	matcher, unlike := p.rules.Matcher(), changedWorkloads(base, head)
	hasMeans := len(head.Folders) > 0 && head.Folders[0].Run.FormatVersion >= firstFormatWithMeans
	var comparisons []*comparison
	index := map[rowKey]*comparison{}
	for i, s := range slices.Concat(head.Series, base.Series) {
		c := index[rowKey{s.Name, s.Unit}]
		if c == nil {
			group := rowKey{s.Name.Without("arm"), s.Unit}
			k := kindOf(s.Name, s.Unit, added(s.Name))
			k.byMeans = k.byMeans && hasMeans
			c = newComparison(s, k, baseGroups[group], headGroups[group], matcher)
			if len(unlike) > 0 && slices.Contains(unlike, comparisonID(s.Name)) {
				c.unlike, c.Judged = true, false
			}
			index[c.key()], comparisons = c, append(comparisons, c)
		}
		// Align made the series our own.
		s.HigherIsBetter = c.HigherIsBetter
		if i < len(head.Series) {
			c.head.series = s
		} else {
			c.base.series = s
		}
	}

	v := &Verdict{
		Base: base.Path, Head: head.Path,
		Failures: slices.Concat(base.Failures, head.Failures),
		Warnings: slices.Concat(p.rules.Warnings, matcher.Unused(), methodWarning(comparisons), hardwareWarning(comparisons), base.Warnings, head.Warnings),
	}
	for _, id := range unlike {
		v.Warnings = append(v.Warnings, fmt.Sprintf("the workload of %s differs between base and head, so its changes are not judged; give both one --workload FILE", id))
	}
	for _, name := range slices.Concat(base.Unread, head.Unread) {
		v.Failures = append(v.Failures, name+" ran, and none of its results can be read; mend its lines, or measure again")
	}
	return v, comparisons, nil
}

// arms is what matters of a group for choosing its reference arm.
type arms struct {
	count      int
	references map[string]*results.Series
}

func groups(r *results.Result) map[rowKey]arms {
	index := map[rowKey]arms{}
	for _, g := range r.Groups() {
		a := arms{count: len(g.Arms)}
		if g.Reference() != nil {
			a.references = map[string]*results.Series{results.ArmNative: g.Arm(results.ArmNative), results.ArmNone: g.Arm(results.ArmNone)}
		}
		index[rowKey{g.Name, g.Unit}] = a
	}
	return index
}

// sharedReference picks the reference among the arms that both sides have.
func sharedReference(base, head arms) string {
	var shared []string
	for arm := range head.references {
		if head.references[arm] != nil && (base.count == 0 || base.references[arm] != nil) {
			shared = append(shared, arm)
		}
	}
	return results.ReferenceArm(shared)
}

func newComparison(s *results.Series, k kind, base, head arms, matcher *policy.Matcher) *comparison {
	c := &comparison{Row: Row{Name: s.Name, Unit: s.Unit, HigherIsBetter: s.HigherIsBetter}, kind: k}
	arm, reference := s.Name.Get("arm"), sharedReference(base, head)
	isReference := arm != "" && arm == reference
	// Drift does not touch a count, so a count is judged by itself.
	canHaveOverhead := arm != "" && !isReference && !units.IsCount(s)
	if canHaveOverhead {
		c.base.reference, c.head.reference = base.references[reference], head.references[reference]
	}
	c.settings = matcher.Settings(s, canHaveOverhead, k.Defaults)
	c.Threshold, c.directionAssumed = c.settings.Threshold, s.DirectionAssumed
	if better := c.settings.HigherIsBetter; better.Given() {
		c.HigherIsBetter, c.directionAssumed = better.Value, false
	}
	c.Mean = k.byMeans && !s.Exact && !c.HigherIsBetter && (s.Additive() || units.IsCount(s))
	c.Judged = !c.settings.Inform && (!isReference || units.IsCount(s) || head.count == 1 || c.settings.JudgeReference)
	return c
}

// decide gives every comparison its status. The judged rows share the level
// among themselves, and so do the others. If paired is set, the two sides were
// measured in the same rounds.
func decide(comparisons []*comparison, level float64, paired bool) {
	var judged, informing []*rowTest
	for _, c := range comparisons {
		switch t := c.measure(paired); {
		case t == nil:
		case c.Judged:
			judged = append(judged, t)
		default:
			informing = append(informing, t)
		}
	}
	for _, family := range [][]*rowTest{judged, informing} {
		// A row whose samples are all equal cannot raise a false alarm, so it
		// takes no share of the level (Tarone, 1990).
		var ps []float64
		for _, t := range family {
			if t.varies {
				ps = append(ps, t.P)
			}
		}
		significant := shift.Holm(ps, level)
		for _, t := range family {
			if t.varies {
				t.conclude(significant[0], level, len(ps))
				significant = significant[1:]
			} else {
				t.conclude(t.exact, level, len(ps)+1)
			}
		}
	}
	for _, c := range comparisons {
		c.noteAssumedDirection()
		c.checkBudgets()
		c.checkLostSamples()
	}
}

// noteAssumedDirection says so if the other direction would reverse the row's status.
func (c *comparison) noteAssumedDirection() {
	if c.directionAssumed && (c.Status == Regressed || c.Status == Improved) {
		c.addNote(fmt.Sprintf("it is only assumed that lower %s is better; settle it with better: higher or better: lower in the policy, or with a Unit line", c.Unit))
	}
}

// maxLostShare is the share of a row's samples that may be lost. The lost ones
// could be the slow ones, and a few more would move the median.
const maxLostShare = 0.1

// checkLostSamples keeps a row from passing on what remains of damaged samples.
func (c *comparison) checkLostSamples() {
	for i, s := range []*results.Series{c.head.series, c.head.reference, c.base.series, c.base.reference} {
		if s == nil || !c.Judged {
			continue
		}
		if total := s.Lost + len(s.Values); float64(s.Lost) > maxLostShare*float64(total) {
			c.worsenTo(Inconclusive, fmt.Sprintf("%d of the %d samples of %s in the %s are unreadable or no number; mend the benchmark, or measure again",
				s.Lost, total, s.Name, []string{"head", "base"}[i/2]))
			return
		}
	}
}

// changedWorkloads lists the comparisons whose two sides did different work.
func changedWorkloads(base, head *results.Result) (ids []string) {
	for _, f := range head.Folders {
		for _, c := range f.Run.Plan.Comparisons {
			if before := base.Comparison(results.Name(c.ID())); before != nil && before.Key() != c.Key() {
				ids = append(ids, c.ID())
			}
		}
	}
	return ids
}
