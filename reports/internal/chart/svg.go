package chart

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/schedbench/schedbench/internal/tty"
)

// Drawing is a finished chart.
//
// It is written as SVG here and not by gonum's vgsvg, which repeats a fixed
// colour and font in every element: that rules out a dark mode and makes a
// page several times as large.
type Drawing struct {
	// Aligned is [Rows.Aligned]. The table beside the chart must then have lines of the same height.
	Aligned bool

	width, height vg.Length
	recording     recorder.Canvas
}

func newDrawing(width, height vg.Length) (*Drawing, draw.Canvas) {
	d := &Drawing{width: width, height: height}
	return d, draw.NewCanvas(&d.recording, width, height)
}

// overhang is how far a letter may reach beyond the room that it is given.
const overhang = 2

// Inline returns an svg element for a page that includes [CSS].
func (d *Drawing) Inline(description string) string {
	return fmt.Sprintf(`<svg class="chart" viewBox="%d 0 %s %s" role="img" aria-label="%s">%s</svg>`,
		-overhang, number(d.width+2*overhang), number(d.height), escape(description), d.elements())
}

// Standalone returns an SVG file.
func (d *Drawing) Standalone(description string) string {
	const margin, zoom = 14, 1.25
	width := d.width + 2*margin
	height := d.height + 2*margin
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" width="%s" height="%s" viewBox="%[3]d %[3]d %[4]s %[5]s" role="img">
<title>%[6]s</title>
<style>
%[7]s</style>
<rect class="color-paper" fill="currentColor" x="%[3]d" y="%[3]d" width="%[4]s" height="%[5]s" rx="8"/>
%[8]s
</svg>
`, number(width*zoom), number(height*zoom), -margin, number(width), number(height), escape(description), CSS, d.elements())
}

// elements replays the recording. Charts use no transformation and no image.
func (d *Drawing) elements() string {
	var (
		out          strings.Builder
		color        Color
		width, dash  string
		openPathAttr string
	)
	// Consecutive shapes that look the same share one element.
	setPath := func(attr string) {
		if attr == openPathAttr {
			return
		}
		if openPathAttr != "" {
			out.WriteString(`"/>`)
		}
		openPathAttr = attr
		if attr != "" {
			out.WriteString(`<path ` + attr + ` d="`)
		}
	}
	for _, action := range d.recording.Actions {
		switch a := action.(type) {
		case *recorder.SetColor:
			color, _ = a.Color.(Color)
		case *recorder.SetLineWidth:
			width = number(a.Width)
		case *recorder.SetLineDash:
			dash = dashAttribute(a.Dashes)
		case *recorder.Stroke:
			if width != "0" {
				setPath(`class="` + string(color) + `" stroke-width="` + width + `"` + dash)
				d.writePath(&out, a.Path)
			}
		case *recorder.Fill:
			setPath(`class="` + string(color) + `"`)
			d.writePath(&out, a.Path)
		case *recorder.FillString:
			setPath("")
			class := string(color)
			if a.Font == boldFont {
				class += " bold"
			}
			// textLength holds a label to the room it was given, whatever font the reader has.
			fmt.Fprintf(&out, `<text class="%s" x="%s" y="%s" textLength="%s" lengthAdjust="spacingAndGlyphs">%s</text>`,
				class, number(a.Point.X), number(d.height-a.Point.Y), number(textWidth(a.Font, a.String)), escape(a.String))
		}
	}
	setPath("")
	return out.String()
}

func (d *Drawing) writePath(out *strings.Builder, path vg.Path) {
	for _, part := range path {
		at := number(part.Pos.X) + " " + number(d.height-part.Pos.Y)
		switch part.Type {
		case vg.MoveComp:
			out.WriteString("M" + at)
		case vg.LineComp:
			out.WriteString(" " + at)
		case vg.ArcComp:
			// The only arcs are the circles of glyphs, which start at their right.
			r := number(part.Radius)
			diameter := number(2 * part.Radius)
			out.WriteString("a" + r + " " + r + " 0 1 0-" + diameter + " 0 " + r + " " + r + " 0 1 0 " + diameter + " 0")
		case vg.CloseComp:
			out.WriteString("z")
		}
	}
}

func dashAttribute(dashes []vg.Length) string {
	if len(dashes) == 0 {
		return ""
	}
	lengths := make([]string, len(dashes))
	for i, length := range dashes {
		lengths[i] = number(length)
	}
	return ` stroke-dasharray="` + strings.Join(lengths, " ") + `"`
}

func number(l vg.Length) string {
	return strconv.FormatFloat(math.Round(float64(l)*10)/10, 'f', -1, 64)
}

func escape(text string) string { return html.EscapeString(tty.Line(text)) }
