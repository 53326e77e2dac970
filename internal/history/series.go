package history

import (
	"iter"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/changepoint"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// leastChange is the fraction below which a change is not reported, however certain.
const leastChange = 0.01

// Series is one benchmark in one unit over the commits.
type Series struct {
	Key
	// Row has the key's name taken apart, and Metric what is known of its unit.
	Row            results.Row
	Metric         results.Metric
	HigherIsBetter bool
	// Points are oldest first, and never empty. A commit has one for each setting that it was measured in.
	Points []Point
	// Accepted is the latest acceptance of the series, or nil.
	Accepted *Acceptance

	// origin is that of the latest figure.
	origin results.Origin
	count  bool
	// logarithmic is set if changes and noise are ratios, which needs values above 0.
	logarithmic bool
	segments    map[Setting]*segment
}

// Point is a series at one commit.
type Point struct {
	At int
	// Estimate is that of the run. Of several, it is their median, and reaches over all their intervals.
	stats.Estimate
	Setting
	// Level is the series' level here, without the noise.
	Level   float64
	Outlier bool

	runs []float64
}

// segment is the points of one setting, which need not be neighbours: a pool of CI machines takes turns.
type segment struct {
	points []*Point
	// values are on the scale of the series.
	values []float64
	// least is the smallest change to report, on that scale too.
	least float64
	// exact is set for a count that has shown no noise, so that a single run gives its level.
	exact bool
	changepoint.Fit
}

// hasInnerOutlier reports whether a run was off its level, and the next ones came back to that.
func (g *segment) hasInnerOutlier() bool {
	first := outliersAlike(slices.All(g.points))
	end := len(g.points) - outliersAlike(slices.Backward(g.points))
	return slices.Contains(g.Outliers[first:end], true)
}

// Latest is the newest point.
func (s *Series) Latest() Point { return s.Points[len(s.Points)-1] }

// IsRawTime reports whether the series moves with the speed of the machine that each run had.
func (s *Series) IsRawTime() bool { return s.Reference == "" && !s.count }

// FigureIn returns the series' figure among those of one result, or nil.
func (s *Series) FigureIn(figures []Figure) *Figure {
	i := slices.IndexFunc(figures, func(f Figure) bool {
		return f.Unit == s.Unit && f.Reference == s.Reference && (f.Name == s.Name || f.origin() == s.origin)
	})
	if i < 0 {
		return nil
	}
	return &figures[i]
}

// BreaksAt reports whether the i-th point cannot be compared with the one before.
func (s *Series) BreaksAt(i int) bool { return i > 0 && s.Points[i].Setting != s.Points[i-1].Setting }

// Noise is the standard deviation between runs in the latest setting, as a fraction
// of the level. ok is false if the runs are too few to tell, or the level may be 0.
func (s *Series) Noise() (noise float64, ok bool) {
	g := s.segments[s.Latest().Setting]
	return math.Expm1(g.Noise), s.logarithmic && g.Freedom >= changepoint.MinRun
}

func (s *Series) add(at int, f Figure) {
	s.HigherIsBetter = f.HigherIsBetter
	s.count = f.Count
	s.origin = f.origin()
	e := f.Estimate()
	for i := len(s.Points) - 1; i >= 0 && s.Points[i].At == at; i-- {
		if p := &s.Points[i]; p.Setting == f.Setting {
			p.runs = append(p.runs, e.Center)
			p.Estimate = stats.Estimate{Center: stats.Median(p.runs).Center, Lo: min(p.Lo, e.Lo), Hi: max(p.Hi, e.Hi), N: p.N + e.N}
			return
		}
	}
	s.Points = append(s.Points, Point{At: at, Estimate: e, Setting: f.Setting, runs: []float64{e.Center}})
}

func (s *Series) scaled(v float64) float64 {
	if s.logarithmic {
		return math.Log(v)
	}
	return v
}

func (s *Series) unscaled(v float64) float64 {
	if s.logarithmic {
		return math.Exp(v)
	}
	return v
}

// level turns a fitted value into the series' own unit, without the fit's rounding errors.
func (s *Series) level(g *segment, v float64) float64 {
	if !s.logarithmic && math.Abs(v) < 1e-9*g.least {
		return 0
	}
	return round(s.unscaled(v))
}

// floor is the smallest change in the series' own unit that counts.
func (s *Series) floor() float64 {
	if s.Reference != "" {
		return 0
	}
	return s.Metric.Floor.Change
}

// analyze fits each segment, and returns the changes.
func (s *Series) analyze(alpha float64) (changes []Change) {
	s.logarithmic = !s.Metric.AroundZero && !slices.ContainsFunc(s.Points, func(p Point) bool { return p.Center <= 0 })
	s.segments = map[Setting]*segment{}
	var segments []*segment
	for i := range s.Points {
		p := &s.Points[i]
		g := s.segments[p.Setting]
		if g == nil {
			g = &segment{}
			s.segments[p.Setting] = g
			segments = append(segments, g)
		}
		g.points = append(g.points, p)
		g.values = append(g.values, s.scaled(p.Center))
	}
	for _, g := range segments {
		g.least = leastChange
		if !s.logarithmic {
			g.least = max(s.floor(), leastChange*max(slices.Max(g.values), -slices.Min(g.values)), 1e-9)
		}
		g.Fit = changepoint.Find(g.values, changepoint.Settings{Alpha: alpha / float64(len(segments)), Least: g.least, Spells: !s.count})
		for i, p := range g.points {
			p.Level = s.level(g, g.Levels[i])
			p.Outlier = g.Outliers[i]
		}
		g.exact = s.Metric.Exact || s.count && g.Noise < g.least && !g.hasInnerOutlier()
		changes = unite(changes, s.changes(g))
	}
	return changes
}

func (s *Series) changes(g *segment) (changes []Change) {
	for _, found := range g.Changes {
		c := s.change(s.level(g, found.Before), s.level(g, found.After))
		c.First = g.points[found.First].At
		c.Last = g.points[found.Last].At
		// The cause may be any commit since the one measured before.
		c.Earliest = g.points[found.Earliest-1].At + 1
		c.Latest = g.points[found.Latest].At
		c.Size.Lo = s.fraction(c.Before, s.unscaled(found.After-found.Margin))
		c.Size.Hi = s.fraction(c.Before, s.unscaled(found.After+found.Margin))
		if math.Abs(c.After-c.Before) >= s.floor() {
			changes = append(changes, c)
		}
	}
	return changes
}

func (s *Series) change(before, after float64) Change {
	return Change{Series: s, Before: before, After: after, Size: stats.Estimate{Center: s.fraction(before, after), Lo: math.Inf(-1), Hi: math.Inf(1)}}
}

// fraction is after ÷ before - 1, and infinite if before is as good as 0.
func (s *Series) fraction(before, after float64) float64 {
	if before != after && !s.logarithmic && math.Abs(before) <= max(s.floor(), 1e-9*math.Abs(after)) {
		return math.Copysign(math.Inf(1), after-before)
	}
	return stats.Change(before, after)
}

// unite adds another segment's changes. Of a change that both show, it keeps the account with the narrower range.
func unite(changes, more []Change) []Change {
	known := len(changes)
	for _, c := range more {
		i := slices.IndexFunc(changes[:known], func(d Change) bool {
			return c.Worse() == d.Worse() && c.Earliest <= d.Latest && d.Earliest <= c.Latest
		})
		if i < 0 {
			changes = append(changes, c)
		} else if c.Latest-c.Earliest < changes[i].Latest-changes[i].Earliest {
			changes[i] = c
		}
	}
	return changes
}

// unconfirmed describes the first runs and the latest ones, if they are outliers. Each could be a level that too few runs show.
func (s *Series) unconfirmed() (changes []Change) {
	points := s.segments[s.Latest().Setting].points
	add := func(before, after float64, first int) {
		c := s.change(before, after)
		c.Unconfirmed = true
		c.First = points[first].At
		c.Last = points[first].At
		c.Earliest = points[first-1].At + 1
		c.Latest = points[first].At
		if math.Abs(c.Size.Center) >= leastChange && math.Abs(after-before) >= s.floor() {
			changes = append(changes, c)
		}
	}
	if n := outliersAlike(slices.All(points)); n > 0 {
		add(points[0].Center, points[0].Level, n)
	}
	if n := outliersAlike(slices.Backward(points)); n > 0 {
		latest := points[len(points)-1]
		add(latest.Level, latest.Center, len(points)-n)
	}
	return changes
}

// outliersAlike counts the outliers with which some points begin, as long as they are off in one direction.
func outliersAlike(points iter.Seq2[int, *Point]) (n int) {
	above := false
	for _, p := range points {
		if !p.Outlier || n > 0 && above != (p.Center > p.Level) {
			break
		}
		above = p.Center > p.Level
		n++
	}
	return n
}
