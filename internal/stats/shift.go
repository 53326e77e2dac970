package stats

import (
	"math"
	"slices"
	"sort"
	"sync"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"
)

// Shift is how far one sample, the head, lies above another, the base. It goes by ranks, and assumes no distribution.
type Shift struct {
	design design
	count  int
	// ordered returns the k-th smallest difference, counting from 0.
	ordered func(k int) float64
}

// Unpaired is the Hodges-Lehmann shift, whose intervals invert the Mann-Whitney
// test. Neither sample may be empty.
func Unpaired(base, head []float64) Shift {
	base = slices.Sorted(slices.Values(base))
	head = slices.Sorted(slices.Values(head))
	return Shift{
		design:  design{n1: len(base), n2: len(head)},
		count:   len(base) * len(head),
		ordered: func(k int) float64 { return orderedDifference(base, head, k) },
	}
}

// MannWhitney is the two-sided p-value that benchstat gives for two samples.
func MannWhitney(base, head []float64) float64 {
	return min(1, benchmath.AssumeNothing.Compare(newSample(base), newSample(head)).P)
}

// Paired is the median difference of two samples of the same length, whose intervals invert the [SignTest].
func Paired(base, head []float64) Shift {
	differences := Differences(base, head)
	slices.Sort(differences)
	return Shift{
		design:  design{n1: len(base), paired: true},
		count:   len(base),
		ordered: func(k int) float64 { return differences[k] },
	}
}

// SignTest is the two-sided p-value of the hypothesis that the median difference is 0.
func SignTest(differences []float64) float64 {
	above := 0
	below := 0
	for _, d := range differences {
		if d > 0 {
			above++
		} else if d < 0 {
			below++
		}
	}
	return min(1, design{n1: above + below, paired: true}.p(min(above, below)))
}

// Center is the estimate of the shift.
func (s Shift) Center() float64 { return s.ordered((s.count-1)/2)/2 + s.ordered(s.count/2)/2 }

// Bounds returns the shifts that a two-sided test at level alpha would not
// reject. They are infinite if the samples are too few to reject any.
func (s Shift) Bounds(alpha float64) (lo, hi float64) {
	k := s.design.critical(alpha, s.count)
	if k < 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return s.ordered(k), s.ordered(s.count - 1 - k)
}

// Fewest returns the size of the smallest samples, paired as these are, in which
// a shift can be significant at level alpha.
func (s Shift) Fewest(alpha float64) int {
	n := 1
	for (design{n, n, s.design.paired}).p(0) > alpha {
		n++
	}
	return n
}

// design is what the distribution of a test's statistic depends on.
type design struct {
	n1, n2 int
	paired bool
}

// p is the two-sided p-value when only k differences have the rarer sign. Like
// benchstat's test, it is exact for small samples and approximate for large ones.
func (d design) p(k int) float64 {
	n1 := float64(d.n1)
	n2 := float64(d.n2)
	switch {
	case d.paired:
		return 2 * moremath.BinomialDist{N: d.n1, P: 0.5}.CDF(float64(k))
	case max(d.n1, d.n2) <= moremath.MannWhitneyExactLimit:
		return 2 * moremath.UDist{N1: d.n1, N2: d.n2}.CDF(float64(k))
	}
	return 2 * moremath.NormalDist{Mu: n1 * n2 / 2, Sigma: math.Sqrt(n1 * n2 * (n1 + n2 + 1) / 12)}.CDF(float64(k)+0.5)
}

// criticals remembers critical values, since most rows of a result share one.
var criticals sync.Map

// critical returns the largest k that is significant at level alpha, or -1.
func (d design) critical(alpha float64, count int) int {
	type key struct {
		design
		alpha float64
	}
	if k, ok := criticals.Load(key{d, alpha}); ok {
		return k.(int)
	}
	k := sort.Search(count/2, func(k int) bool { return d.p(k) > alpha }) - 1
	criticals.Store(key{d, alpha}, k)
	return k
}

// orderedDifference returns the k-th smallest of all head[i]-base[j], for sorted
// samples, by bisection. Listing the differences would take quadratic time.
func orderedDifference(base, head []float64, k int) float64 {
	lo := head[0] - base[len(base)-1]
	hi := head[len(head)-1] - base[0]
	for lo < hi {
		mid := lo/2 + hi/2
		if inside := lo <= mid && mid < hi; !inside {
			mid = lo
		}
		atMost := 0
		below := lo
		above := hi
		j := 0
		for _, h := range head {
			for j < len(base) && h-base[j] > mid {
				j++
			}
			atMost += len(base) - j
			if j < len(base) {
				below = max(below, h-base[j])
			}
			if j > 0 {
				above = min(above, h-base[j-1])
			}
		}
		if atMost > k {
			hi = below
		} else {
			lo = above
		}
	}
	return lo
}
