package layout

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/tty"
)

// gap is the space between two columns, and tightGap that in a table that is short of room.
const gap, tightGap = "  ", " "

// mostForFirstColumn is the width of the widest first cell that shares a line with its figures, in a table that is short of room.
const mostForFirstColumn = 16

// textTable is some of a table's columns, measured for a terminal.
type textTable struct {
	Table
	columns []textColumn
	// gap is the space between two columns.
	gap string
}

// textColumn has room for the cells' text, and after that for their asides. With no room for those, they are left out.
type textColumn struct {
	index                 int
	textWidth, asideWidth int
}

// text prints the table. If it is too wide, its columns move closer. Then figures lose their asides, from the
// last column up to the first that has any. Then long names get lines of their own, and then the last columns go into a table of their own.
func (t Table) text(out *terminal) {
	if len(t.Rows) == 0 {
		return
	}
	for rest := t.printed(); ; {
		part := t.fit(rest, out.width)
		part.print(out)
		out.separate = true
		if len(part.columns) == len(rest) {
			return
		}
		rest = slices.Delete(rest, 1, len(part.columns))
	}
}

// fit takes as many of the columns as there is room for. It takes at least the first and one more, with any that are attached.
func (t Table) fit(columns []int, room int) textTable {
	best := t.measure(columns)
	if t.Columns[columns[len(columns)-1]].Look == Code {
		return best // The names run on beyond the edge, and the figures stay whole.
	}
	for n := len(columns); n > 1; n-- {
		if n < len(columns) && t.Columns[columns[n]].Attached {
			continue
		}
		best = t.measure(columns[:n])
		if best.width() > room {
			best.gap = tightGap
		}
		best.dropLaterAsides(room)
		if best.width() > room {
			best.narrowFirstColumn()
		}
		if best.width() <= room {
			break
		}
	}
	return best
}

func (t Table) measure(columns []int) textTable {
	measured := textTable{Table: t, gap: gap}
	for _, index := range columns {
		c := textColumn{index: index}
		for _, row := range t.Rows {
			if !isSubheading(row) {
				text, aside := t.texts(row, index)
				c.textWidth = max(c.textWidth, width(text))
				c.asideWidth = max(c.asideWidth, width(aside))
			}
		}
		measured.columns = append(measured.columns, t.withTitle(c))
	}
	return measured
}

// withTitle widens a column until its title fits, which may reach over the asides.
func (t Table) withTitle(c textColumn) textColumn {
	c.textWidth = max(c.textWidth, width(t.Columns[c.index].Title)-c.asideWidth)
	return c
}

// texts returns what is printed of a cell. Only figures have their asides lined up.
func (t Table) texts(row []Cell, column int) (text, aside string) {
	cell := cellAt(row, column)
	if t.Columns[column].Look == Number {
		return tty.Line(cell.Text), tty.Line(cell.bracketedAside())
	}
	return tty.Line(cell.Text + cell.bracketedAside()), ""
}

func (t textTable) narrowFirstColumn() {
	first := &t.columns[0]
	first.textWidth = width(t.Columns[first.index].Title)
	for _, row := range t.Rows {
		text, _ := t.texts(row, first.index)
		if !isSubheading(row) && width(text) <= mostForFirstColumn {
			first.textWidth = max(first.textWidth, width(text))
		}
	}
}

func (t textTable) dropLaterAsides(room int) {
	first := slices.IndexFunc(t.columns, func(c textColumn) bool { return c.asideWidth > 0 })
	for i := len(t.columns) - 1; i > first && t.width() > room; i-- {
		t.columns[i].asideWidth = 0
		t.columns[i] = t.withTitle(t.columns[i])
	}
}

// indent sets the rows off from their subheadings, if there are any.
func (t textTable) indent() string {
	if slices.ContainsFunc(t.Rows, isSubheading) {
		return t.gap
	}
	return ""
}

func (t textTable) width() int {
	total := len(t.indent()) + len(t.gap)*(len(t.columns)-1)
	for _, c := range t.columns {
		total += c.textWidth + c.asideWidth
	}
	return total
}

func (t textTable) print(out *terminal) {
	t.printTitles(out)
	for i, row := range t.Rows {
		if isSubheading(row) {
			out.wrap(strings.TrimSuffix(row[0].Text+": "+row[0].Aside, ": "), "", "    ", "")
			continue
		}
		t.printRow(out, row)
		for _, c := range t.columns {
			// A remark that the next row shares is given once, after the last such row.
			remark := cellAt(row, c.index).Remark
			if remark != "" && (i+1 == len(t.Rows) || cellAt(t.Rows[i+1], c.index).Remark != remark) {
				out.line(t.indent() + "  ^ " + tty.Line(remark))
			}
		}
	}
}

func (t textTable) printTitles(out *terminal) {
	var fields []string
	for _, c := range t.columns {
		column := t.Columns[c.index]
		title := tty.Line(column.Title)
		var before string
		if column.Look == Number {
			before = padding(title, c.textWidth)
		}
		fields = append(fields, before+out.paint(title, Unsure)+padding(before+title, c.textWidth+c.asideWidth))
	}
	out.line(t.indent() + strings.Join(fields, t.gap))
}

func (t textTable) printRow(out *terminal, row []Cell) {
	var fields []string
	for _, c := range t.columns {
		text, aside := t.texts(row, c.index)
		if width(text) > c.textWidth {
			out.line(t.indent() + text)
			text = ""
		}
		if c.asideWidth == 0 {
			aside = ""
		}
		painted := out.paint(text, cellAt(row, c.index).Tone)
		if t.Columns[c.index].Look == Number {
			fields = append(fields, padding(text, c.textWidth)+painted+aside+padding(aside, c.asideWidth))
		} else {
			fields = append(fields, painted+padding(text, c.textWidth))
		}
	}
	out.line(t.indent() + strings.Join(fields, t.gap))
}
