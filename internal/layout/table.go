package layout

import (
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/stats"
)

// Table is rows of text under headings. The HTML report shows the same tables.
type Table struct {
	Columns []Column
	// Rows may have fewer cells than there are columns.
	Rows [][]Cell
}

// Column is a heading, and the look of the cells under it.
type Column struct {
	Title string
	Look  Look
	// Attached keeps the column beside the one before it, when a terminal has to split the table.
	Attached bool
}

// Look is how a column is set. Its value is a CSS class of the HTML report.
type Look string

// The looks.
const (
	Words  Look = "words"
	Number Look = "number"
	// Code is for names that are shown as they are. In a terminal it belongs last, where a long one moves no figure.
	Code Look = "code"
	// Samples is for single values, which only the HTML report has room for.
	Samples Look = "samples"
)

// Cell is an entry of a table.
type Cell struct {
	Text string
	// Aside follows Text in brackets or in smaller type, and Remark goes below it.
	Aside, Remark string
	Tone          Tone
	// Only the HTML report shows these: Hint under the pointer, and the CSS class Color as a swatch before Text.
	Hint, Color, Link string
}

// Blank is the cell of a figure that there is not.
var Blank = Cell{Text: "–", Tone: Unsure}

// NewTable starts a table of some columns of words and then some of numbers.
func NewTable(words []string, numbers ...string) Table {
	var t Table
	t.AddColumns(Words, words...)
	t.AddColumns(Number, numbers...)
	return t
}

// AddColumns appends columns of one look.
func (t *Table) AddColumns(look Look, titles ...string) {
	for _, title := range titles {
		t.Columns = append(t.Columns, Column{Title: title, Look: look})
	}
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// printed lists the indexes of the columns that text and Markdown show.
func (t Table) printed() (columns []int) {
	for i, column := range t.Columns {
		if column.Look != Samples {
			columns = append(columns, i)
		}
	}
	return columns
}

// cellAt returns an empty cell beyond the end of a row.
func cellAt(row []Cell, column int) Cell {
	if column < len(row) {
		return row[column]
	}
	return Cell{}
}

func isSubheading(row []Cell) bool { return cellAt(row, 0).Tone == Subheading }

// bracketedAside is the cell's aside as it follows the text, or "".
func (c Cell) bracketedAside() string {
	if c.Aside == "" {
		return ""
	}
	return " (" + c.Aside + ")"
}

// Estimate is the cell of a figure, with its interval as the aside.
func Estimate(kind human.Kind, e stats.Estimate) Cell {
	cell := Cell{Text: kind.Center(e)}
	if e.Lo != e.Hi {
		cell.Aside = kind.Interval(e)
	}
	return cell
}

// Difference is [Estimate] for a figure that has a sign.
func Difference(kind human.Kind, e stats.Estimate) Cell {
	cell := Cell{Text: kind.Signed(e.Center)}
	if e.Bounded() && e.Lo != e.Hi {
		cell.Aside = kind.BoundsOfDifference(e)
	}
	return cell
}
