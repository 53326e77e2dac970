package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/tty"
)

// Lines is a chart of curves. A vertical axis of ratios has a line at 1.
type Lines struct {
	X, Y   Axis
	Curves []Curve
}

// Curve is a line through points.
type Curve struct {
	// Label puts the curve in the legend, once for neighbours that share it. A curve without one is drawn faintly.
	Label  string
	Color  Color
	Points []Point
	// Marked gives each point a dot, and a whisker for its interval.
	Marked bool
}

// Point is a place on a curve.
type Point struct {
	X float64
	Y stats.Estimate
}

// At is a point with no interval.
func At(x, y float64) Point { return Point{x, Exactly(y)} }

// Exactly is a value with no interval.
func Exactly(v float64) stats.Estimate { return stats.Estimate{Center: v, Lo: v, Hi: v} }

const (
	plotHeight vg.Length = 190
	keyWidth   vg.Length = 22
)

// dashes tell the curves apart where they coincide, and on a grey printout.
var dashes = map[Color][]vg.Length{
	"color-wasm": {6, 2}, "color-extender": {8, 2, 2, 2}, "color-none": {2, 2}, "color-control": {1, 3},
	"color-1": {10, 3}, "color-2": {4, 4}, "color-3": {8, 2, 2, 2, 2, 2}, "color-4": {2, 4},
}

func (c Curve) style() draw.LineStyle {
	if c.Label == "" {
		return draw.LineStyle{Color: c.Color.faint(), Width: 1}
	}
	return draw.LineStyle{Color: c.Color, Width: 2, Dashes: dashes[c.Color]}
}

// linesLayout is a [Lines] with its ticks. It is a [plot.Plotter].
type linesLayout struct {
	Lines
	xTicks, yTicks []Tick
}

// Draw lays the chart out, with the vertical axis's label above and the legend below.
func (l Lines) Draw() *Drawing {
	var xs, ys []float64
	for _, curve := range l.Curves {
		for _, p := range curve.Points {
			xs = append(xs, p.X)
			ys = append(ys, p.Y.Center, p.Y.Lo, p.Y.Hi)
		}
	}
	for _, t := range l.X.Ticks {
		xs = append(xs, t.Value)
	}
	x := l.X.fit(xs)
	y := l.Y.fit(ys)
	layout := linesLayout{Lines: l, yTicks: y.ticks(plotHeight-axisHeight, func(string) vg.Length { return lineHeight })}
	var left vg.Length
	for _, t := range layout.yTicks {
		left = max(left, labelWidth(t.Label))
	}
	layout.xTicks = x.ticks(defaultWidth-left-gap-leastColumn, labelWidth)
	above := newParagraph(y.Label, textStyle(regularFont, mutedColor, text.XLeft), defaultWidth)
	below := newParagraph(x.Label, textStyle(regularFont, mutedColor, text.XCenter), defaultWidth)
	keys, legendHeight := l.legend()
	bottom := legendHeight + below.height() + gap

	d, c := newDrawing(defaultWidth, above.height()+gap+plotHeight+bottom)
	p := newPlot()
	x.apply(&p.X, layout.xTicks)
	y.apply(&p.Y, layout.yTicks)
	p.X.Tick.Length += 3 // This keeps the first label clear of the vertical axis's lowest.
	p.Add(layout)
	p.Draw(draw.Crop(c, 1, -gap/2, bottom, -above.height()-gap))
	above.draw(c, 0, c.Max.Y)
	below.draw(c, defaultWidth/2, bottom-gap/2)
	for _, k := range keys {
		top := legendHeight - k.at.Y
		c.StrokeLine2(k.line, k.at.X, top-lineHeight/2, k.at.X+keyWidth, top-lineHeight/2)
		k.label.draw(c, k.at.X+keyWidth+gap/2, top)
	}
	return d
}

// key is an entry of the legend, placed from the legend's top left.
type key struct {
	at    vg.Point
	line  draw.LineStyle
	label paragraph
}

func (l Lines) legend() (keys []key, height vg.Length) {
	var at vg.Point
	for i, curve := range l.Curves {
		if curve.Label == "" || i > 0 && curve.Label == l.Curves[i-1].Label {
			continue
		}
		width := keyWidth + gap/2 + labelWidth(tty.Line(curve.Label))
		if at.X+width > defaultWidth {
			at = vg.Point{Y: height}
		}
		label := newParagraph(curve.Label, textStyle(regularFont, textColor, text.XLeft), defaultWidth-keyWidth-gap/2)
		keys = append(keys, key{at, curve.style(), label})
		height = max(height, at.Y+label.height()+1)
		at.X += width + 1.5*gap
	}
	return keys, height
}

// Plot draws the grid, the faint curves and then the others.
func (l linesLayout) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	grid := draw.LineStyle{Color: gridColor, Width: 1}
	for _, t := range l.xTicks {
		c.StrokeLine2(grid, x(t.Value), c.Min.Y, x(t.Value), c.Max.Y)
	}
	for _, t := range l.yTicks {
		c.StrokeLine2(grid, c.Min.X, y(t.Value), c.Max.X, y(t.Value))
	}
	if l.Y.Kind == human.Ratio {
		c.StrokeLine2(draw.LineStyle{Color: mutedColor, Width: 1, Dashes: []vg.Length{3, 2}}, c.Min.X, y(1), c.Max.X, y(1))
	}
	for _, faint := range []bool{true, false} {
		for _, curve := range l.Curves {
			if (curve.Label == "") == faint {
				curve.draw(c, x, y)
			}
		}
	}
}

func (c Curve) draw(canvas draw.Canvas, x, y func(float64) vg.Length) {
	line := make([]vg.Point, len(c.Points))
	for i, p := range c.Points {
		line[i] = vg.Point{X: x(p.X), Y: y(p.Y.Center)}
	}
	canvas.StrokeLines(c.style(), line)
	if !c.Marked {
		return
	}
	for i, p := range c.Points {
		if p.Y.Bounded() {
			canvas.StrokeLine2(draw.LineStyle{Color: c.Color, Width: 1.2}, line[i].X, y(p.Y.Lo), line[i].X, y(p.Y.Hi))
		}
		dot(canvas, c.Color, 3, line[i])
	}
}
