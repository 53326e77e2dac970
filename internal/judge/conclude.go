package judge

import (
	"fmt"
	"math"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// retakeLevel is the p-value below which a noisy row that is beyond its threshold is worth a retake.
const retakeLevel = 0.2

// conclude sets the status of a row that is one of rows sharing the level.
func (t *rowTest) conclude(significant bool, rows int) {
	level := t.design.Level / float64(rows)
	if t.design.Screening {
		// The first pass only picks rows to measure again, so it does not correct for their number.
		level = t.design.Level
	}
	// margin is the shift that would just be significant among samples scattered as these are,
	// and plausible the largest that their interval holds.
	var margin, plausible float64
	if !t.exact {
		lo, _ := t.shift.Bounds(level)
		margin = t.center - lo
		_, plausible = t.shift.Bounds(stats.Alpha)
	}
	t.setDetectable(margin)
	t.setInterval()
	worse := t.center >= 0 && t.exceeds(t.Worsening())
	t.markForRetake(worse, plausible)

	samples := min(t.Base.N, t.Head.N)
	limit := t.resolution()
	if t.IsPodTime() && !math.IsInf(margin, 1) {
		// Its limit is tight, and the correction for the number of rows would make most results miss it.
		margin = plausible - t.center
	}
	switch {
	case significant && worse:
		t.Status = verdict.Regressed
		t.Note = t.describeRegression()
	case significant && t.center <= 0 && t.exceeds(-t.Worsening()):
		t.Status = verdict.Improved
	case t.constant && !worse:
		t.Status = verdict.Unchanged // A count has no noise to hide a change in.
	case math.IsInf(margin, 1) && t.metric.Footprint && t.farWithinLimits():
		t.Status = verdict.Unchanged // A round takes seconds, and the limits are many times its noise.
		t.Detectable = max(t.Threshold, t.floor.Change/t.Base.Center)
	case math.IsInf(margin, 1):
		t.Status = verdict.Inconclusive
		t.Note = fmt.Sprintf("too few samples to show any change; take at least %d a side%s", max(t.fewest(level), samples+1), t.howToTakeMore())
	case margin > limit || plausible > limit:
		t.Status = verdict.Inconclusive
		t.Note = fmt.Sprintf("noise could hide a %s slowdown; use a quieter machine, or take %s samples a side%s",
			human.Fraction.Tick(t.settings.Resolution), enough(samples, margin/limit), t.howToTakeMore())
	case worse && t.IsPodTime():
		t.Status = verdict.Inconclusive
		t.Note = "it may have regressed, but that was not confirmed; take more samples" + t.howToTakeMore()
	default:
		t.Status = verdict.Unchanged
	}
}

// farWithinLimits reports whether the row is worse by at most half of what would count.
func (t *rowTest) farWithinLimits() bool {
	return t.Worsening() <= t.Threshold/2 || t.distance() <= t.floor.Change/2
}

func (t *rowTest) setInterval() {
	if t.exact {
		t.Interval = [2]float64{t.Change, t.Change}
		return
	}
	best, worst := t.shift.Bounds(stats.Alpha)
	best = t.sign() * t.fraction(best)
	worst = t.sign() * t.fraction(worst)
	t.Interval = [2]float64{min(best, worst), max(best, worst)}
}

func (t *rowTest) setDetectable(margin float64) {
	t.Detectable = max(t.Threshold, t.fraction(margin))
	if t.floor.Change > 0 && t.Base.Center > 0 {
		t.Detectable = max(t.Detectable, t.floor.Change/t.Base.Center)
	}
	if t.metric.AroundZero {
		t.DetectableSize = max(t.floor.Change, margin)
	}
}

// markForRetake sets Unconfirmed and NearThreshold.
func (t *rowTest) markForRetake(worse bool, plausible float64) {
	t.Unconfirmed = worse && t.P <= Alpha
	if !t.byMeans() {
		return
	}
	standsOut := t.P <= retakeLevel && t.distance() > t.floor.Noise
	t.Unconfirmed = t.Unconfirmed || worse && (t.Steady() || standsOut)
	t.NearThreshold = t.IsPodTime() && t.Worsening() > t.Threshold/2 && t.fraction(plausible) > t.Threshold
}

func (t *rowTest) howToTakeMore() string {
	if t.design.Measuring {
		return ""
	}
	return " (--rounds, or go test -count)"
}

// fraction turns a shift into a worsening of the base's figure.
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
	if t.logarithmic {
		return math.Log1p(max(t.settings.Resolution, t.floor.Noise/t.Base.Center))
	}
	return max(t.settings.Resolution*math.Abs(t.Base.Center), t.floor.Noise)
}

// exceeds reports whether a worsening is large enough to matter. The margin
// keeps a change of just the threshold, as from 20 to 21, from passing it by rounding.
func (t *rowTest) exceeds(worsening float64) bool {
	return worsening > t.Threshold+1e-12 && t.distance() >= t.floor.Change
}

// distance is the size of the change in the row's own unit.
func (t *rowTest) distance() float64 {
	if t.metric.AroundZero && !t.exact {
		return math.Abs(t.center) // Base and Head may have been taken for 0.
	}
	return math.Abs(t.Head.Center - t.Base.Center)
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
		return fmt.Sprintf("the guest's memory grows by %s for each pod, and did by %s", human.Bytes.Center(t.Head), human.Bytes.Center(t.Base))
	}
	if t.Reference == "" {
		return ""
	}
	moved := func(base, head *results.Series) string {
		return human.Change(stats.Change(results.Summarize(base).Center, results.Summarize(head).Center))
	}
	return fmt.Sprintf("by itself, drift included, the arm's %s changed by %s and %s's by %s",
		t.Unit, moved(t.base.series, t.head.series), t.Reference, moved(t.base.reference, t.head.reference))
}
