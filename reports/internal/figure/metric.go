package figure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

func metricAxis(metric *summary.Metric) chart.Axis {
	label, direction := metric.Label, ", lower is better"
	if metric.HigherIsBetter {
		direction = ", higher is better"
		if label != metric.Unit {
			label += " in " + metric.Unit
		}
	}
	return chart.Axis{Label: label + direction, Kind: metric.Kind, FromZero: true}
}

func (m Maker) spread(label string, metric *summary.Metric, cell *summary.Cell) chart.Row {
	return chart.Row{Label: label, Value: metric.Kind.Format(cell.Value.Center), Color: m.palette.Color(cell.Arm),
		Mark: chart.Spread{Estimate: cell.Value, Samples: cell.Values}}
}

// metricTable starts a table for [metricRow].
func metricTable(name, values string, compared bool) Table {
	t := newTable([]string{name}, values)
	if compared {
		t.Columns = append(t.Columns, Column{"Overhead", Number}, Column{"Finding", Words})
	}
	t.Columns = append(t.Columns, Column{"Each round", Samples})
	return t
}

func metricRow(name Cell, metric *summary.Metric, cell *summary.Cell, compared bool) []Cell {
	row := []Cell{name, estimate(metric.Kind, cell.Value)}
	if compared {
		row = append(row, versus(cell), finding(cell))
	}
	return append(row, samples(metric.Kind, cell.Values))
}

func isCompared(metric *summary.Metric) bool {
	return len(metric.Cells) > 1 && metric.Cells[0].IsReference
}

// metric shows every sample of every arm.
func (m Maker) metric(metric *summary.Metric) Figure {
	var unit string
	if metric.HigherIsBetter {
		unit = " " + metric.Unit
	}
	f := Figure{Title: metric.Label, Note: metric.Help, Table: metricTable("Arm", statistic(metric)+unit, isCompared(metric))}
	var rows []chart.Row
	for _, cell := range metric.Cells {
		rows = append(rows, m.spread(cell.Arm, metric, cell))
		f.Table.Add(metricRow(m.arm(cell.Arm), metric, cell, isCompared(metric))...)
	}
	f.Chart = chart.Rows{Axis: metricAxis(metric), Groups: []chart.Group{{Rows: rows}}}.Draw()
	return f
}

// Comparison returns the figures of one comparison: speed, latency, then memory.
func (m Maker) Comparison(c *summary.Comparison, details []summary.Detail) []Figure {
	var figures []Figure
	for _, metric := range c.Speeds() {
		figures = append(figures, m.metric(metric))
	}
	figures = append(figures, m.progress(details)...)
	breakdowns := c.Breakdowns()
	for _, b := range breakdowns {
		figures = append(figures, m.breakdown(c, b))
	}
	figures = append(figures, m.latencies(c)...)
	figures = append(figures, m.distributions(c, breakdowns, details)...)
	for _, metric := range c.Metrics {
		if metric.Point == "" && !metric.Speed {
			figures = append(figures, m.metric(metric))
		}
	}
	return append(figures, m.guests(details)...)
}

// chartRows is how many benchmarks share a chart.
const chartRows = 30

// Others shows the benchmarks that are not schedbench's, unit by unit.
func (m Maker) Others(s *summary.Summary) []Figure {
	type entry struct {
		id     string
		metric *summary.Metric
	}
	var units []string
	byUnit := map[string][]entry{}
	for _, c := range s.Tier("") {
		for _, metric := range c.Metrics {
			if byUnit[metric.Unit] == nil {
				units = append(units, metric.Unit)
			}
			byUnit[metric.Unit] = append(byUnit[metric.Unit], entry{c.ID, metric})
		}
	}
	var figures []Figure
	for _, unit := range units {
		for entries := range slices.Chunk(byUnit[unit], chartRows) {
			compared := slices.ContainsFunc(entries, func(e entry) bool { return isCompared(e.metric) })
			f := Figure{Title: unit, Table: metricTable("Benchmark", statistic(entries[0].metric), compared)}
			var groups []chart.Group
			for _, e := range entries {
				group := chart.Group{Title: e.id}
				for _, cell := range e.metric.Cells {
					group.Rows = append(group.Rows, m.spread(cell.Arm, e.metric, cell))
					f.Table.Add(metricRow(Cell{Text: string(cell.Name)}, e.metric, cell, compared)...)
				}
				groups = append(groups, group)
			}
			f.Chart = chart.Rows{Axis: metricAxis(entries[0].metric), Groups: groups}.Draw()
			figures = append(figures, f)
		}
	}
	return figures
}

