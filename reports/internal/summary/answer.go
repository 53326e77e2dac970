package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// sentence collects the clauses of a [Headline.answer].
type sentence struct {
	arm, reference, setting string
	// views are the clauses on the time per pod, which come first.
	views, clauses, unmeasured []string
	// unsure is set if a clause lacks an interval.
	unsure bool
	// computed is the largest share of a quoted time that is computed.
	computed float64
}

// answer says what an arm costs: its overhead in each [View], and then in an operator's
// units, which are pods/s lost in each tier with a scheduler, p99 added and memory added.
func (h Headline) answer(arm string) string {
	sources := slices.DeleteFunc(h.Sources(), func(c *Comparison) bool { return !slices.Contains(c.Arms, arm) })
	s := &sentence{arm: arm, setting: sources[0].Case()}
	for _, view := range h.Views(arm) {
		s.views = append(s.views, view.clause(arm))
	}
	for _, c := range sources {
		s.computed = max(s.computed, c.ComputedShare(arm))
	}
	sources = onMostCores(sources)
	for _, c := range sources {
		if c.Reference != arm {
			s.reference = cmp.Or(s.reference, c.Reference)
		}
	}
	for _, tier := range results.Tiers() {
		i := slices.IndexFunc(sources, func(c *Comparison) bool { return c.Tier == tier.Tier })
		if !tier.PluginOnly && (i < 0 || !s.addThroughput(sources[i])) {
			s.unmeasured = append(s.unmeasured, "the "+string(tier.Tier)+"'s pods/s")
		}
	}
	if !s.addGrowth(sources, results.UnitP99, "a pod's p99 scheduling time") {
		s.unmeasured = append(s.unmeasured, "p99")
	}
	if s.addGrowth(sources, results.UnitResident, "resident memory") {
		s.addGrowth(sources, results.UnitPeakResident, "its peak")
	} else {
		s.unmeasured = append(s.unmeasured, "memory")
	}
	for _, c := range sources {
		if c.Metric("", results.UnitThroughput).Cell(arm) == nil {
			s.addTime(c)
		}
	}
	return s.String()
}

// onMostCores keeps the last of each tier's sources.
func onMostCores(sources []*Comparison) (kept []*Comparison) {
	for i, c := range sources {
		if i+1 == len(sources) || sources[i+1].Tier != c.Tier {
			kept = append(kept, c)
		}
	}
	return kept
}

func (s *sentence) String() string {
	subject := s.arm
	if s.reference != "" {
		subject += " instead of " + ReferenceName(s.reference)
	}
	if len(s.clauses) == 0 {
		return "No sample of " + s.arm + " finished."
	}
	last := len(s.clauses) - 1
	clauses := s.clauses[last]
	if last > 0 {
		clauses = strings.Join(s.clauses[:last], ", ") + ", and " + clauses
	}
	if len(s.views) > 0 {
		clauses = "a pod costs " + human.And(s.views) + ". " + strings.ToUpper(clauses[:1]) + clauses[1:]
	}
	text := fmt.Sprintf("With %s (%s), %s", subject, s.setting, clauses)
	if s.computed > 0 {
		text += "; " + DescribeComputed(s.computed)
	}
	if s.reference == "" {
		text += "; there is no reference arm to compare with"
	} else if s.unsure {
		text += "; figures without an interval rest on too few rounds to tell the arms apart"
	}
	if len(s.unmeasured) > 0 {
		text += "; not measured: " + strings.Join(s.unmeasured, ", ")
	}
	return text + "."
}

// add appends a clause about a cell of c.
func (s *sentence) add(c *Comparison, cell *Cell, subject, format string, args ...any) {
	if c.Case() != s.setting {
		subject += " (" + c.Case() + ")"
	}
	s.clauses = append(s.clauses, subject+" "+fmt.Sprintf(format, args...))
	s.unsure = s.unsure || !cell.Value.Bounded() || cell.Compared() && !cell.Difference.Bounded()
}

// cells returns the arm's cell, and the reference's if it is the sentence's. Either may be nil.
func (s *sentence) cells(c *Comparison, unit string) (cell, base *Cell) {
	m := c.Metric("", unit)
	cell = m.Cell(s.arm)
	if cell.Compared() && c.Reference == s.reference {
		base = m.Cell(c.Reference)
	}
	return cell, base
}

