// Package figure pairs each of the report's charts with the table of its
// numbers. It decides what is shown; package chart draws, and packages page and digest lay out.
package figure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Figure is a table and, if it has one, the chart of it.
type Figure struct {
	Title string
	// Finding is what the figure shows, and Note how to read it.
	Finding, Note string
	Chart         *chart.Drawing
	Table         layout.Table
}

// Maker makes the figures of one report, with one name and one colour for each arm.
type Maker struct {
	palette chart.Palette
	names   summary.Arms
}

// NewMaker returns the maker of a report's figures.
func NewMaker(r *summary.Report) Maker {
	var arms []string
	for _, s := range r.All() {
		for _, arm := range s.Arms {
			arms = append(arms, arm.ID)
		}
		for _, p := range s.Placements() {
			for _, arm := range p.Arms {
				arms = append(arms, arm.Arm)
			}
		}
	}
	return Maker{chart.NewPalette(arms), r.Head().Arms}
}

// Arm is the cell that names an arm.
func (m Maker) Arm(id string) layout.Cell {
	return layout.Cell{Text: m.names.Name(id), Color: string(m.palette.Color(id))}
}

// row is an arm's row of a chart.
func (m Maker) row(arm, value string, mark chart.Mark) chart.Row {
	return chart.Row{Label: m.names.Name(arm), Value: value, Color: m.palette.Color(arm), Mark: mark}
}

// statistic heads a column of a metric's values.
func statistic(metric *summary.Metric) string {
	if metric.Exact {
		return "Count"
	}
	return strings.ToUpper(metric.Statistic()[:1]) + metric.Statistic()[1:]
}

// contrast gives a compared cell in the one form that it has: its overhead, or else its difference.
func contrast(c *summary.Cell) layout.Cell {
	if c.HasRatio() {
		return layout.Estimate(human.Ratio, *c.Overhead)
	}
	return layout.Difference(c.Metric.Kind, c.Difference)
}

// versus gives a cell's overhead or its difference, with its interval. Outside the answer, no such figure is marked as sure or unsure.
func versus(c *summary.Cell) layout.Cell {
	switch {
	case c.IsReference:
		return layout.Cell{Text: "reference", Tone: layout.Unsure}
	case c.Point == point.Attempt.String():
		return layout.Cell{Text: "mostly the wait to bind", Tone: layout.Unsure}
	case c.MovedTo != "":
		return layout.Cell{Text: "work moved to " + c.MovedTo, Tone: layout.Unsure}
	case !c.Compared():
		return layout.Blank
	}
	cell := contrast(c)
	if c.GuestShare != "" {
		cell.Remark = hostOnly(c)
	} else if c.DoesLessWork && c.Metric.Speed && c.Finding() == summary.Better {
		cell.Remark = "does less work"
	}
	return cell
}

// Gist gives each arm's main overhead, for the heading of a comparison.
func (m Maker) Gist(c *summary.Comparison) (parts []string) {
	for _, cell := range withRatio(c.Main()) {
		part := m.names.Name(cell.Arm) + " " + human.Ratio.Estimate(*cell.Overhead)
		parts = append(parts, strings.TrimSuffix(part+", "+versus(cell).Remark, ", "))
	}
	return parts
}

// hostOnly goes beside a comparison that leaves the guest's allocations out.
func hostOnly(c *summary.Cell) string { return "host only, guest: " + c.GuestShare }

// sampleLimit is how many samples a cell of a table spells out.
const sampleLimit = 12

func samples(kind human.Kind, values []float64) layout.Cell {
	cell := layout.Cell{Text: kind.List(values[:min(len(values), sampleLimit)])}
	if more := len(values) - sampleLimit; more > 0 {
		cell.Aside = "and " + human.Int(more) + " more in the CSV"
	}
	return cell
}

// Anchor is the id of a comparison's part of the page.
func Anchor(c *summary.Comparison) string {
	var id strings.Builder
	for _, b := range []byte(c.ID) {
		switch {
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9':
			id.WriteByte(b)
		case b == '/':
			id.WriteByte('.')
		case b == '=':
			id.WriteByte('-')
		default:
			fmt.Fprintf(&id, "_%02x", b)
		}
	}
	return id.String()
}

// addRow adds a row to the group of that title, which it starts if there is none.
func addRow(groups []chart.Group, title string, row chart.Row) []chart.Group {
	i := slices.IndexFunc(groups, func(g chart.Group) bool { return g.Title == title })
	if i < 0 {
		i = len(groups)
		groups = append(groups, chart.Group{Title: title})
	}
	groups[i].Rows = append(groups[i].Rows, row)
	return groups
}

// sole returns the name that all of names are, or else otherwise.
func sole(names []string, otherwise string) string {
	if len(names) > 0 && slices.Min(names) == slices.Max(names) {
		return names[0]
	}
	return otherwise
}
