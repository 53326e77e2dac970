package changepoint

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// This file holds the changes that PELT proposes against the series' own noise. PELT's penalty suits
// normal noise. A CI machine's has spikes and two levels, and three slow runs in a row then look like a step.
// So each change must also be unlikely if the series' residuals, outliers included, were dealt out at random.
// That is the idea of E-divisive's permutation test (Matteson and James, 2014); shuffle.go has the arithmetic.

// confirmer tests the changes of one series.
type confirmer struct {
	*series
	Settings
	// all has every value less the series' offset, and places the index in it of each that is no outlier.
	all    []float64
	places []int
}

// excursion is a change, and a later one that undoes most of it.
type excursion [2]ramp

// confirm returns those of the ramps that stand out from the noise.
//
// A machine that flips between two speeds makes excursions, and a fit that follows them all has no noise left.
// So excursions count as noise at first, and each has to stand out from the others.
func (c *confirmer) confirm(proposed []ramp) []ramp {
	ramps, excursions := c.withoutExcursions(slices.Clone(proposed))
	for restored := true; restored; {
		restored = false
		for i, e := range slices.Backward(excursions) {
			with := slices.SortedFunc(slices.Values(append(e[:], ramps...)), func(a, b ramp) int { return cmp.Compare(a.first, b.first) })
			if c.strength(with, slices.Index(with, e[0]), slices.Index(with, e[1])) >= 1 {
				ramps = with
				excursions = slices.Delete(excursions, i, i+1)
				restored = true
			}
		}
	}
	for len(ramps) > 0 {
		if len(ramps) < len(proposed) {
			c.relocate(ramps)
		}
		strengths := make([]float64, len(ramps))
		for i := range ramps {
			strengths[i] = c.strength(ramps, i, i)
		}
		weakest := slices.Index(strengths, slices.Min(strengths))
		if strengths[weakest] >= 1 {
			break
		}
		ramps = slices.Delete(ramps, weakest, weakest+1)
	}
	return ramps
}

// withoutExcursions takes them out of the ramps, the shortest first.
func (c *confirmer) withoutExcursions(ramps []ramp) (lasting []ramp, excursions []excursion) {
	for {
		shortest := -1
		length := func(i int) int { return ramps[i+1].first - ramps[i].last }
		for i := range len(ramps) - 1 {
			there := c.size(ramps, i)
			back := c.size(ramps, i+1)
			undone := math.Abs(there+back) <= max(math.Abs(there), math.Abs(back))/2
			if undone && (shortest < 0 || length(i) < length(shortest)) {
				shortest = i
			}
		}
		if shortest < 0 {
			return ramps, excursions
		}
		excursions = append(excursions, excursion(ramps[shortest:]))
		ramps = slices.Delete(ramps, shortest, shortest+2)
	}
}

func (s *series) size(ramps []ramp, i int) float64 {
	lo, hi := s.around(ramps, i, i+1)
	return s.regress(lo, hi, ramps[i]).size
}

// relocate moves each step to where it fits best, now that it has lost neighbours.
func (s *series) relocate(ramps []ramp) {
	for i, r := range ramps {
		lo, hi := s.around(ramps, i, i+1)
		for at := lo + MinRun; r.first == r.last && at <= hi-MinRun; at++ {
			if step := (ramp{at, at}); s.regress(lo, hi, step).gain() > s.regress(lo, hi, ramps[i]).gain() {
				ramps[i] = step
			}
		}
	}
}

// strength is 1 or more if a change is significant: ramps[first] if last is the same, and else the excursion between the two.
func (c *confirmer) strength(ramps []ramp, first, last int) float64 {
	size := math.Abs(c.size(ramps, first))
	if size < c.Least {
		return 0
	}
	with := c.levels(ramps)
	without := c.levels(slices.DeleteFunc(slices.Clone(ramps), func(r ramp) bool { return r == ramps[first] || r == ramps[last] }))
	// noise is what the values would be if the change were none, and residuals what they are beside it.
	noise := make([]float64, len(c.all))
	residuals := make([]float64, len(c.all))
	for i, v := range c.all {
		// One huge spike would outweigh a step of any length, so none counts for more than twice the step.
		noise[i] = min(max(v-without[i], -2*size), 2*size)
		residuals[i] = without[i] + noise[i] - with[i]
	}

	// The values from begin to end are held against the rest of the stretch. A drift counts as a step at its middle.
	lo, hi := c.around(ramps, first, last+1)
	begin := c.place((ramps[first].first + ramps[first].last) / 2)
	end := c.place(hi)
	tries := float64(c.len())
	if last != first {
		end = c.place((ramps[last].first + ramps[last].last) / 2)
		tries *= float64(c.len()) / 2
	}
	var inside, outside []float64
	for i := c.places[lo]; i < c.place(hi); i++ {
		if begin <= i && i < end {
			inside = append(inside, with[i]+residuals[i])
		} else {
			outside = append(outside, with[i]+residuals[i])
		}
	}

	// Noise goes no further than it is seen to go beside the change. So a clean step needs few runs.
	lowest := slices.Min(residuals)
	highest := slices.Max(residuals)
	for i := range noise {
		noise[i] = min(max(noise[i], lowest), highest)
	}
	surprise := shuffleSurprise(noise, len(inside), len(outside), stats.Average(inside)-stats.Average(outside))
	if c.Spells {
		surprise /= spellInflation(residuals)
	}
	// Bonferroni's correction, for every place that the change could have had.
	return surprise / square(stats.NormalMargin(c.Alpha/tries))
}

// levels returns the level that the ramps give each value, outliers included.
func (c *confirmer) levels(ramps []ramp) []float64 {
	fitted, _ := c.fit(0, c.len(), ramps)
	return levelsOfAll(fitted, c.places, len(c.all))
}

// place turns an index of the series, or its length, into one of all values.
func (c *confirmer) place(at int) int {
	if at == c.len() {
		return len(c.all)
	}
	return c.places[at]
}

// levelsOfAll gives each of n values its fitted level. An outlier has that of the value before it.
func levelsOfAll(fitted []float64, places []int, n int) []float64 {
	levels := make([]float64, n)
	for i := range levels {
		next, _ := slices.BinarySearch(places, i+1)
		levels[i] = fitted[max(next-1, 0)]
	}
	return levels
}
