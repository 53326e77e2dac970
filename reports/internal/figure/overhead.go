package figure

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// overheads collects rows of overheads into a chart and its table.
type overheads struct {
	Maker
	groups           []chart.Group
	table            layout.Table
	arms, references []string
	// wide puts the interval beside each row, for a chart that stands alone.
	wide bool
}

func (m Maker) newOverheads(what string) *overheads {
	o := &overheads{Maker: m, table: layout.NewTable([]string{what, "Arm"}, "Overhead")}
	o.table.AddColumns(layout.Words, "Finding")
	o.table.AddColumns(layout.Number, "Mean")
	o.table.AddColumns(layout.Number, "Reference")
	return o
}

// add shows an arm's overhead, if it has one.
func (o *overheads) add(group, label string, name layout.Cell, c *summary.Comparison, metric *summary.Metric, arm string) {
	cell := metric.Cell(arm)
	if cell == nil || cell.Overhead == nil {
		return
	}
	value := human.Ratio.Center(*cell.Overhead)
	if o.wide {
		value = human.Ratio.Estimate(*cell.Overhead)
	}
	o.groups = addRow(o.groups, group, chart.Row{Label: label, Value: value, Color: o.palette.Color(arm),
		Mark: chart.Spread{Estimate: *cell.Overhead, Samples: cell.Ratios}})
	if !cell.IsControl {
		o.arms = append(o.arms, arm)
		o.references = append(o.references, summary.ReferenceName(c.Reference))
	}
	cost := func(cell *summary.Cell) layout.Cell {
		if metric.HigherIsBetter {
			return layout.Cell{Text: metric.Kind.Format(cell.Value.Center) + " " + metric.Unit}
		}
		return layout.Cell{Text: metric.Kind.Format(cell.Value.Center)}
	}
	o.table.Add(name, o.arm(arm), versus(cell), finding(cell), cost(cell), cost(metric.Cell(c.Reference)))
}

func addRow(groups []chart.Group, title string, row chart.Row) []chart.Group {
	i := slices.IndexFunc(groups, func(g chart.Group) bool { return g.Title == title })
	if i < 0 {
		i = len(groups)
		groups = append(groups, chart.Group{Title: title})
	}
	groups[i].Rows = append(groups[i].Rows, row)
	return groups
}

// figures returns one figure, or none if there is no row.
func (o *overheads) figures(title, note string) []Figure {
	if len(o.groups) == 0 {
		return nil
	}
	label := "Cost of " + sole(o.arms, "the arm") + " ÷ that of " + sole(o.references, "the reference") + ", lower is better"
	rows := chart.Rows{Axis: chart.Axis{Label: label, Kind: human.Ratio}, Groups: o.groups}
	if o.wide {
		rows.Axis.Label += ". Line: ratio of the means. Band: 95% interval. Dots: rounds."
		rows.Width = posterWidth
	}
	return []Figure{{Title: title, Note: note, Chart: rows.Draw(), Table: o.table}}
}

// sole returns the name that all of names are, or else otherwise.
func sole(names []string, otherwise string) string {
	if len(names) > 0 && slices.Min(names) == slices.Max(names) {
		return names[0]
	}
	return otherwise
}

// Overview shows every overhead, with a figure for each tier and speed.
func (m Maker) Overview(s *summary.Summary) []Figure {
	var figures []Figure
	for _, section := range s.Sections() {
		for _, metric := range section.Tier.Metrics() {
			if metric.Speed {
				figures = append(figures, m.overview(section.Comparisons, metric.Unit)...)
			}
		}
	}
	return figures
}

func (m Maker) overview(comparisons []*summary.Comparison, unit string) []Figure {
	type entry struct {
		c   *summary.Comparison
		arm string
	}
	var entries []entry
	var plugins, arms, workloads []string
	for _, c := range comparisons {
		plugins = append(plugins, c.Plugin)
		arms = append(arms, c.Arms...)
		workloads = append(workloads, c.Workload)
		for _, arm := range c.Arms {
			if c.Metric("", unit) != nil {
				entries = append(entries, entry{c, arm})
			}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	// Names keep the order of the plan, and sizes ascend.
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(slices.Index(arms, a.arm)-slices.Index(arms, b.arm), slices.Index(plugins, a.c.Plugin)-slices.Index(plugins, b.c.Plugin),
			slices.Index(workloads, a.c.Workload)-slices.Index(workloads, b.c.Workload), a.c.Nodes-b.c.Nodes)
	})
	o := m.newOverheads("Comparison")
	for _, e := range entries {
		group := e.c.Plugin + ": " + e.arm
		if e.c.IsControl(e.arm) {
			group = e.c.Plugin + ": " + string(summary.NoiseFloor)
		}
		o.add(group, e.c.Setting(), layout.Cell{Text: e.c.Title(), Link: "#" + Anchor(e.c)}, e.c, e.c.Metric("", unit), e.arm)
	}
	first := entries[0].c
	return o.figures(first.Metric("", unit).Label+", "+string(first.Tier)+" tier", first.Metric("", unit).Help)
}
