package figure

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Overheads shows the rounds of every overhead, with a figure for each tier and speed.
func (m Maker) Overheads(s *summary.Summary) []Figure {
	var figures []Figure
	for _, section := range s.Sections() {
		for _, metric := range section.Tier.Metrics() {
			if metric.Speed {
				figures = append(figures, m.overheads(section.Comparisons, metric.Unit)...)
			}
		}
	}
	return figures
}

// overheads returns one figure, or none if no comparison has an overhead in the unit.
func (m Maker) overheads(comparisons []*summary.Comparison, unit string) []Figure {
	f := Figure{Table: layout.NewTable([]string{"Arm"}, "Overhead", "Mean", "Reference")}
	var groups []chart.Group
	var references []string
	for _, c := range comparisons {
		metric := c.Metric("", unit)
		cells := withRatio(metric)
		if len(cells) == 0 {
			continue
		}
		f.Title = cmp.Or(f.Title, metric.Label+", "+string(c.Tier)+" tier")
		f.Note = metric.Help
		f.Table.Add(layout.Cell{Text: c.Title(), Link: "#" + Anchor(c), Tone: layout.Subheading})
		group := chart.Group{Title: c.Title()}
		for _, cell := range cells {
			f.Table.Add(m.Arm(cell.Arm), versus(cell), layout.Cell{Text: cell.ValueText()}, layout.Cell{Text: metric.Cell(c.Reference).ValueText()})
			group.Rows = append(group.Rows, m.row(cell.Arm, cell.RatioText(), chart.Spread{Estimate: *cell.Overhead, Samples: cell.Ratios}))
		}
		groups = append(groups, group)
		references = append(references, c.Reference)
	}
	if len(groups) == 0 {
		return nil
	}
	axis := chart.Axis{Label: "Cost ÷ that of " + sole(references, "the reference") + ", lower is better", Kind: human.Ratio}
	f.Chart = chart.Rows{Axis: axis, Groups: groups, Aligned: true}.Draw()
	return []Figure{f}
}

// withRatio lists the cells that have an overhead. The metric may be nil.
func withRatio(metric *summary.Metric) []*summary.Cell {
	if metric == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(metric.Cells), func(cell *summary.Cell) bool { return !cell.HasRatio() })
}
