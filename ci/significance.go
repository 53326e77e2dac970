package ci

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/schedbench/schedbench/ci/internal/shift"
	"github.com/schedbench/schedbench/perf/results"
)

// countFloor is the absolute size below which a count is amortised set-up or the
// runtime's background work, however large a fraction of the count that is.
type countFloor struct {
	// change is too small to be a regression, and noise too small to hide one.
	change, noise float64
}

var countFloors = map[string]countFloor{
	results.UnitAllocs: {change: 0.5, noise: 1},
	results.UnitBytes:  {change: 0.5, noise: 16},
}

// constantSpread is the fraction by which amortised set-up may move a count that is otherwise constant.
const constantSpread = 0.001

// rowTest is the statistical test of a row that both sides have.
type rowTest struct {
	*comparison
	// shift is on a scale where more is worse: that of logarithms or, if some
	// value has none, that of the values.
	shift       shift.Shift
	logarithmic bool
	// exact is set for a unit without noise, and varies if the samples have any.
	exact, varies bool
	// constant is set for a count that is the same in every sample of both sides.
	constant bool
}

// measure fills in the row's figures. It returns nil, having set the status, if
// there is nothing to test.
func (c *comparison) measure(paired bool) *rowTest {
	switch {
	case c.base.series == nil:
		c.Status, c.Judged, c.Head = Added, false, estimate(c.head.series.Values, c.head.series.Exact)
		return nil
	case c.head.series == nil:
		c.Status, c.Judged, c.Base = Removed, false, estimate(c.base.series.Values, c.base.series.Exact)
		if !c.settings.Removable {
			c.Status, c.Judged = Vanished, true
			c.Note = "the head lacks it; measure it again, or allow that with removable: true in the policy"
		}
		return nil
	}

	base, head := c.base.series.Values, c.head.series.Values
	if b, h := c.base.overheads(), c.head.overheads(); b != nil && h != nil {
		base, head, c.Reference, c.HigherIsBetter = b, h, c.head.reference.Name.Get("arm"), false
	}
	t := &rowTest{comparison: c, exact: c.base.series.Exact || c.head.series.Exact}
	c.Base, c.Head = estimate(base, t.exact), estimate(head, t.exact)
	c.Change = change(c.Base.Center, c.Head.Center)

	lowest, highest := min(slices.Min(base), slices.Min(head)), max(slices.Max(base), slices.Max(head))
	t.logarithmic, t.varies = lowest > 0, lowest < highest && !t.exact
	t.constant = isCount(c.head.series) && highest-lowest <= max(countFloors[c.Unit].change, constantSpread*math.Abs(lowest))
	if paired && !t.exact && len(base) == len(head) {
		t.shift, c.P = shift.Paired(t.scaled(base), t.scaled(head))
		if t.logarithmic {
			// The rounds' own ratios are free of the drift that moves the two medians.
			c.Change = math.Expm1(t.sign() * t.shift.Center())
		}
	} else {
		t.shift = shift.Unpaired(t.scaled(base), t.scaled(head))
		c.P = min(1, assumption(t.exact).Compare(sample(base), sample(head)).P)
	}

	if machines := c.otherHardware(); machines != "" && c.Reference == "" && !t.exact && !isCount(c.head.series) {
		c.Status, c.Detectable = Inconclusive, math.Inf(1)
		c.Note = machines + "; measure both on one machine, or add a native arm"
		return nil
	}
	return t
}

func (s side) overheads() []float64 {
	if s.reference == nil {
		return nil
	}
	return results.Ratios(s.series, s.reference)
}

func assumption(exact bool) benchmath.Assumption {
	if exact {
		return benchmath.AssumeExact
	}
	return benchmath.AssumeNothing
}

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

func estimate(values []float64, exact bool) results.Estimate {
	if !exact {
		return results.Median(values)
	}
	s := benchmath.AssumeExact.Summary(sample(values), results.Confidence)
	return results.Estimate{Center: s.Center, Lo: s.Lo, Hi: s.Hi, N: len(values)}
}

func change(base, head float64) float64 {
	if base == head {
		return 0
	}
	return (head - base) / math.Abs(base)
}