// Scaling shows cost against the number of nodes, wherever a plugin ran on a workload at several sizes.
func (m Maker) Scaling(s *summary.Summary) []Figure {
	var titles []string
	sizes := map[string][]*summary.Comparison{}
	for _, c := range s.Measured() {
		title := strings.TrimSuffix(c.Plugin+", "+c.Workload+", "+c.Variant, ", ") + " (" + string(c.Tier) + ")"
		if sizes[title] == nil {
			titles = append(titles, title)
		}
		sizes[title] = append(sizes[title], c)
	}
	var figures []Figure
	for _, title := range titles {
		comparisons := sizes[title]
		if len(comparisons) < 2 {
			continue
		}
		slices.SortFunc(comparisons, func(a, b *summary.Comparison) int { return cmp.Compare(a.Nodes, b.Nodes) })
		for _, metric := range comparisons[0].Speeds() {
			figures = append(figures, m.scaling(title, metric, comparisons))
		}
	}
	return figures
}

func (m Maker) scaling(title string, like *summary.Metric, comparisons []*summary.Comparison) Figure {
	f := Figure{Title: like.Label + " by number of nodes: " + title, Table: newTable([]string{"Nodes", "Arm"}, statistic(like), "Overhead")}
	if !like.HigherIsBetter {
		f.Table.Columns = append(f.Table.Columns, Column{"Per node", Number})
	}
	lines := chart.Lines{X: chart.Axis{Label: "Nodes", FromZero: true}, Y: metricAxis(like)}
	points := map[string][]chart.Point{}
	for _, c := range comparisons {
		metric := c.Metric("", like.Unit)
		if metric == nil {
			continue
		}
		nodes := float64(c.Nodes)
		lines.X.Ticks = append(lines.X.Ticks, chart.Tick{Value: nodes, Label: human.Int(c.Nodes)})
		for _, cell := range metric.Cells {
			points[cell.Arm] = append(points[cell.Arm], chart.Point{X: nodes, Y: cell.Value})
			row := []Cell{{Text: human.Int(c.Nodes), Link: "#" + Anchor(c)}, m.arm(cell.Arm), estimate(like.Kind, cell.Value), versus(cell)}
			if !like.HigherIsBetter {
				row = append(row, Cell{Text: like.Kind.Format(cell.Value.Center / nodes)})
			}
			f.Table.Add(row...)
		}
	}
	for _, arm := range slices.Sorted(maps.Keys(points)) {
		lines.Curves = append(lines.Curves, m.curve(arm, points[arm]))
	}
	f.Chart = lines.Draw()
	return f
}

func (m Maker) curve(arm string, points []chart.Point) chart.Curve {
	return chart.Curve{Label: cmp.Or(arm, "median"), Color: m.palette.Color(arm), Points: points, Marked: true}
}

// Section lists a tier's comparisons with its brief metrics, and the overhead of each speed.
func (m Maker) Section(s summary.Section) Table {
	t := newTable([]string{"Comparison", "Arm"})
	for _, column := range s.Columns {
		if t.Columns = append(t.Columns, Column{column.Short, Number}); column.Speed {
			t.Columns = append(t.Columns, Column{"overhead", Number})
		}
	}
	for _, c := range s.Comparisons {
		name := Cell{Text: c.Title(), Link: "#" + Anchor(c)}
		for _, arm := range c.Arms {
			row := []Cell{name, m.arm(arm)}
			for _, column := range s.Columns {
				value, overhead := blank, blank
				if cell := c.Metric("", column.Unit).Cell(arm); cell != nil {
					value, overhead = Cell{Text: column.Kind.Format(cell.Value.Center)}, versus(cell)
				}
				if row = append(row, value); column.Speed {
					row = append(row, overhead)
				}
			}
			t.Add(row...)
			name = Cell{}
		}
	}
	return t
}
