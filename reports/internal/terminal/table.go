package terminal

import (
	"cmp"
	"strings"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// armWidth is that of the widest arm name, with its indent, that shares a line with its figures.
const armWidth = 16

// field is a cell of a table. It starts with the gap to the one before.
type field struct {
	text  string
	style style
	// right aligns the field to the right.
	right bool
}

// row is a line of fields, of which the first is the arm. It may have a title above it.
type row struct {
	title  string
	fields []field
}

// table prints a section. If it is too wide, all overheads but the first lose
// their intervals, and then the last columns go into a table of their own.
func (p *printer) table(s summary.Section) {
	for n := len(s.Columns); n > 0; n-- {
		for _, intervals := range []int{n, 1} {
			rows := layOut(s, s.Columns[:n], intervals)
			if widths, total := measure(rows); total <= p.width || n == 1 {
				for _, r := range rows {
					p.row(r, widths)
				}
				p.WriteString("\n")
				s.Columns = s.Columns[n:]
				p.table(s)
				return
			}
		}
	}
}

// layOut gives the overheads in the first intervals columns their intervals.
func layOut(s summary.Section, columns []results.Metric, intervals int) []row {
	head := row{fields: []field{{text: "  arm", style: dim}}}
	for i, m := range columns {
		if head.fields = append(head.fields, field{"  " + m.Short, dim, true}); m.Speed && i < intervals {
			head.fields = append(head.fields, field{text: "  overhead", style: dim})
		} else if m.Speed {
			head.fields = append(head.fields, field{})
		}
	}
	rows := []row{head}
	for _, c := range s.Comparisons {
		title := c.Title() + ": " + s.Status(c)
		for _, arm := range c.Arms {
			r := row{title, []field{{text: "  " + human.Line(arm)}}}
			for i, m := range columns {
				if r.fields = append(r.fields, field{"  " + cmp.Or(c.Brief(m.Unit, arm), "-"), plain, true}); m.Speed {
					r.fields = append(r.fields, overhead(c.Metric("", m.Unit).Cell(arm), i < intervals))
				}
			}
			rows, title = append(rows, r), ""
		}
	}
	return rows
}

// overhead compares a cell, which may be nil, with its reference. With none, it gives the cell's own interval.
func overhead(cell *summary.Cell, interval bool) field {
	switch {
	case cell == nil || !interval && cell.Overhead == nil:
		return field{}
	case cell.IsReference:
		return field{text: "  reference", style: dim}
	case !cell.Compared() && cell.Value.Bounded():
		return field{text: "  (" + human.KindOf(cell.Unit).Interval(cell.Value) + ")"}
	}
	mark, text := "  ", cell.Versus()
	if cell.Unclear() {
		mark = " ~"
	}
	if !interval {
		text = human.Ratio.Center(*cell.Overhead)
	}
	looks := map[summary.Finding]style{summary.Worse: yellow, summary.Better: green, summary.NoiseFloor: dim}
	return field{text: mark + text, style: looks[cell.Finding()]}
}

func measure(rows []row) (widths []int, total int) {
	widths = make([]int, len(rows[0].fields))
	for _, r := range rows {
		for i, f := range r.fields {
			if n := width(f.text); n > widths[i] && (i > 0 || n <= armWidth) {
				total, widths[i] = total+n-widths[i], n
			}
		}
	}
	return widths, total
}

func (p *printer) row(r row, widths []int) {
	if r.title != "" {
		p.paragraph(r.title, "", "    ", plain)
	}
	var line string
	for i, f := range r.fields {
		if width(f.text) > widths[i] {
			p.WriteString(f.text + "\n")
			f.text = ""
		}
		text, padding := p.paint(f.text, f.style), strings.Repeat(" ", widths[i]-width(f.text))
		if f.right {
			text, padding = padding, text
		}
		line += text + padding
	}
	p.WriteString(strings.TrimRight(line, " ") + "\n")
}
