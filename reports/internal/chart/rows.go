package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/tty"
)

// Rows is a chart of labelled rows along one horizontal axis. An axis of ratios
// has a line at 1.
type Rows struct {
	Axis   Axis
	Groups []Group
	// Aligned leaves a line of [alignedLine] for a table's titles, and gives one to each heading and each row,
	// so that they stand level with the table's. Text that is too long for one line is cut.
	Aligned bool
}

// Group is some rows under a heading, which may be empty.
type Group struct {
	Title string
	// Light sets the heading in regular type.
	Light bool
	Rows  []Row
}

// Row is a mark with a label on its left and a value on its right.
type Row struct {
	Label, Value string
	Color        Color
	Mark         Mark
}

const (
	// axisHeight is the room for ticks and their labels.
	axisHeight vg.Length = 20
	// leastColumn is the room that the outer half of a tick's label needs.
	leastColumn vg.Length = 24
	// tall is the height from which the ticks are labelled at the top too.
	tall vg.Length = 400
	// alignedLine comes out as 26 px where page.css shows a chart 420 px wide.
	alignedLine = 26 * (defaultWidth + 2*overhang) / 420
)

// rowsLayout is a [Rows] with everything measured. It is a [plot.Plotter].
type rowsLayout struct {
	Rows
	left, right, above vg.Length
	ticks              []Tick
	isTall             bool
}

// Draw lays the chart out. It is as tall as its rows need.
func (r Rows) Draw() *Drawing {
	l := rowsLayout{Rows: r, left: leastColumn, right: leastColumn}
	mostForLabel := 0.36 * defaultWidth
	if r.Aligned {
		mostForLabel = 0.52 * defaultWidth
	}
	var values []float64
	for _, g := range r.Groups {
		for _, row := range g.Rows {
			l.left = max(l.left, min(labelWidth(tty.Line(row.Label))+gap+1, mostForLabel))
			l.right = max(l.right, min(labelWidth(row.Value)+gap+1, 0.36*defaultWidth))
			values = append(values, row.Mark.values()...)
		}
	}
	var height vg.Length
	for _, g := range r.Groups {
		above, below := l.margins(g)
		height += above + below
		for _, row := range g.Rows {
			height += l.rowHeight(row)
		}
	}
	l.isTall = height > tall
	if r.Aligned {
		l.above = alignedLine
	} else if l.isTall {
		l.above = lineHeight
	}
	s := r.Axis.fit(values)
	l.ticks = s.ticks(defaultWidth-l.left-l.right, labelWidth)
	caption := newParagraph(s.Label, textStyle(regularFont, mutedColor, text.XCenter), defaultWidth)
	below := caption.height() + gap/2

	d, c := newDrawing(defaultWidth, l.above+height+axisHeight+below)
	d.Aligned = r.Aligned
	p := newPlot()
	p.HideY()
	p.Y.Padding = 0
	s.apply(&p.X, l.ticks)
	p.Add(l)
	p.Draw(draw.Crop(c, l.left, -l.right, below, 0))
	caption.draw(c, defaultWidth/2, caption.height()+1)
	return d
}

// text fits a label into a width.
func (l rowsLayout) text(label string, style text.Style, width vg.Length) paragraph {
	if l.Aligned {
		return newLine(label, style, width)
	}
	return newParagraph(label, style, width)
}

func (l rowsLayout) heading(g Group) paragraph {
	font := boldFont
	if g.Light {
		font = regularFont
	}
	return l.text(g.Title, textStyle(font, textColor, text.XLeft), defaultWidth)
}

// margins are the room above a group's rows, which holds its heading, and that below them.
func (l rowsLayout) margins(g Group) (above, below vg.Length) {
	switch {
	case !l.Aligned:
		return l.heading(g).height() + gap/2, gap / 2
	case g.Title == "":
		return 0, 0
	}
	return alignedLine, 0
}

func (l rowsLayout) sides(row Row) (label, value paragraph) {
	return l.text(row.Label, textStyle(regularFont, textColor, text.XLeft), l.left-gap),
		l.text(row.Value, textStyle(regularFont, textColor, text.XRight), l.right-gap)
}

func (l rowsLayout) rowHeight(row Row) vg.Length {
	if l.Aligned {
		return alignedLine
	}
	label, value := l.sides(row)
	return max(row.Mark.height(), label.height(), value.height()) + 2
}

// Plot draws the groups downwards. The grid stops at each heading, so that no line crosses text.
func (l rowsLayout) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	top := c.Max.Y - l.above
	if l.isTall {
		for _, t := range l.ticks {
			newParagraph(t.Label, textStyle(regularFont, mutedColor, text.XCenter), defaultWidth).draw(c, x(t.Value), top+lineHeight-1)
		}
	}
	for _, g := range l.Groups {
		heading := l.heading(g)
		above, below := l.margins(g)
		heading.draw(c, 0, top-(above-heading.height())/2)
		top -= above
		bottom := top
		for _, row := range g.Rows {
			bottom -= l.rowHeight(row)
		}
		for _, t := range l.ticks {
			c.StrokeLine2(draw.LineStyle{Color: gridColor, Width: 1}, x(t.Value), top, x(t.Value), bottom)
		}
		if even, ok := l.evenAt(p); ok {
			c.StrokeLine2(draw.LineStyle{Color: mutedColor, Width: 1, Dashes: []vg.Length{3, 2}}, x(even), top, x(even), bottom)
		}
		for _, row := range g.Rows {
			middle := top - l.rowHeight(row)/2
			row.Mark.draw(rowArea{c, x, middle, row.Color})
			label, value := l.sides(row)
			label.draw(c, 0, middle+label.height()/2)
			value.draw(c, defaultWidth, middle+value.height()/2)
			top -= l.rowHeight(row)
		}
		top -= below
	}
}

// evenAt gives the value that means "no difference", if the axis has one.
func (l rowsLayout) evenAt(p *plot.Plot) (float64, bool) {
	if l.Axis.Kind == human.Ratio {
		return 1, true
	}
	return 0, p.X.Min < 0
}
