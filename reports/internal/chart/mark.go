package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schedbench/schedbench/perf/results"
)

// Mark is what a [Row] shows: a [Spread], [Bar] or [Tail].
type Mark interface {
	// values are those that the axis must cover.
	values() []float64
	height() vg.Length
	draw(track)
}

// track is the part of a chart that belongs to one row.
type track struct {
	draw.Canvas
	x      func(float64) vg.Length
	middle vg.Length
	ink    Ink
}

func (t track) box(ink Ink, from, to float64, height vg.Length) {
	left, right, top, bottom := t.x(from), t.x(to), t.middle+height/2, t.middle-height/2
	t.FillPolygon(ink, []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}})
}

func (t track) span(ink Ink, from, to float64) {
	t.StrokeLine2(draw.LineStyle{Color: ink, Width: 1.2}, t.x(from), t.middle, t.x(to), t.middle)
}

func (t track) notch(ink Ink, at float64, width, height vg.Length) {
	t.StrokeLine2(draw.LineStyle{Color: ink, Width: width}, t.x(at), t.middle-height/2, t.x(at), t.middle+height/2)
}

func dot(c draw.Canvas, ink Ink, radius vg.Length, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

// Spread is a median in a band for its interval, with a dot for each sample,
// the first at the top.
type Spread struct {
	Estimate results.Estimate
	Samples  []float64
}

func (s Spread) values() []float64 {
	return append([]float64{s.Estimate.Center, s.Estimate.Lo, s.Estimate.Hi}, s.Samples...)
}

func (Spread) height() vg.Length { return 24 }

func (s Spread) draw(t track) {
	const band = 20
	if s.Estimate.Bounded() {
		t.box(t.ink.faint(), s.Estimate.Lo, s.Estimate.Hi, band)
	}
	t.notch(t.ink, s.Estimate.Center, 2, band+2)
	for i, v := range s.Samples {
		offset := band * (0.5 - (vg.Length(i)+0.5)/vg.Length(len(s.Samples)))
		dot(t.Canvas, t.ink.soft(), 2, vg.Point{X: t.x(v), Y: t.middle + 0.9*offset})
	}
}

// Bar reaches from zero to a median, with a whisker for its interval. It needs a linear axis.
type Bar results.Estimate

func (b Bar) values() []float64 { return []float64{0, b.Center, b.Lo, b.Hi} }

func (Bar) height() vg.Length { return 18 }

func (b Bar) draw(t track) {
	t.box(t.ink, 0, b.Center, 12)
	if results.Estimate(b).Bounded() && b.Lo != b.Hi {
		t.span(textInk, b.Lo, b.Hi)
		t.notch(textInk, b.Lo, 1.2, 6)
		t.notch(textInk, b.Hi, 1.2, 6)
	}
}

// Tail is a box from the 50th to the 90th percentile, a whisker to the 99th and a dot at the mean.
type Tail struct{ Mean, P50, P90, P99 float64 }

func (l Tail) values() []float64 { return []float64{l.Mean, l.P50, l.P90, l.P99} }

func (Tail) height() vg.Length { return lineHeight }

func (l Tail) draw(t track) {
	t.box(t.ink.soft(), l.P50, l.P90, 10)
	t.notch(t.ink, l.P50, 1.2, 10)
	t.span(t.ink, l.P90, l.P99)
	t.notch(t.ink, l.P99, 1.2, 6)
	dot(t.Canvas, textInk, 2, vg.Point{X: t.x(l.Mean), Y: t.middle})
}
