// Package terminal prints a summary as a table of at most 100 columns.
// Package reports calls it for WriteTable and for the text format.
package terminal

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

const (
	lineWidth = 100
	// armWidth is that of the widest arm name that shares a line with its figures.
	armWidth = 14
)

// style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

type field struct {
	text  string
	style style
}

// row is a line of fields under a title, which may be empty.
type row struct {
	title  string
	fields []field
}

type printer struct {
	strings.Builder
	color bool
}

// Write prints s, with ANSI colours if color is set.
func Write(w io.Writer, s *summary.Summary, color bool) error {
	p := &printer{color: color}
	for _, section := range s.Sections() {
		p.paragraph(section.Heading(), "", bold)
		p.table(section.Comparisons, section.Columns)
	}
	if p.Len() > 0 {
		p.paragraph(summary.Legend+" ~: the data cannot tell the two apart.", "", dim)
	}
	for i, notice := range s.Notices {
		if i == 0 && p.Len() > 0 {
			p.WriteString("\n")
		}
		look := yellow
		if notice.Severe {
			look = red
		}
		p.paragraph(notice.Title+": "+notice.Text, "  ", look)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// table prints the columns side by side or, if they are too wide, in two parts.
func (p *printer) table(comparisons []*summary.Comparison, columns []*summary.Metric) {
	rows := layOut(comparisons, columns)
	widths := make([]int, len(rows[0].fields))
	for _, r := range rows {
		for i, f := range r.fields {
			if n := width(f.text); i > 0 || n <= armWidth {
				widths[i] = max(widths[i], n)
			}
		}
	}
	total := 0
	for i, n := range widths {
		total += n + len(gapBefore(i))
	}
	if total > lineWidth && len(columns) > 1 {
		p.table(comparisons, columns[:len(columns)-1])
		p.table(comparisons, columns[len(columns)-1:])
		return
	}
	for _, r := range rows {
		p.paragraph(r.title, "", plain)
		p.line(r.fields, widths)
	}
	p.WriteString("\n")
}

// gapBefore keeps a cost closer to its overhead than to the column before.
func gapBefore(field int) string {
	if field > 0 && field%2 == 0 {
		return " "
	}
	return "  "
}

func layOut(comparisons []*summary.Comparison, columns []*summary.Metric) []row {
	head := row{fields: []field{{"arm", dim}}}
	for _, col := range columns {
		head.fields = append(head.fields, field{col.Short, dim}, field{" overhead", dim})
	}
	rows := []row{head}
	for _, c := range comparisons {
		title := c.Title() + ": " + human.Plural(c.Rounds(), "round")
		if c.Noisy() {
			title += ", noisy"
		}
		for _, arm := range c.Arms {
			r := row{title, []field{{human.Line(arm), plain}}}
			for _, col := range columns {
				r.fields = append(r.fields, figures(c.Metric("", col.Unit), arm)...)
			}
			rows, title = append(rows, r), ""
		}
	}
	return rows
}

// figures gives an arm's cost and overhead.
func figures(m *summary.Metric, arm string) []field {
	cell := m.Cell(arm)
	if cell == nil {
		return []field{{"-", dim}, {}}
	}
	versus := field{" " + cell.Versus(), plain}
	switch finding := cell.Finding(); {
	case cell.IsReference:
		versus = field{" reference", dim}
	case finding == "":
		return []field{{m.Kind.Estimate(cell.Value), plain}, {" -", dim}}
	case finding == summary.Worse:
		versus.style = yellow
	case finding == summary.Better:
		versus.style = green
	case finding == summary.Indistinguishable && cell.Overhead != nil:
		versus.text = "~" + cell.Versus()
	}
	return []field{{m.Kind.Format(cell.Value.Center), plain}, versus}
}

func (p *printer) line(fields []field, widths []int) {
	var line string
	for i, f := range fields {
		if i == 0 && width(f.text) > armWidth {
			p.paragraph("  "+f.text, "  ", f.style)
			f.text = ""
		}
		text, padding := p.paint(f.text, f.style), strings.Repeat(" ", widths[i]-width(f.text))
		if i%2 == 1 {
			text, padding = padding, text
		}
		line += gapBefore(i) + text + padding
	}
	p.WriteString(strings.TrimRight(line, " ") + "\n")
}

// paragraph wraps text at spaces only, so that a path in it can be copied.
func (p *printer) paragraph(text, hang string, look style) {
	var line string
	if strings.HasPrefix(text, hang) {
		line = hang
	}
	for i, word := range strings.Fields(human.Line(text)) {
		switch {
		case i == 0:
			line += word
		case width(line)+1+width(word) > lineWidth:
			p.WriteString(p.paint(line, look) + "\n")
			line = hang + word
		default:
			line += " " + word
		}
	}
	if line != "" {
		p.WriteString(p.paint(line, look) + "\n")
	}
}

func (p *printer) paint(text string, look style) string {
	if !p.color || look == plain || text == "" {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

func width(text string) int { return utf8.RuneCountInString(text) }
