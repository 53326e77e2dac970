package judge

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Conditions say how two results were measured, as far as that bears on their rows' limits.
type Conditions struct {
	// Paired is set if the two sides were measured in the same rounds.
	Paired bool
	// Added has the [results.Key.ID] of each comparison whose workload the gate chose by itself.
	Added []string
}

// Match pairs the series of two results. Its verdict has everything but rows.
func Match(base, head *results.Result, p *policy.Policy, conditions Conditions) (*verdict.Verdict, []*Pair, error) {
	base, head, err := results.Align(base, head)
	if err != nil {
		return nil, nil, err
	}
	m := matching{
		baseArms:         armsOf(base),
		headArms:         armsOf(head),
		matcher:          p.Matcher(),
		conditions:       conditions,
		changedWorkloads: changedWorkloads(base, head),
		byRow:            map[results.Row]*Pair{},
	}
	for _, s := range head.Series {
		m.pairOf(s).head.series = s
	}
	for _, s := range base.Series {
		m.pairOf(s).base.series = s
	}
	for _, pair := range m.pairs {
		pair.align()
	}

	v := &verdict.Verdict{
		Base:     base.Path,
		Head:     head.Path,
		Paired:   conditions.Paired,
		Failures: slices.Concat(base.Failures, head.Failures),
		Warnings: slices.Concat(p.Warnings, m.matcher.Unused(), methodWarning(m.pairs), hardwareWarning(m.pairs), base.Warnings, head.Warnings),
	}
	for _, id := range m.changedWorkloads {
		v.Unmeasured = append(v.Unmeasured, fmt.Sprintf("%s, since its workload differs between base and head; give both one --workload FILE, or --accept the change", id))
	}
	for _, name := range slices.Concat(base.Unread, head.Unread) {
		v.Failures = append(v.Failures, name+" ran, and none of its results can be read; mend its lines, or measure again")
	}
	return v, m.pairs, nil
}

// matching is the state of a [Match].
type matching struct {
	// baseArms and headArms are by the row without its arm.
	baseArms, headArms map[results.Row]arms
	matcher            *policy.Matcher
	conditions         Conditions
	changedWorkloads   []string

	pairs []*Pair
	byRow map[results.Row]*Pair
}

// pairOf returns the pair of a series' row, which it makes if need be.
func (m *matching) pairOf(s *results.Series) *Pair {
	if m.byRow[s.Row] == nil {
		pair := m.newPair(s)
		m.byRow[s.Row] = pair
		m.pairs = append(m.pairs, pair)
	}
	return m.byRow[s.Row]
}

func (m *matching) newPair(s *results.Series) *Pair {
	p := &Pair{
		Row:              verdict.Row{Row: s.Row, Origin: s.Origin(), HigherIsBetter: s.HigherIsBetter},
		directionAssumed: s.DirectionAssumed,
		workloadsDiffer:  slices.Contains(m.changedWorkloads, s.ID),
	}
	group := results.GroupOf(s.Row)
	base := m.baseArms[group]
	head := m.headArms[group]
	reference := sharedReference(base, head)
	isReference := s.Arm != "" && s.Arm == reference
	// Drift does not touch a count, so a count is judged by itself.
	canHaveOverhead := s.Arm != "" && !isReference && !s.IsCount()
	if canHaveOverhead {
		p.base.reference = base.references[reference]
		p.head.reference = head.references[reference]
	}

	added := slices.Contains(m.conditions.Added, s.ID)
	p.settings = m.matcher.Settings(policy.Row{Series: s, CanHaveOverhead: canHaveOverhead, Added: added, Sharpness: m.sharpness(p, added)})
	p.Threshold = p.settings.Threshold
	if better := p.settings.HigherIsBetter; better.Given() {
		p.HigherIsBetter = better.Value
		p.directionAssumed = false
	}
	onlyShowsDrift := isReference && !s.IsCount() && len(head.names) != 1 && !p.settings.JudgeReference
	p.Judged = !p.settings.Inform && !onlyShowsDrift && !p.workloadsDiffer
	return p
}

func (m *matching) sharpness(p *Pair, added bool) results.Sharpness {
	driftCancels := m.conditions.Paired || p.base.reference != nil && p.head.reference != nil
	switch {
	case m.hasTwinOnOneCore(p.Key()):
		return results.Outdone
	case added:
		return results.Brief
	case !driftCancels:
		return results.Raw
	case p.Comparison.Cores == 1:
		return results.SteadyOnOneCore
	}
	return results.Steady
}

// hasTwinOnOneCore reports whether a row is on several cores, and both sides have it on one too.
func (m *matching) hasTwinOnOneCore(row results.Row) bool {
	twin := row.Comparison
	if !twin.Tier.Info().Pinned || twin.Cores == 1 {
		return false
	}
	twin.Cores = 1
	group := results.Row{Benchmark: twin.Benchmark(row.Point, ""), Unit: row.Unit}
	return slices.Contains(m.baseArms[group].names, row.Arm) && slices.Contains(m.headArms[group].names, row.Arm)
}

// align has both series take the policy's direction, and be exact if either is. They are copies that Align made.
func (p *Pair) align() {
	both := slices.DeleteFunc([]*results.Series{p.base.series, p.head.series}, func(s *results.Series) bool { return s == nil })
	exact := slices.ContainsFunc(both, func(s *results.Series) bool { return s.Exact })
	for _, s := range both {
		s.HigherIsBetter = p.HigherIsBetter
		s.Exact = exact
	}
}

// arms is what matters of a group for choosing its reference arm.
type arms struct {
	names []string
	// references has those of the arms that can be a reference.
	references map[string]*results.Series
}

func armsOf(r *results.Result) map[results.Row]arms {
	index := map[results.Row]arms{}
	for _, g := range r.Groups() {
		var a arms
		for _, s := range g.Arms {
			a.names = append(a.names, s.Arm)
		}
		if g.Reference() != nil {
			a.references = map[string]*results.Series{results.ArmNative: g.Arm(results.ArmNative), results.ArmNone: g.Arm(results.ArmNone)}
		}
		index[g.Row] = a
	}
	return index
}

// sharedReference picks the reference among the arms that both sides have.
func sharedReference(base, head arms) string {
	var shared []string
	for arm := range head.references {
		if head.references[arm] != nil && (len(base.names) == 0 || base.references[arm] != nil) {
			shared = append(shared, arm)
		}
	}
	return results.ReferenceArm(shared)
}

// changedWorkloads lists the comparisons whose two sides did different work.
func changedWorkloads(base, head *results.Result) (ids []string) {
	for _, f := range head.Folders {
		for _, c := range f.Run.Plan.Comparisons {
			if before := base.Comparison(c.ID()); before != nil && before.Key() != c.Key() {
				ids = append(ids, c.ID())
			}
		}
	}
	return ids
}
