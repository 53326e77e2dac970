package chart

import (
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/tty"
)

// Panels draws the bars of a report's answer, with each one's figure before it.
type Panels struct {
	layout.Bars
	// Caption goes below them.
	Caption string
	// Wide suits a desktop or a README. Otherwise the chart is as wide as a phone.
	Wide bool
}

const (
	wideWidth vg.Length = 600
	// mostPanels stand side by side. Any others go below them.
	mostPanels = 3
	// A row of bars has one of these heights, unless its label takes more.
	narrowRow, wideRow vg.Length = 19, 30
)

// band is the panels that stand side by side, with everything measured.
type band struct {
	layout.Bars
	// The width is that of the labels, and of each panel. A panel starts with the figures.
	width, labels, panel, figures vg.Length
	rowHeight                     vg.Length
}

// Draw lays the chart out. It is as tall as its rows need.
func (p Panels) Draw() *Drawing {
	width := defaultWidth
	rowHeight := narrowRow
	if p.Wide {
		width = wideWidth
		rowHeight = wideRow
	}
	caption := newParagraph(p.Caption, textStyle(regularFont, mutedColor, text.XLeft), width)
	height := caption.height()
	var bands []band
	for _, bars := range p.Split(mostPanels) {
		b := newBand(bars, width, rowHeight)
		bands = append(bands, b)
		height += b.height()
	}
	d, c := newDrawing(width, height)
	top := height
	for _, b := range bands {
		b.draw(c, top)
		top -= b.height()
	}
	caption.draw(c, 0, top)
	return d
}

func newBand(bars layout.Bars, width, rowHeight vg.Length) band {
	b := band{Bars: bars, width: width, rowHeight: rowHeight}
	for _, g := range bars.Groups {
		for _, row := range g.Rows {
			b.labels = max(b.labels, min(labelWidth(tty.Line(row.Label))+1, width/4))
			for _, bar := range row.Bars {
				if bar != nil {
					b.figures = max(b.figures, labelWidth(bar.Text)+1)
				}
			}
		}
	}
	b.panel = (width - b.labels) / vg.Length(len(bars.Panels))
	b.figures = min(b.figures, b.panel/2)
	return b
}

// left is where a panel starts.
func (b band) left(panel int) vg.Length { return b.labels + vg.Length(panel)*b.panel + gap }

// scale returns a panel's scale, and where a value lies on it.
func (b band) scale(panel int) (s scale, x func(float64) vg.Length, length vg.Length) {
	p := b.Panels[panel]
	s = scale{Axis: Axis{Kind: human.Ratio}, min: p.Least, max: p.Most}
	start := b.left(panel) + b.figures + gap/2
	length = b.left(panel+1) - gap - 1 - start
	return s, func(v float64) vg.Length { return start + length*vg.Length(s.norm(v)) }, length
}

func (b band) heading(g layout.BarGroup) paragraph {
	return newParagraph(g.Title, textStyle(boldFont, textColor, text.XLeft), b.width)
}

func (b band) label(row layout.BarRow) paragraph {
	return newParagraph(row.Label, textStyle(regularFont, textColor, text.XLeft), b.labels)
}

func (b band) rowsHeight(rows ...layout.BarRow) (height vg.Length) {
	for _, row := range rows {
		height += max(b.rowHeight, b.label(row).height())
	}
	return height
}

// height includes a line for the panels' titles, and one for their ticks.
func (b band) height() vg.Length {
	height := 2*lineHeight + gap
	for _, g := range b.Groups {
		height += gap/2 + b.heading(g).height() + b.rowsHeight(g.Rows...)
	}
	return height
}

func (b band) draw(c draw.Canvas, top vg.Length) {
	for i, p := range b.Panels {
		newLine(p.Title, textStyle(boldFont, mutedColor, text.XLeft), b.panel-gap).draw(c, b.left(i), top)
		c.StrokeLine2(draw.LineStyle{Color: mutedColor, Width: 0.7}, b.left(i), top-lineHeight-1, b.left(i+1)-gap, top-lineHeight-1)
	}
	top -= lineHeight
	for _, g := range b.Groups {
		b.heading(g).draw(c, 0, top-gap/2)
		top -= gap/2 + b.heading(g).height()
		b.drawGrid(c, top, top-b.rowsHeight(g.Rows...))
		for _, row := range g.Rows {
			b.drawRow(c, row, top-b.rowsHeight(row)/2)
			top -= b.rowsHeight(row)
		}
	}
	for i := range b.Panels {
		_, x, _ := b.scale(i)
		for _, t := range b.ticks(i) {
			newLine(t.Label, textStyle(regularFont, mutedColor, text.XCenter), b.panel).draw(c, x(t.Value), top-2)
		}
	}
}

// ticks are 1×, and those of a panel's round values whose labels keep clear of that one and of the panel's end.
func (b band) ticks(panel int) []Tick {
	s, x, length := b.scale(panel)
	even := Tick{Value: 1, Label: human.Ratio.Tick(1)}
	ticks := []Tick{even}
	for _, t := range s.ticks(length, labelWidth) {
		half := labelWidth(t.Label) / 2
		if x(t.Value)-half > x(1)+labelWidth(even.Label)/2+gap/2 && x(t.Value)+half < b.left(panel+1)-gap {
			ticks = append(ticks, t)
		}
	}
	return ticks
}

func (b band) drawGrid(c draw.Canvas, top, bottom vg.Length) {
	for i := range b.Panels {
		_, x, _ := b.scale(i)
		for _, t := range b.ticks(i) {
			color := gridColor
			if t.Value == 1 {
				color = mutedColor
			}
			c.StrokeLine2(draw.LineStyle{Color: color, Width: 1}, x(t.Value), top, x(t.Value), bottom)
		}
	}
}

func (b band) drawRow(c draw.Canvas, row layout.BarRow, middle vg.Length) {
	label := b.label(row)
	label.draw(c, 0, middle+label.height()/2)
	for i, bar := range row.Bars {
		if bar == nil {
			continue
		}
		color := textColor
		if bar.Unsure {
			color = mutedColor
		}
		newLine(bar.Text, textStyle(regularFont, color, text.XRight), b.figures).draw(c, b.left(i)+b.figures, middle+lineHeight/2)
		_, x, _ := b.scale(i)
		Bar{From: 1, To: bar.Estimate, Hollow: bar.Unsure}.draw(rowArea{c, x, middle, Color(row.Color)})
	}
}
