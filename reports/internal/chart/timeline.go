package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/stats"
)

// Timeline is a series over commits. Unlike a [Drawing] it stretches to any
// width while its text and marks keep their size, and takes thousands of points.
type Timeline struct {
	Kind  human.Kind
	Color Color
	// Places is the number of commits, and Label names one.
	Places int
	Label  func(at int) string
	Runs   []Run
	Spans  []Span
}

// Run is a dot with a whisker for its interval, beside the line of the level.
type Run struct {
	At int
	stats.Estimate
	Level float64
	// An Outlier does not stretch the axis, and stands at its edge if it is beyond.
	Outlier bool
	// NewSegment breaks the line before the run.
	NewSegment bool
}

// Span shades some places in the colour of a CSS class.
type Span struct {
	From, To int
	Class    string
}

// The plot's own coordinates. Its height is in pixels.
const timelineWidth, timelineHeight = 2000, 150

// Inline returns an svg element for a page that includes [CSS]. Its labels lie outside it, to the left and below.
func (t Timeline) Inline(description string) string {
	scale := t.scale()
	x := func(at float64) int { return int(math.Round(timelineWidth * (at + 0.5) / float64(t.Places))) }
	y := func(v float64) int {
		return int(math.Round(timelineHeight * (1 - scale.norm(min(max(v, scale.min), scale.max)))))
	}
	var labels, grid, spans, breaks, whiskers, dots, outliers, level strings.Builder
	for _, tick := range scale.ticks(timelineHeight, func(string) vg.Length { return lineHeight }) {
		fmt.Fprintf(&grid, "M0 %dH%d", y(tick.Value), timelineWidth)
		fmt.Fprintf(&labels, `<text x="-6" y="%d" text-anchor="end">%s</text>`, y(tick.Value)+4, escape(tick.Label))
	}
	fmt.Fprintf(&labels, `<text y="%d">%s</text><text x="100%%" y="%[1]d" text-anchor="end">%[3]s</text>`,
		timelineHeight+17, escape(t.Label(0)), escape(t.Label(t.Places-1)))
	for _, s := range t.Spans {
		// The stroke keeps one commit of thousands visible.
		from := x(float64(s.From) - 0.5)
		to := x(float64(s.To) + 0.5)
		fmt.Fprintf(&spans, `<rect class="%s faint" x="%d" width="%d" height="%d"/>`, s.Class, from, max(to-from, 1), timelineHeight)
	}
	for i, r := range t.Runs {
		at := x(float64(r.At))
		if r.NewSegment {
			fmt.Fprintf(&breaks, "M%d 0V%d", x(float64(r.At)-0.5), timelineHeight)
		}
		if r.Bounded() && y(r.Lo) != y(r.Hi) {
			fmt.Fprintf(&whiskers, "M%d %dV%d", at, y(r.Lo), y(r.Hi))
		}
		if r.Outlier {
			fmt.Fprintf(&outliers, "M%d %dh0", at, y(r.Center))
		} else {
			fmt.Fprintf(&dots, "M%d %dh0", at, y(r.Center))
		}
		if i == 0 || r.NewSegment {
			fmt.Fprintf(&level, "M%d %d", at, y(r.Level))
		} else if i+1 == len(t.Runs) || t.Runs[i+1].NewSegment || t.bends(i) {
			fmt.Fprintf(&level, "L%d %d", at, y(r.Level))
		}
	}
	path := func(color Color, width float64, more string, d *strings.Builder) string {
		return fmt.Sprintf(`<path class="%s" stroke-width="%g"%s d="%s"/>`, color, width, more, d)
	}
	dotSize := min(max(600/float64(t.Places), 2), 6)
	const round = ` stroke-linecap="round"`
	return fmt.Sprintf(`<svg class="chart timeline" height="%d" role="img" tabindex="0" aria-label="%s"><g class="%s">%s</g><svg viewBox="0 0 %d %[1]d" preserveAspectRatio="none">%[6]s</svg></svg>`,
		timelineHeight, escape(description), mutedColor, &labels, timelineWidth, strings.Join([]string{
			path(gridColor, 1, "", &grid), spans.String(), path(mutedColor, 1, ` stroke-dasharray="3 3"`, &breaks), path(t.Color.faint(), 1.2, "", &whiskers),
			path(t.Color.soft(), dotSize, round, &dots), path(mutedColor, max(dotSize, 4), round, &outliers), path(textColor, 1.5, "", &level),
		}, ""))
}

// bends reports whether the level changes its slope at the i-th run.
func (t Timeline) bends(i int) bool {
	slope := func(a, b Run) float64 { return (b.Level - a.Level) / float64(max(b.At-a.At, 1)) }
	before := slope(t.Runs[i-1], t.Runs[i])
	after := slope(t.Runs[i], t.Runs[i+1])
	return math.Abs(after-before) > 0.05*math.Abs(before)
}

// scale covers the runs and most of their intervals. A few wide ones would flatten all else.
func (t Timeline) scale() scale {
	var values, lows, highs []float64
	for _, r := range t.Runs {
		values = append(values, r.Level*0.99, r.Level*1.01)
		if r.Outlier {
			values = append(values, min(max(r.Center, r.Level/1.5), r.Level*1.5))
			continue
		}
		values = append(values, r.Center)
		if r.Bounded() {
			lows = append(lows, r.Lo)
			highs = append(highs, r.Hi)
		}
	}
	if n := len(lows); n > 0 {
		slices.Sort(lows)
		slices.Sort(highs)
		values = append(values, lows[n/10], highs[n-1-n/10])
	}
	// An axis of ratios would reach down to 1, and hide the change in a large overhead.
	s := Axis{}.fit(values)
	s.Kind = t.Kind
	return s
}
