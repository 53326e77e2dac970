package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/schedbench/schedbench/internal/human"
)

// Axis describes a scale. Its range and ticks follow from the data.
type Axis struct {
	// Label gets a remark if the scale is logarithmic.
	Label string
	Kind  human.Kind
	// FromZero makes a linear scale include zero.
	FromZero bool
	// Linear forbids the logarithmic scale that a wide range otherwise gets.
	Linear bool
	// Covers are values that the scale includes, whatever the data.
	Covers []float64
	// Ticks, if set, replaces round numbers. Those that would overlap lose their label.
	Ticks []Tick
}

// Tick is a labelled value.
type Tick = plot.Tick

const (
	// logSpan is the ratio of greatest to least value above which a scale is logarithmic.
	logSpan = 12
	// leastRatioSpan keeps a scale of ratios from magnifying a trifle.
	leastRatioSpan = 0.1
	// margin is the share of a range that is added at each end.
	margin = 0.04
)

// scale is an axis fitted to data.
type scale struct {
	Axis
	min, max float64
	log      bool
}

func (a Axis) fit(values []float64) scale {
	values = slices.DeleteFunc(slices.Concat(values, a.Covers), func(v float64) bool { return !finite(v) })
	if a.Kind == human.Ratio {
		values = append(values, 1-leastRatioSpan, 1+leastRatioSpan)
	}
	if len(values) == 0 {
		values = []float64{0}
	}
	s := scale{Axis: a, min: slices.Min(values), max: slices.Max(values)}
	s.log = !a.Linear && s.min > 0 && s.max > logSpan*s.min
	if s.log {
		pad := math.Exp(margin * (math.Log(s.max) - math.Log(s.min)))
		s.min = max(s.min/pad, math.SmallestNonzeroFloat64)
		s.max = min(s.max*pad, math.MaxFloat64)
		s.Label += " (log scale)"
		return s
	}
	if a.FromZero || s.max-s.min <= 1e-6*math.Abs(s.max) {
		s.min = min(s.min, 0)
		s.max = max(s.max, 0)
	}
	if s.min == s.max {
		s.max = 1
	}
	pad := margin * (s.max - s.min)
	s.max += pad
	if s.min != 0 {
		s.min -= pad
	}
	return s
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// norm places v between 0 and 1.
func (s scale) norm(v float64) float64 {
	if s.log {
		return (math.Log(v) - math.Log(s.min)) / (math.Log(s.max) - math.Log(s.min))
	}
	return (v - s.min) / (s.max - s.min)
}

// ticks picks the densest round values whose labels, of the given extent, stay apart over length.
func (s scale) ticks(length vg.Length, extent func(label string) vg.Length) []Tick {
	// gonum shortens an axis until its last label fits.
	shortened := func(last Tick) vg.Length {
		return min(length, (length-extent(last.Label)/2)/vg.Length(s.norm(last.Value)))
	}
	apart := func(a, b, last Tick) bool {
		return shortened(last)*vg.Length(s.norm(b.Value)-s.norm(a.Value)) >= (extent(a.Label)+extent(b.Label))/2+1.5*gap
	}
	thin := func(ticks []Tick) (kept []Tick) {
		for _, t := range slices.Backward(ticks) {
			if len(kept) == 0 || apart(t, kept[0], kept[len(kept)-1]) {
				kept = slices.Insert(kept, 0, t)
			}
		}
		return kept
	}
	if s.Ticks != nil {
		return thin(s.Ticks)
	}
	var ticks []Tick
	for _, values := range s.roundValues() {
		ticks = nil
		for _, v := range values {
			if v >= s.min && v <= s.max {
				ticks = append(ticks, Tick{Value: v, Label: s.Kind.Tick(v)})
			}
		}
		if len(thin(ticks)) == len(ticks) {
			break
		}
	}
	return thin(ticks)
}

// roundValues lists sets of round values that cover the scale, densest first.
func (s scale) roundValues() [][]float64 {
	var sets [][]float64
	if s.log {
		for _, pattern := range []struct {
			decades int
			steps   []float64
		}{{1, []float64{1, 2, 5}}, {1, []float64{1, 3}}, {1, []float64{1}}, {2, []float64{1}}, {3, []float64{1}}} {
			var set []float64
			for power := int(math.Floor(math.Log10(s.min))); power <= int(math.Log10(s.max)); power++ {
				for _, step := range pattern.steps {
					if power%pattern.decades == 0 {
						set = append(set, step*math.Pow10(power))
					}
				}
			}
			sets = append(sets, set)
		}
		return sets
	}
	const most = 8
	unit := math.Pow(10, math.Floor(math.Log10((s.max-s.min)/most)))
	for _, factor := range []float64{1, 2, 5, 10, 20, 50} {
		if step := factor * unit; (s.max-s.min)/step <= most {
			var set []float64
			for i := range most + 1 {
				set = append(set, (math.Ceil(s.min/step)+float64(i))*step)
			}
			sets = append(sets, set)
		}
	}
	return sets
}

func labelWidth(label string) vg.Length { return textWidth(regularFont, label) }

// apply sets up one of a plot's axes.
func (s scale) apply(a *plot.Axis, ticks []Tick) {
	a.Min = s.min
	a.Max = s.max
	a.Padding = 0
	if s.log {
		a.Scale = plot.LogScale{}
	}
	a.Color = mutedColor
	a.Width = 0.7
	a.Tick.Color = mutedColor
	a.Tick.Width = 0.7
	a.Tick.Length = 4
	a.Tick.Label.Font = regularFont
	a.Tick.Label.Color = mutedColor
	a.Tick.Marker = plot.ConstantTicks(ticks)
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	return p
}
