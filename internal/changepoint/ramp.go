package changepoint

import (
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// ramp is a straight rise or fall from the level of the value before first to that of last. A step has first == last.
type ramp struct{ first, last int }

// share is how much of the ramp has happened at a place.
func (r ramp) share(at int) float64 {
	return min(max(float64(at-r.first+1)/float64(r.last-r.first+1), 0), 1)
}

// cost is the ramp's penalty. A drift has more freedom than a step, and pays for it.
func (r ramp) cost(penalty float64) float64 {
	if r.first == r.last {
		return penalty
	}
	return 1.5 * penalty
}

// series is values less their mean, which keeps the sums exact.
type series struct {
	y      []float64
	offset float64
	// sums[n] adds up the first n values, and moments[n] each of those times its index.
	sums, moments []float64
}

func newSeries(values []float64) *series {
	s := &series{offset: stats.Average(values), sums: []float64{0}, moments: []float64{0}}
	for i, v := range values {
		v -= s.offset
		s.y = append(s.y, v)
		s.sums = append(s.sums, s.sums[i]+v)
		s.moments = append(s.moments, s.moments[i]+float64(i)*v)
	}
	return s
}

func (s *series) len() int { return len(s.y) }

// around returns the stretch of values that ramps[from:to] have to themselves.
func (s *series) around(ramps []ramp, from, to int) (lo, hi int) {
	hi = s.len()
	if to < len(ramps) {
		hi = ramps[to].first
	}
	if from > 0 {
		lo = ramps[from-1].last
	}
	return lo, hi
}

// regression is the least-squares fit of one ramp. The variance of size is that of a value ÷ weight.
type regression struct{ before, size, weight float64 }

// gain is how much the ramp lowers the sum of squares.
func (r regression) gain() float64 { return square(r.size) * r.weight }

// regress fits a ramp to the values from lo up to hi, in constant time.
func (s *series) regress(lo, hi int, r ramp) regression {
	n := float64(hi - lo)
	length := float64(r.last - r.first + 1)
	after := float64(hi - r.last - 1)
	shares := (length+1)/2 + after
	squares := (length+1)*(2*length+1)/(6*length) + after
	onRamp := s.moments[r.last+1] - s.moments[r.first] - float64(r.first-1)*(s.sums[r.last+1]-s.sums[r.first])
	products := onRamp/length + s.sums[hi] - s.sums[r.last+1]
	sum := s.sums[hi] - s.sums[lo]
	weight := squares - square(shares)/n
	size := (products - shares*sum/n) / weight
	return regression{(sum - size*shares) / n, size, weight}
}

// fit returns the least-squares curve with the given ramps from lo up to hi, and its sum of squares.
func (s *series) fit(lo, hi int, ramps []ramp) (fitted []float64, squares float64) {
	// A value is a blend of two neighbouring levels, so the normal equations are tridiagonal.
	blend := func(each func(at, level int, next float64)) {
		level := 0
		for at := lo; at < hi; at++ {
			if level < len(ramps) && at == ramps[level].last {
				level++
			}
			if level < len(ramps) {
				each(at, level, ramps[level].share(at))
			} else {
				each(at, level, 0)
			}
		}
	}
	size := len(ramps) + 2
	diagonal := make([]float64, size)
	beside := make([]float64, size)
	levels := make([]float64, size)
	blend(func(at, level int, next float64) {
		diagonal[level] += square(1 - next)
		diagonal[level+1] += square(next)
		beside[level] += next * (1 - next)
		levels[level] += (1 - next) * s.y[at]
		levels[level+1] += next * s.y[at]
	})
	for i := range ramps {
		factor := beside[i] / diagonal[i]
		diagonal[i+1] -= factor * beside[i]
		levels[i+1] -= factor * levels[i]
	}
	for i := len(ramps); i >= 0; i-- {
		levels[i] = (levels[i] - beside[i]*levels[i+1]) / diagonal[i]
	}
	fitted = make([]float64, hi-lo)
	blend(func(at, level int, next float64) {
		fitted[at-lo] = (1-next)*levels[level] + next*levels[level+1]
		squares += square(s.y[at] - fitted[at-lo])
	})
	return fitted, squares
}

// bestDrift finds the drift that fits the values from lo up to hi best: on a grid, and then ever more finely.
func (s *series) bestDrift(lo, hi int) (best ramp, ok bool) {
	const grid = 16
	gain := 0.0
	try := func(r ramp) {
		if r.first > lo && r.last < hi && r.last-r.first+1 >= MinRun {
			if g := s.regress(lo, hi, r).gain(); g > gain {
				best = r
				gain = g
			}
		}
	}
	stride := (hi-lo)/grid + 1
	for first := lo + 1; first < hi; first += stride {
		for last := hi - 1; last > first; last -= stride {
			try(ramp{first, last})
		}
	}
	for stride > 0 {
		from := best
		for i := range 9 {
			try(ramp{from.first + (i/3-1)*stride, from.last + (i%3-1)*stride})
		}
		if best == from {
			stride /= 2
		}
	}
	return best, gain > 0
}

// simplify replaces one or two neighbours by a drift for as long as that lowers
// the penalised sum of squares, and then drops what is too small or too uncertain.
func (s *series) simplify(ramps []ramp, penalty, least float64) []ramp {
	replace := func(from, to int) bool {
		lo, hi := s.around(ramps, from, to)
		drift, ok := s.bestDrift(lo, hi)
		if !ok {
			return false
		}
		_, now := s.fit(lo, hi, ramps[from:to])
		for _, r := range ramps[from:to] {
			now += r.cost(penalty)
		}
		if _, then := s.fit(lo, hi, []ramp{drift}); then+drift.cost(penalty) >= now {
			return false
		}
		ramps = slices.Replace(ramps, from, to, drift)
		return true
	}
	for i := 0; i < len(ramps); {
		if i+1 < len(ramps) && replace(i, i+2) {
			i = max(i-1, 0)
		} else {
			i++
		}
	}
	for i := 0; i < len(ramps); {
		replace(i, i+1)
		lo, hi := s.around(ramps, i, i+1)
		if line := s.regress(lo, hi, ramps[i]); line.gain() < penalty || math.Abs(line.size) < least {
			ramps = slices.Delete(ramps, i, i+1)
			i = max(i-1, 0)
		} else {
			i++
		}
	}
	return ramps
}