func (s *sentence) addThroughput(c *Comparison) (measured bool) {
	cell, base := s.cells(c, results.UnitThroughput)
	if cell == nil {
		return false
	}
	subject := "the " + string(c.Tier)
	count := human.Count
	change := wholePods(cell.Difference)
	if cores := c.CoresLabel(); cores != "" {
		subject += " on " + cores
	}
	switch finding := cell.Finding(); {
	case base == nil:
		s.add(c, cell, subject, "reaches %s pods/s", count.Estimate(cell.Value))
	case finding == Worse:
		s.add(c, cell, subject, "loses %s of its %s pods/s", count.Estimate(negated(change)), count.Center(base.Value))
	case finding == Better:
		s.add(c, cell, subject, "gains %s on its %s pods/s", count.Estimate(change), count.Center(base.Value))
	case excludesZero(cell.Difference):
		s.add(c, cell, subject, "differs by %s from its %s pods/s (which among this many rows may be chance)", count.Difference(change), count.Center(base.Value))
	case change.Bounded():
		s.add(c, cell, subject, "shows no clear change (%s) in its %s pods/s", count.SignedInterval(change), count.Center(base.Value))
	default:
		s.add(c, cell, subject, "reaches %s pods/s against %s", count.Center(cell.Value), count.Center(base.Value))
	}
	return true
}

// addGrowth quotes the first of the sources that has the unit.
func (s *sentence) addGrowth(sources []*Comparison, unit, subject string) (measured bool) {
	for _, c := range sources {
		cell, base := s.cells(c, unit)
		if cell == nil || c.Tier.Info().PluginOnly {
			continue
		}
		kind := cell.Metric.Kind
		change := cell.Difference
		switch finding := cell.Finding(); {
		case base == nil:
			s.add(c, cell, subject, "is %s", kind.Estimate(cell.Value))
		case finding == Worse:
			s.add(c, cell, subject, "grows by %s", kind.Estimate(change))
		case finding == Better:
			s.add(c, cell, subject, "falls by %s", kind.Estimate(negated(change)))
		case !change.Bounded():
			s.add(c, cell, subject, "is %s against %s", kind.Center(cell.Value), kind.Center(base.Value))
		case finding == TooFewRounds || excludesZero(change):
			s.add(c, cell, subject, "differs by %s", kind.Difference(change))
		default:
			s.add(c, cell, subject, "shows no clear change (%s)", kind.SignedInterval(change))
		}
		return true
	}
	return false
}

// addTime is for a comparison that has no throughput.
func (s *sentence) addTime(c *Comparison) {
	m := c.Main()
	cell, base := s.cells(c, m.Unit)
	if cell == nil {
		return
	}
	subject := "the time per pod in the " + strings.ToLower(c.Tier.Info().Title)
	switch finding := cell.Finding(); {
	case base == nil:
		s.add(c, cell, subject, "is %s", m.Kind.Estimate(cell.Value))
	case finding == Worse || finding == Better:
		s.add(c, cell, subject, "is %s against %s, or %s", m.Kind.Center(cell.Value), m.Kind.Center(base.Value), cell.Versus())
	case cell.Difference.Bounded():
		s.add(c, cell, subject, "shows no clear change (%s) from %s", m.Kind.SignedInterval(cell.Difference), m.Kind.Center(base.Value))
	default:
		s.add(c, cell, subject, "is %s against %s", m.Kind.Center(cell.Value), m.Kind.Center(base.Value))
	}
}

// excludesZero reports whether a change is clear by its own interval, before any correction for the number of rows.
func excludesZero(e stats.Estimate) bool { return e.Lo > 0 || e.Hi < 0 }

func negated(e stats.Estimate) stats.Estimate {
	return stats.Estimate{Center: -e.Center, Lo: -e.Hi, Hi: -e.Lo, N: e.N}
}

// wholePods drops the decimals of a change in pods/s that is large enough to do without them.
func wholePods(e stats.Estimate) stats.Estimate {
	if max(math.Abs(e.Lo), math.Abs(e.Hi)) < 10 {
		return e
	}
	return stats.Estimate{Center: math.Round(e.Center), Lo: math.Round(e.Lo), Hi: math.Round(e.Hi), N: e.N}
}
