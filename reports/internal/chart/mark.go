package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schedbench/schedbench/internal/stats"
)

// Mark is what a [Row] shows: a [Spread], [Bar], [Level], [Tail], [Share] or [Quartiles].
type Mark interface {
	// values are those that the axis must cover.
	values() []float64
	height() vg.Length
	draw(rowArea)
}

// rowArea is the part of a chart that belongs to one row.
type rowArea struct {
	draw.Canvas
	x      func(float64) vg.Length
	middle vg.Length
	color  Color
}

func (a rowArea) corners(from, to float64, height vg.Length) []vg.Point {
	left := a.x(from)
	right := a.x(to)
	top := a.middle + height/2
	bottom := a.middle - height/2
	return []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}}
}

func (a rowArea) box(color Color, from, to float64, height vg.Length) {
	a.FillPolygon(color, a.corners(from, to, height))
}

// outline is a box that is left empty.
func (a rowArea) outline(color Color, from, to float64, height vg.Length) {
	corners := a.corners(from, to, height)
	a.FillPolygon(paperColor, corners)
	a.StrokeLines(draw.LineStyle{Color: color, Width: 1}, append(corners, corners[0]))
}

func (a rowArea) span(color Color, from, to float64) {
	a.StrokeLine2(draw.LineStyle{Color: color, Width: 1.2}, a.x(from), a.middle, a.x(to), a.middle)
}

func (a rowArea) tick(color Color, at float64, width, height vg.Length) {
	a.StrokeLine2(draw.LineStyle{Color: color, Width: width}, a.x(at), a.middle-height/2, a.x(at), a.middle+height/2)
}

func dot(c draw.Canvas, color Color, radius vg.Length, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: color, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

// Spread is an estimate in a band for its interval, with a dot for each sample,
// the first at the top.
type Spread struct {
	Estimate stats.Estimate
	Samples  []float64
}

func (s Spread) values() []float64 {
	return append([]float64{s.Estimate.Center, s.Estimate.Lo, s.Estimate.Hi}, s.Samples...)
}

func (Spread) height() vg.Length { return 24 }

func (s Spread) draw(a rowArea) {
	const band = 20
	if s.Estimate.Bounded() {
		a.box(a.color.faint(), s.Estimate.Lo, s.Estimate.Hi, band)
	}
	a.tick(a.color, s.Estimate.Center, 2, band+2)
	for i, v := range s.Samples {
		offset := band * (0.5 - (vg.Length(i)+0.5)/vg.Length(len(s.Samples)))
		dot(a.Canvas, a.color.soft(), 2, vg.Point{X: a.x(v), Y: a.middle + 0.9*offset})
	}
}

// Bar reaches from a value to an estimate, with a whisker for its interval. It needs a linear axis.
type Bar struct {
	From float64
	To   stats.Estimate
	// Hollow is for a bar whose length may be chance.
	Hollow bool
}

func (b Bar) values() []float64 { return []float64{b.From, b.To.Center, b.To.Lo, b.To.Hi} }

func (Bar) height() vg.Length { return 18 }

func (b Bar) draw(a rowArea) {
	const thickness = 12
	if b.Hollow {
		a.outline(a.color, b.From, b.To.Center, thickness)
	} else {
		a.box(a.color, b.From, b.To.Center, thickness)
	}
	if b.To.Bounded() && b.To.Lo != b.To.Hi {
		a.span(textColor, b.To.Lo, b.To.Hi)
		a.tick(textColor, b.To.Lo, 1.2, 6)
		a.tick(textColor, b.To.Hi, 1.2, 6)
	}
}

// Level is an upright line at a value, such as that from which some bars start.
type Level float64

func (l Level) values() []float64 { return []float64{float64(l)} }

func (Level) height() vg.Length { return 18 }

func (l Level) draw(a rowArea) { a.tick(a.color, float64(l), 3, 18) }

// Tail is a box from the 50th to the 90th percentile, a whisker to the 99th and a dot at the mean.
type Tail struct{ Mean, P50, P90, P99 float64 }

func (l Tail) values() []float64 { return []float64{l.Mean, l.P50, l.P90, l.P99} }

func (Tail) height() vg.Length { return 18 }

func (l Tail) draw(a rowArea) {
	a.box(a.color.soft(), l.P50, l.P90, 10)
	a.tick(a.color, l.P50, 1.2, 10)
	a.span(a.color, l.P90, l.P99)
	a.tick(a.color, l.P99, 1.2, 6)
	dot(a.Canvas, textColor, 2, vg.Point{X: a.x(l.Mean), Y: a.middle})
}

// Share is a bar for a fraction, on an axis from 0 to 1.
type Share float64

func (Share) values() []float64 { return []float64{0, 1} }

func (Share) height() vg.Length { return 18 }

func (s Share) draw(a rowArea) {
	a.box(a.color, 0, float64(s), 12)
	a.tick(a.color, float64(s), 2, 12) // A share of 0 shows too.
}

// Quartiles is a box plot of the least value, the three quartiles and the greatest value.
type Quartiles [5]float64

func (q Quartiles) values() []float64 { return q[:] }

func (Quartiles) height() vg.Length { return 18 }

func (q Quartiles) draw(a rowArea) {
	a.span(a.color, q[0], q[4])
	a.box(a.color.soft(), q[1], q[3], 12)
	a.tick(a.color, q[0], 1.2, 6)
	a.tick(a.color, q[2], 2, 14)
	a.tick(a.color, q[4], 1.2, 6)
}
