// Package changepoint finds where the level of a noisy series moves, in a step or
// in a drift. Package history calls [Find] for each series.
//
// It sets outliers aside, finds steps with PELT (Killick, Fearnhead and Eckley,
// 2012), and puts a straight ramp in place of steps wherever that fits better.
// It then keeps the changes that a shuffle of the series' own noise would not give.
package changepoint

import (
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// MinRun is the fewest values in a row that count as a level. Fewer are outliers.
const MinRun = 3

// In fewer values than shortSeries a slope can go unreported, so their noise is
// taken from the differences of neighbours, which a slope does not scatter.
const shortSeries = 20

// Change is a step or a drift. Its places are indexes of the values.
type Change struct {
	// First is the first value that shows the change, and Last the first at the new level. They differ for a drift.
	First, Last int
	// Earliest and Latest are the 95% interval of a step's place, or the ends of a drift.
	Earliest, Latest int
	// Before and After are the levels. Margin is half the 95% interval of their difference.
	Before, After, Margin float64
}

// Fit describes a series as levels, the changes between them, and noise.
type Fit struct {
	Changes []Change
	// Levels and Outliers have an entry for each value.
	Levels   []float64
	Outliers []bool
	// Noise is the standard deviation of a value around its level, and Freedom its degrees of freedom. A mean of n
	// values has the standard error Scale ÷ √n, which allows for neighbours that err alike. All are 0 if the values are too few to tell.
	Noise, Scale, Freedom float64
}

// Settings say what counts as a change.
type Settings struct {
	// Alpha bounds the chance of a change in a series that has none.
	Alpha float64
	// Least, which is positive, is the smallest change to report.
	Least float64
	// Spells is set if the machine moves the values, so that its noise can last for several in a row.
	Spells bool
}

// Find fits at least one value.
func Find(values []float64, settings Settings) Fit {
	// A series with no noise at all would make every rounding error a change.
	leastNoise := settings.Least / 20
	fit := Fit{Outliers: outliers(values, leastNoise)}
	var kept []float64
	var places []int
	for i, v := range values {
		if !fit.Outliers[i] {
			kept = append(kept, v)
			places = append(places, i)
		}
	}
	s := newSeries(kept)
	m := model{fitted: make([]float64, s.len())}
	if s.len() >= 2*MinRun {
		c := confirmer{series: s, Settings: settings, places: places}
		for _, v := range values {
			c.all = append(c.all, v-s.offset)
		}
		m = s.assess(c.confirm(s.search(settings.Alpha, settings.Least, leastNoise)))
	}
	fit.Noise = m.noise
	fit.Scale = m.scale
	fit.Freedom = m.freedom
	if len(m.ramps) == 0 && s.len() > 2 && s.len() < shortSeries {
		fit.Noise = stats.StdDev(differences(kept)) / math.Sqrt2
		fit.Freedom = float64(s.len() - 2)
		fit.Scale = fit.Noise
	}
	for _, level := range levelsOfAll(m.fitted, places, len(values)) {
		fit.Levels = append(fit.Levels, s.offset+level)
	}
	for i := range m.ramps {
		c := s.describe(m, i)
		// An outlier just before a step may hide where it began.
		c.First = places[c.First]
		c.Last = places[c.Last]
		c.Earliest = places[c.Earliest-1] + 1
		c.Latest = places[c.Latest]
		fit.Changes = append(fit.Changes, c)
	}
	return fit
}

// model is some ramps, with how well they fit.
type model struct {
	ramps                 []ramp
	fitted                []float64
	noise, scale, freedom float64
}

// search alternates between fitting and estimating the noise that is left. It
// starts from too little noise, since a change that is missed would pass for noise.
func (s *series) search(alpha, least, leastNoise float64) []ramp {
	const passes, settled = 8, 0.02
	// Bonferroni's correction, for every place.
	level := alpha / float64(s.len())
	penalty := square(stats.NormalMargin(level) * max(0.7*spread(centered(differences(s.y))), leastNoise))
	var m model
	for range passes {
		m = s.assess(s.simplify(s.pelt(penalty), penalty, least))
		next := square(stats.Student{StandardError: max(m.scale, leastNoise), Freedom: m.freedom}.Margin(level))
		if next < penalty*(1+settled) && (next > penalty*(1-settled) || len(m.ramps) == 0) {
			break
		}
		penalty = next
	}
	return m.ramps
}

func (s *series) assess(ramps []ramp) model {
	fitted, squares := s.fit(0, s.len(), ramps)
	// Each change has a place and a level. A drift's second place is nearly fixed by its slope.
	m := model{ramps: ramps, fitted: fitted, freedom: float64(max(1, s.len()-1-2*len(ramps)))}
	m.noise = math.Sqrt(squares / m.freedom)
	residuals := make([]float64, s.len())
	for i := range residuals {
		residuals[i] = s.y[i] - fitted[i]
	}
	// Half the correlation's standard error is taken off, and some is added for each ramp, which
	// may have soaked up a slow spell. The simulations in the tests set both.
	const soakedByRamp, mostSoaked = 4, 0.12
	n := float64(s.len())
	allowance := min(soakedByRamp*float64(len(ramps))/n, mostSoaked) - 0.5/math.Sqrt(n)
	m.scale = m.noise * math.Sqrt(inflation(correlation(residuals)+allowance))
	return m
}

// describe gives the i-th ramp its size and the interval of its place.
func (s *series) describe(m model, i int) Change {
	r := m.ramps[i]
	lo, hi := s.around(m.ramps, i, i+1)
	c := Change{First: r.first, Last: r.last, Earliest: r.first, Latest: r.last}
	if r.first == r.last && m.scale > 0 {
		c.Earliest, c.First, c.Latest = s.locate(lo, hi, r, m.scale)
		c.Last = c.First
	}
	line := s.regress(lo, hi, ramp{c.First, c.Last})
	c.Before = s.offset + line.before
	c.After = s.offset + line.before + line.size
	c.Margin = stats.Student{StandardError: m.scale / math.Sqrt(line.weight), Freedom: m.freedom}.Margin(stats.Alpha)
	return c
}

// locate returns the 2.5th, 50th and 97.5th percentile of a step's place, by its likelihood.
func (s *series) locate(lo, hi int, best ramp, noise float64) (earliest, middle, latest int) {
	top := s.regress(lo, hi, best)
	var cumulative []float64
	total := 0.0
	for at := lo + 1; at < hi; at++ {
		if line := s.regress(lo, hi, ramp{at, at}); line.size*top.size > 0 {
			total += math.Exp(min(line.gain()-top.gain(), 0) / (2 * square(noise)))
		}
		cumulative = append(cumulative, total)
	}
	percentile := func(share float64) int {
		i, _ := slices.BinarySearch(cumulative, share*total)
		return lo + 1 + i
	}
	return percentile(0.025), percentile(0.5), percentile(0.975)
}

func square(v float64) float64 { return v * v }
