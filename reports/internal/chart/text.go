package chart

import (
	"sync"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/tty"
)

const (
	// defaultWidth is that of a phone, so that text there has its nominal size.
	defaultWidth vg.Length = 360
	lineHeight   vg.Length = 15
	gap          vg.Length = 8
)

// The fonts match those of chart.css.
var (
	regularFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 12}
	boldFont    = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 12, Weight: xfont.WeightBold}
)

func textStyle(f font.Font, color Color, align text.XAlignment) text.Style {
	return text.Style{Color: color, Font: f, XAlign: align, YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
}

type measured struct {
	font font.Font
	text string
}

// widths remembers measurements, since a report repeats a few labels thousands of times.
var widths sync.Map

func textWidth(f font.Font, s string) vg.Length {
	if width, ok := widths.Load(measured{f, s}); ok {
		return width.(vg.Length)
	}
	width := textStyle(f, textColor, text.XLeft).Width(s)
	widths.Store(measured{f, s}, width)
	return width
}

// paragraph is text broken into lines that fit a width.
type paragraph struct {
	style text.Style
	lines []string
}

func newParagraph(s string, style text.Style, width vg.Length) paragraph {
	s = tty.Line(s)
	if s != "" && textWidth(style.Font, s) <= width {
		return paragraph{style, []string{s}}
	}
	return paragraph{style, human.Wrap(s, func(line string) bool { return style.Width(line) <= width })}
}

// newLine is a paragraph of one line, which ends in "…" if the text is longer.
func newLine(s string, style text.Style, width vg.Length) paragraph {
	p := newParagraph(s, style, width)
	if len(p.lines) > 1 {
		const ellipsis = "…"
		p.lines = []string{newParagraph(s, style, width-style.Width(ellipsis)).lines[0] + ellipsis}
	}
	return p
}

func (p paragraph) height() vg.Length { return vg.Length(len(p.lines)) * lineHeight }

// draw writes the lines downwards from top.
func (p paragraph) draw(c draw.Canvas, x, top vg.Length) {
	// gonum centres the ascent and the descent, which sets digits too low.
	const lift = 1.5
	for i, line := range p.lines {
		c.FillText(p.style, vg.Point{X: x, Y: top + lift - (vg.Length(i)+0.5)*lineHeight}, line)
	}
}
