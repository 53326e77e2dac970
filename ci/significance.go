package ci

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/schedbench/schedbench/ci/internal/shift"
	"github.com/schedbench/schedbench/internal/units"
	"github.com/schedbench/schedbench/perf/results"
)

// constantSpread is the fraction by which amortised set-up may move a count that is otherwise constant.
const constantSpread = 0.001

// moreSamples says how to get them, in results that the gate did not measure.
const moreSamples = " (--rounds, or go test -count)"

// leaningLevel is the p-value below which a noisy row's mean is worth a retake.
const leaningLevel = 0.2

// difference is a [shift.Shift] or a [shift.Mean].
type difference interface {
	Center() float64
	Bounds(alpha float64) (lo, hi float64)
	Fewest(alpha float64) int
}

// rowTest is the statistical test of a row that both sides have.
type rowTest struct {
	*comparison
	// shift is on a scale where more is worse: that of logarithms or, if some
	// value has none, that of the values.
	shift       difference
	logarithmic bool
	// floor is on the scale of Base and Head.
	floor floor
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
		c.Status, c.Judged = Added, false
		c.summarize(nil, c.head.series.Values)
		return nil
	case c.head.series == nil:
		c.Status, c.Judged = Removed, false
		c.summarize(c.base.series.Values, nil)
		if !c.settings.Removable && !c.unlike {
			c.Status, c.Judged = Vanished, true
			c.Note = "the head lacks it; measure it again, or allow that with removable: true in the policy"
		}
		return nil
	}

	t := &rowTest{comparison: c, exact: c.exact(), floor: c.kind.floor}
	base, head := c.base.series.Values, c.head.series.Values
	if b, h := c.base.overheads(), c.head.overheads(); b != nil && h != nil {
		base, head, c.Reference, c.HigherIsBetter = b, h, c.head.reference.Name.Get("arm"), false
		reference := results.Median(c.head.reference.Values).Center
		t.floor = floor{t.floor.change / reference, t.floor.noise / reference}
	}
	c.summarize(base, head)
	c.Change = change(c.Base.Center, c.Head.Center)

	lowest, highest := min(slices.Min(base), slices.Min(head)), max(slices.Max(base), slices.Max(head))
	t.logarithmic, t.varies = lowest > 0 && c.Unit != results.UnitGuestGrowth, lowest < highest && !t.exact
	t.constant = units.IsCount(c.head.series) && highest-lowest <= max(t.floor.change, constantSpread*math.Abs(lowest))
	paired = paired && !t.exact && len(base) == len(head)
	switch {
	case c.kind.byMeans && !t.exact:
		m := shift.MeanDifference(t.scaled(base), t.scaled(head), paired)
		if c.Mean && t.logarithmic {
			m = shift.MeanRatio(base, head, paired)
		}
		t.shift, c.P = m, m.P()
	case paired:
		t.shift, c.P = shift.Paired(t.scaled(base), t.scaled(head))
	default:
		t.shift = shift.Unpaired(t.scaled(base), t.scaled(head))
		c.P = min(1, assumption(t.exact).Compare(sample(base), sample(head)).P)
	}
	if paired && t.logarithmic && !c.Mean {
		// The rounds' own ratios are free of the drift that moves the two medians.
		c.Change = math.Expm1(t.sign() * t.shift.Center())
	}

	if c.methodsDiffer() {
		c.Status, c.Detectable = Inconclusive, math.Inf(1)
		c.Note = "the two sides were measured by different methods"
		return nil
	}
	if machines := c.otherHardware(); machines != "" && c.Reference == "" && !t.exact && !units.IsCount(c.head.series) {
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

// exact reports whether either side calls the row's unit free of noise.
func (c *comparison) exact() bool {
	return c.base.series != nil && c.base.series.Exact || c.head.series != nil && c.head.series.Exact
}

// summarize sets Base and Head from the values of the sides that have any.
func (c *comparison) summarize(base, head []float64) {
	for i, e := range []*results.Estimate{&c.Base, &c.Head} {
		if values := [][]float64{base, head}[i]; len(values) > 0 {
			if *e = c.estimate(values); c.Mean {
				c.medians[i] = results.Median(values).Center
			}
			// A heap that does not grow wavers around 0, and a fraction of that says nothing.
			if c.Unit == results.UnitGuestGrowth && e.Center < c.kind.floor.change {
				e.Center, e.Lo, e.Hi = 0, min(e.Lo, 0), max(e.Hi, 0)
			}
		}
	}
}

// estimate summarises the row's values, or its overheads.
func (c *comparison) estimate(values []float64) results.Estimate {
	switch {
	case c.Mean:
		return results.Mean(values)
	case !c.exact():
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
	noise := t.floor.noise
	if t.logarithmic {
		return math.Log1p(max(t.settings.Resolution, noise/t.Base.Center))
	}
	return max(t.settings.Resolution*math.Abs(t.Base.Center), noise)
}

// exceeds reports whether a worsening is large enough to matter. The margin
// keeps a change of just the threshold, as from 20 to 21, from passing it by rounding.
func (t *rowTest) exceeds(worsening float64) bool {
	return worsening > t.Threshold+1e-12 && t.distance() >= t.floor.change
}

// distance is the size of the change in the row's own unit.
func (t *rowTest) distance() float64 {
	if t.Unit == results.UnitGuestGrowth {
		return math.Abs(t.shift.Center()) // Base and Head may have been taken for 0.
	}
	return math.Abs(t.Head.Center - t.Base.Center)
}

// conclude sets the status of a row that is one of rows sharing the level.
func (t *rowTest) conclude(significant bool, level float64, rows int) {
	share := level / float64(rows)
	if t.screening {
		share = level // That much earns a retake, which has few rows to correct for.
	}
	// margin is the shift that would just be significant among samples scattered as these are.
	var center, margin, plausible float64
	if !t.exact {
		center = t.shift.Center()
		lo, _ := t.shift.Bounds(share)
		_, plausible = t.shift.Bounds(1 - results.Confidence)
		margin = center - lo
	}
	t.Detectable = max(t.Threshold, t.fraction(margin))
	if t.Unit == results.UnitGuestGrowth {
		t.detectableBytes = max(t.floor.change, margin)
	}
	if g := t.floor.change; g > 0 && t.Base.Center > 0 {
		t.Detectable = max(t.Detectable, g/t.Base.Center)
	}

	worse := center >= 0 && t.exceeds(t.worsening())
	t.leansWorse = worse && t.P <= alpha
	if t.kind.byMeans && !t.exact {
		t.leansWorse = t.leansWorse || worse && (t.kind.steady || t.P <= leaningLevel && t.distance() > t.floor.noise)
		t.nearThreshold = t.kind.steady && t.Unit == results.UnitTime && t.worsening() > t.Threshold/2 && t.fraction(plausible) > t.Threshold
	}
	samples := min(t.Base.N, t.Head.N)
	switch limit := t.resolution(); {
	case significant && worse:
		t.Status, t.Note = Regressed, t.describeRegression()
	case significant && center <= 0 && t.exceeds(-t.worsening()):
		t.Status = Improved
	case t.constant && !worse:
		t.Status = Unchanged // A count has no noise to hide a change in.
	case math.IsInf(margin, 1):
		t.Status = Inconclusive
		t.Note = fmt.Sprintf("too few samples to show any change; take at least %d a side%s",
			max(t.shift.Fewest(share), samples+1), moreSamples)
	case margin > limit || plausible > limit:
		t.Status = Inconclusive
		t.Note = fmt.Sprintf("noise could hide a %s slowdown; use a quieter machine, or take %s samples a side%s",
			percent(t.settings.Resolution), enough(samples, margin/limit), moreSamples)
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

// describeRegression tells how much a guest leaks, or which of the two arms behind an overhead moved.
func (t *rowTest) describeRegression() string {
	if t.Unit == results.UnitGuestGrowth {
		return fmt.Sprintf("the guest's memory grows by %.0f B for each pod, and did by %.0f B", t.Head.Center, t.Base.Center)
	}
	if t.Reference == "" {
		return ""
	}
	moved := func(base, head *results.Series) string {
		return signedPercent(change(results.Median(base.Values).Center, results.Median(head.Values).Center))
	}
	return fmt.Sprintf("by itself, drift included, the arm's %s changed by %s and %s's by %s",
		t.Unit, moved(t.base.series, t.head.series), t.Reference, moved(t.base.reference, t.head.reference))
}