func (t *rowTest) sign() float64 {
	if t.HigherIsBetter {
		return -1
	}
	return 1
}

func (t *rowTest) scaled(values []float64) []float64 {
	scaled := make([]float64, len(values))
	for i, v := range values {
		if t.logarithmic {
			v = math.Log(v)
		}
		scaled[i] = t.sign() * v
	}
	return scaled
}

// fraction turns a shift into a worsening of the base's median.
func (t *rowTest) fraction(by float64) float64 {
	switch {
	case by == 0 || math.IsInf(by, 0):
		return by
	case t.logarithmic:
		return t.sign() * math.Expm1(t.sign()*by)
	}
	return by / math.Abs(t.Base.Center)
}

// resolution is the shift that noise must not be able to hide.
func (t *rowTest) resolution() float64 {
	noise := countFloors[t.Unit].noise
	if t.logarithmic {
		return math.Log1p(max(t.settings.Resolution, noise/t.Base.Center))
	}
	return max(t.settings.Resolution*math.Abs(t.Base.Center), noise)
}

// exceeds reports whether a worsening is large enough to matter. The margin
// keeps a change of just the threshold, as from 20 to 21, from passing it by rounding.
func (t *rowTest) exceeds(worsening float64) bool {
	return worsening > t.Threshold+1e-12 && math.Abs(t.Head.Center-t.Base.Center) >= countFloors[t.Unit].change
}

// conclude sets the status of a row that is one of rows sharing the level.
func (t *rowTest) conclude(significant bool, level float64, rows int) {
	share := level / float64(rows)
	// margin is the shift that would just be significant among samples scattered as these are.
	var center, margin, plausible float64
	if !t.exact {
		center = t.shift.Center()
		lo, _ := t.shift.Bounds(share)
		_, plausible = t.shift.Bounds(1 - results.Confidence)
		margin = center - lo
	}
	t.Detectable = max(t.Threshold, t.fraction(margin))
	if g := countFloors[t.Unit].change; g > 0 && t.Base.Center > 0 {
		t.Detectable = max(t.Detectable, g/t.Base.Center)
	}

	worse := center >= 0 && t.exceeds(t.worsening())
	t.leansWorse = worse && t.P <= alpha
	samples := min(t.Base.N, t.Head.N)
	switch limit := t.resolution(); {
	case significant && worse:
		t.Status, t.Note = Regressed, t.ownChanges()
	case significant && center <= 0 && t.exceeds(-t.worsening()):
		t.Status = Improved
	case t.constant && !worse:
		t.Status = Unchanged // A count has no noise to hide a change in.
	case math.IsInf(margin, 1):
		t.Status = Inconclusive
		t.Note = fmt.Sprintf("too few samples to show any change; take at least %d a side (--rounds, or go test -count)",
			max(t.shift.Fewest(share), samples+1))
	case margin > limit || plausible > limit:
		t.Status = Inconclusive
		t.Note = fmt.Sprintf("noise could hide a %s slowdown; use a quieter machine, or take %s samples a side",
			percent(t.settings.Resolution), enough(samples, margin/limit))
	default:
		t.Status = Unchanged
	}
}

// enough estimates how many samples would shrink a margin that is excess times
// too wide, since it falls with their square root. It is at least twice as many.
func enough(samples int, excess float64) string {
	const most = 1000
	if n := float64(samples) * max(2, 1.5*excess*excess); n < most {
		return fmt.Sprintf("about %.0f", 10*math.Ceil(n/10))
	}
	return fmt.Sprintf("more than %d", max(most, samples))
}

// ownChanges tells which of the two arms behind an overhead moved.
func (t *rowTest) ownChanges() string {
	if t.Reference == "" {
		return ""
	}
	moved := func(base, head *results.Series) string {
		return signedPercent(change(results.Median(base.Values).Center, results.Median(head.Values).Center))
	}
	return fmt.Sprintf("by itself, drift included, the arm's %s changed by %s and %s's by %s",
		t.Unit, moved(t.base.series, t.head.series), t.Reference, moved(t.base.reference, t.head.reference))
}
