package history

import (
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// Proposal is a change that is not in the history yet.
type Proposal struct {
	// Change is a fraction, and Error its standard error.
	Change, Error float64
	// Base and Head are its two sides, if they are results like those that the history was made from. Else they are nil.
	Base, Head *Figure
}

// Drift is how far a series has moved since its accepted level.
type Drift struct {
	// Since is the place of that level: the latest acceptance, or else the first run.
	Since int
	// Change is a fraction, and infinite for a change from 0.
	Change float64
	// P is the two-sided p-value of the hypothesis that the level is the same.
	P float64
}

// level is the mean of some of a segment's values, and how many those are.
type level struct{ mean, runs float64 }

// Drift adds a proposal to what the series has done since its accepted level.
// ok is false if no run has shown that level yet.
func (s *Series) Drift(p Proposal) (d Drift, ok bool) {
	since := 0
	if s.Accepted != nil {
		since = s.Accepted.At
	}
	latest := s.segments[s.Latest().Setting]
	start, end, place, ok := latest.ends(since, math.MaxInt)
	if !ok {
		return d, false
	}
	// If the base is over 3 standard deviations from the latest level, the history is out of date. Use the
	// head's own value, unless that is a raw time, for which the gate's machine could be to blame.
	const outOfDate = 3
	alike := p.Base != nil && p.Head != nil && p.Base.Setting == s.Latest().Setting && p.Head.Setting == p.Base.Setting
	if alike && !s.IsRawTime() && math.Abs(s.scaled(p.Base.Value)-end.mean) > outOfDate*latest.Noise {
		end = level{s.scaled(p.Head.Value), 1}
		p = Proposal{}
	}
	to := s.unscaled(end.mean) * (1 + p.Change)
	if !s.logarithmic {
		p.Error *= to
	}
	from := start.mean
	freedom := latest.Freedom
	variance := p.Error*p.Error + latest.variance(start, end)

	// What happened on earlier machines or workloads is added, less the jumps between them.
	for _, point := range slices.Backward(s.Points) {
		if point.At >= place || point.At < since {
			continue
		}
		g := s.segments[point.Setting]
		if start, end, first, ok := g.ends(since, place); ok && (g.Freedom > 0 || s.count) {
			from -= end.mean - start.mean
			place = first
			variance += g.variance(start, end)
			freedom = max(freedom, g.Freedom)
		}
	}
	d = Drift{Since: place, P: 1}
	if math.Abs(to-s.unscaled(from)) >= s.floor() {
		d.Change = s.fraction(s.unscaled(from), to)
	}
	switch {
	case d.Change == 0, latest.Freedom == 0 && !s.count:
	case variance == 0 || s.logarithmic && to <= 0:
		d.P = 0
	default:
		d.P = stats.Student{Center: s.scaled(to) - from, StandardError: math.Sqrt(variance), Freedom: max(freedom, 1)}.P()
	}
	return d, true
}

func (g *segment) variance(start, end level) float64 {
	return g.Scale * g.Scale * (1/start.runs + 1/end.runs)
}

// ends returns the levels at which the segment's points from one place up to
// another begin and end, and the place of the first.
func (g *segment) ends(from, to int) (start, end level, place int, ok bool) {
	var kept []int
	for i, p := range g.points {
		if p.At >= from && p.At < to && (!p.Outlier || g.exact) {
			kept = append(kept, i)
		}
	}
	if len(kept) == 0 {
		return start, end, 0, false
	}
	if g.exact {
		return level{g.values[kept[0]], 1}, level{g.values[kept[len(kept)-1]], 1}, g.points[kept[0]].At, true
	}
	// Each level rests on a quarter of the runs, since a drift too slight to report would bend a longer mean.
	const mostRuns = 20
	window := min(max(len(kept)/4, 1), mostRuns)
	first := kept[0]
	last := kept[len(kept)-1]
	before := kept[window-1]
	after := kept[len(kept)-window]
	for _, c := range g.Changes {
		if c.Last > first && c.First <= last {
			before = min(before, max(c.First-1, first))
			after = max(after, min(c.Last, last))
		}
	}
	return g.level(first, before), g.level(after, last), g.points[first].At, true
}

func (g *segment) level(first, last int) (l level) {
	for i := first; i <= last; i++ {
		if !g.Outliers[i] {
			l.mean += g.values[i]
			l.runs++
		}
	}
	l.mean /= l.runs
	return l
}
