package ci

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/ci/internal/policy"
	"github.com/schedbench/schedbench/ci/internal/shift"
	"github.com/schedbench/schedbench/perf/results"
)

// alpha is the two-sided level that the rows share. Half of the false findings
// are improvements, so about 2% of identical pairs have a row significantly
// worse, and the threshold lets some of those pass.
const alpha = 0.04

// Judge compares head with base. It is an error only if the two disagree on the
// direction of a unit.
func Judge(base, head *results.Result, p *Policy) (*Verdict, error) {
	v, comparisons, err := match(base, head, p)
	if err != nil {
		return nil, err
	}
	decide(comparisons, alpha, false)
	v.setRows(comparisons)
	return v, nil
}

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
	// leansWorse is set if the row would have regressed had it been the only one.
	leansWorse bool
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
func match(base, head *results.Result, p *Policy) (*Verdict, []*comparison, error) {
	base, head, err := results.Align(base, head)
	if err != nil {
		return nil, nil, err
	}
	baseGroups, headGroups := groups(base), groups(head)
	matcher := p.rules.Matcher()
	var comparisons []*comparison
	index := map[rowKey]*comparison{}
	for i, s := range slices.Concat(head.Series, base.Series) {
		c := index[rowKey{s.Name, s.Unit}]
		if c == nil {
			group := rowKey{s.Name.Without("arm"), s.Unit}
			c = newComparison(s, baseGroups[group], headGroups[group], matcher)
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
		Warnings: slices.Concat(p.rules.Warnings, matcher.Unused(), changedWorkloads(base, head), hardwareWarning(comparisons), base.Warnings, head.Warnings),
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

func newComparison(s *results.Series, base, head arms, matcher *policy.Matcher) *comparison {
	c := &comparison{Row: Row{Name: s.Name, Unit: s.Unit, HigherIsBetter: s.HigherIsBetter}}
	arm, reference := s.Name.Get("arm"), sharedReference(base, head)
	isReference := arm != "" && arm == reference
	// Drift does not touch a count, so a count is judged by itself.
	canHaveOverhead := arm != "" && !isReference && !isCount(s)
	if canHaveOverhead {
		c.base.reference, c.head.reference = base.references[reference], head.references[reference]
	}
	c.settings = matcher.Settings(s, canHaveOverhead)
	c.Threshold, c.directionAssumed = c.settings.Threshold, s.DirectionAssumed
	if better := c.settings.HigherIsBetter; better.Given() {
		c.HigherIsBetter, c.directionAssumed = better.Value, false
	}
	c.Judged = !c.settings.Inform && (!isReference || isCount(s) || head.count == 1 || c.settings.JudgeReference)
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

// changedWorkloads warns of comparisons whose two sides did different work.
func changedWorkloads(base, head *results.Result) []string {
	var warnings []string
	hashes := map[string]string{}
	for _, f := range slices.Concat(base.Folders, head.Folders) {
		for _, c := range f.Run.Plan.Comparisons {
			if hash, ok := hashes[c.ID()]; ok && hash != c.WorkloadSHA256 {
				warnings = append(warnings, fmt.Sprintf("the workload of %s differs between base and head", c.ID()))
			}
			hashes[c.ID()] = c.WorkloadSHA256
		}
	}
	return warnings
}
