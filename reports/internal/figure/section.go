package figure

import (
	"cmp"

	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Tables has one for each tier, and then that of the guests' sizes.
func (m Maker) Tables(s *summary.Summary) (tables []Figure) {
	for _, section := range s.Sections() {
		tables = append(tables, m.section(section))
	}
	return append(tables, m.footprints(s)...)
}

// section lists a tier's comparisons with its brief metrics, and the overhead of each speed.
func (m Maker) section(s summary.Section) Figure {
	t := layout.NewTable([]string{"Arm"})
	for _, column := range s.Columns {
		t.AddColumns(layout.Number, column.Short)
		if column.Speed {
			t.Columns = append(t.Columns, layout.Column{Title: "overhead", Look: layout.Number, Attached: true})
		}
	}
	for _, c := range s.Comparisons {
		t.Add(layout.Cell{Text: c.Title(), Aside: s.Status(c), Link: "#" + Anchor(c), Tone: layout.Subheading})
		for _, arm := range c.Arms {
			t.Add(m.sectionRow(c, arm, s.Columns)...)
		}
	}
	for _, c := range s.Missing {
		t.Add(layout.Cell{Text: c.Title(), Aside: "not measured: " + c.WhyMissing(), Tone: layout.Subheading})
	}
	return Figure{Title: s.Heading(), Table: t}
}

func (m Maker) sectionRow(c *summary.Comparison, arm string, columns []results.Metric) []layout.Cell {
	row := []layout.Cell{m.Arm(arm)}
	if c.IsControl(arm) {
		row[0].Aside = string(summary.NoiseFloor)
	}
	for _, column := range columns {
		value := layout.Cell{Text: cmp.Or(c.Brief(column.Unit, arm), layout.Blank.Text)}
		cell := c.Metric("", column.Unit).Cell(arm)
		switch {
		case !column.Speed:
			row = append(row, value)
		case cell == nil:
			row = append(row, value, layout.Blank)
		case c.Reference == "":
			// With no overhead to have an interval, the value has.
			row = append(row, layout.Estimate(column.Kind, cell.Value), layout.Blank)
		default:
			row = append(row, value, versus(cell))
		}
	}
	return row
}
