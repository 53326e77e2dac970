package judge

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// constantSpread is the fraction by which amortised set-up may move a count that is otherwise constant.
const constantSpread = 0.001

// difference is a [stats.Shift] or a [stats.Student].
type difference interface {
	Bounds(alpha float64) (lo, hi float64)
}

// rowTest is the statistical test of a row that both sides have.
type rowTest struct {
	*Pair
	design Design
	metric *results.Metric
	// shift is on a scale where more is worse: that of logarithms or, if some
	// value has none, that of the values. center is its estimate.
	shift       difference
	center      float64
	logarithmic bool
	// fewest returns how many samples a side it takes for a shift to be significant at a level.
	fewest func(alpha float64) int
	// floor is on the scale of Base and Head.
	floor results.Floor
	// exact is set for a unit without noise, and varies if the samples have any.
	exact, varies bool
	// constant is set for a count that is the same in every sample of both sides.
	constant bool
}

// measure fills in the row's figures. It returns nil, having set the status, if there is nothing to test.
func (p *Pair) measure(design Design) *rowTest {
	if p.base.series == nil || p.head.series == nil {
		p.measureOneSide()
		return nil
	}
	t := &rowTest{Pair: p, design: design, metric: p.head.series.Metric, exact: p.head.series.Exact, floor: p.settings.Floor}
	base, head := p.figures()
	if head.Reference != "" {
		reference := results.Summarize(p.head.reference).Center
		t.floor.Change /= reference
		t.floor.Noise /= reference
	}
	p.Reference = head.Reference
	p.HigherIsBetter = head.HigherIsBetter
	p.Base, p.BaseMedian = p.shown(base)
	p.Head, p.HeadMedian = p.shown(head)
	p.Mean = head.Mean
	p.Exact = t.exact
	p.Change = stats.Change(p.Base.Center, p.Head.Center)
	p.Interval = [2]float64{math.Inf(-1), math.Inf(1)}

	lowest := min(slices.Min(base.Rounds), slices.Min(head.Rounds))
	highest := max(slices.Max(base.Rounds), slices.Max(head.Rounds))
	t.logarithmic = lowest > 0 && !t.metric.AroundZero
	t.varies = lowest < highest && !t.exact
	t.constant = p.head.series.IsCount() && !t.metric.Footprint && highest-lowest <= max(t.floor.Change, constantSpread*math.Abs(lowest))
	t.compare(base, head)

	if why := p.whyIncomparable(); why != "" {
		p.Status = verdict.Inconclusive
		p.Detectable = math.Inf(1)
		p.Note = why
		return nil
	}
	return t
}

// measureOneSide is for a row that was added or has gone.
func (p *Pair) measureOneSide() {
	own := results.Summarize(cmp.Or(p.head.series, p.base.series))
	p.Mean = own.Mean
	p.Judged = false
	if p.head.series != nil {
		p.Status = verdict.Added
		p.Head, p.HeadMedian = p.shown(own)
		return
	}
	p.Status = verdict.Removed
	p.Base, p.BaseMedian = p.shown(own)
	if !p.settings.Removable && !p.workloadsDiffer {
		p.WorsenTo(verdict.Vanished, "the head lacks it; measure it again, or allow that with removable: true in the policy")
	}
}

// figures are the two sides' overheads if both have one, and else their own values.
func (p *Pair) figures() (base, head results.Figure) {
	base = results.Tracked(p.base.series, p.base.reference)
	head = results.Tracked(p.head.series, p.head.reference)
	if base.Reference != head.Reference {
		return results.Summarize(p.base.series), results.Summarize(p.head.series)
	}
	return base, head
}

// shown is a side's figure as the verdict has it.
func (p *Pair) shown(f results.Figure) (e stats.Estimate, median float64) {
	e = f.Estimate
	// A heap that does not grow wavers around 0, and a fraction of that says nothing.
	if cmp.Or(p.head.series, p.base.series).Metric.AroundZero && e.Center < p.settings.Floor.Change {
		e = stats.Estimate{Center: 0, Lo: min(e.Lo, 0), Hi: max(e.Hi, 0), N: e.N}
	}
	if f.Mean {
		return e, stats.Quantile(f.Rounds, 0.5)
	}
	return e, e.Center
}

// whyIncomparable says why a change in the row could be that of the conditions, or returns "".
func (p *Pair) whyIncomparable() string {
	if p.methodsDiffer() {
		return "the two sides were measured by different methods"
	}
	if machines := p.otherHardware(); machines != "" && p.Reference == "" && !p.head.series.IsCount() {
		return machines + "; measure both on one machine, or add a native arm"
	}
	return ""
}

// byMeans reports whether the row is tested by Student's test, and not by ranks. A mean must be, or one odd
// round could move the figure unseen by the test. So is any figure of a whole pod, since a gate has few rounds of those.
func (t *rowTest) byMeans() bool { return t.Mean || t.Ours() && t.Point == "" && !t.exact }

// compare sets the shift and the p-value.
func (t *rowTest) compare(base, head results.Figure) {
	if t.exact {
		t.P = 0
		return
	}
	paired := t.design.Paired && len(base.Terms) == len(head.Terms)
	baseTerms := results.CostTerms(base, t.logarithmic, t.HigherIsBetter)
	headTerms := results.CostTerms(head, t.logarithmic, t.HigherIsBetter)
	switch {
	case t.byMeans():
		mean := stats.MeanDifference(baseTerms, headTerms, paired)
		t.shift = mean
		t.center = mean.Center
		t.fewest = func(float64) int { return stats.FewestForMeans }
		t.P = mean.P()
	case paired:
		t.setShift(stats.Paired(baseTerms, headTerms))
		t.P = stats.SignTest(stats.Differences(baseTerms, headTerms))
	default:
		t.setShift(stats.Unpaired(baseTerms, headTerms))
		t.P = stats.MannWhitney(base.Terms, head.Terms)
	}
}

func (t *rowTest) setShift(shift stats.Shift) {
	t.shift = shift
	t.center = shift.Center()
	t.fewest = shift.Fewest
}

// sign is -1 if more is better, and else 1.
func (t *rowTest) sign() float64 {
	if t.HigherIsBetter {
		return -1
	}
	return 1
}
