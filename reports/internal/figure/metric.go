package figure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

func metricAxis(metric *summary.Metric) chart.Axis {
	label := metric.Label
	direction := ", lower is better"
	if metric.HigherIsBetter {
		direction = ", higher is better"
		if label != metric.Unit {
			label += " in " + metric.Unit
		}
	}
	axis := chart.Axis{Label: label + direction, Kind: metric.Kind, FromZero: true}
	if metric.AroundZero {
		// What is too small to count is drawn small.
		axis.Covers = []float64{-metric.Floor.Change, metric.Floor.Change}
	}
	return axis
}

func (m Maker) spread(metric *summary.Metric, cell *summary.Cell) chart.Row {
	return m.row(cell.Arm, metric.Kind.Format(cell.Value.Center), chart.Spread{Estimate: cell.Value, Samples: cell.Values})
}

// metricTable starts a table for [metricRow].
func metricTable(name, values string, compared bool) layout.Table {
	t := layout.NewTable([]string{name}, values)
	if compared {
		t.AddColumns(layout.Number, "Overhead")
	}
	t.AddColumns(layout.Samples, "Each round")
	return t
}

func metricRow(name layout.Cell, metric *summary.Metric, cell *summary.Cell, compared bool) []layout.Cell {
	row := []layout.Cell{name, layout.Estimate(metric.Kind, cell.Value)}
	if compared {
		row = append(row, versus(cell))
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
		rows = append(rows, m.spread(metric, cell))
		f.Table.Add(metricRow(m.Arm(cell.Arm), metric, cell, isCompared(metric))...)
	}
	f.Chart = chart.Rows{Axis: metricAxis(metric), Groups: []chart.Group{{Rows: rows}}, Aligned: true}.Draw()
	return f
}

// group shows metrics that belong together, such as the host's and the guest's allocations, on one axis.
func (m Maker) group(metrics []*summary.Metric) Figure {
	first := metrics[0]
	if len(metrics) == 1 {
		return m.metric(first)
	}
	compared := slices.ContainsFunc(metrics, isCompared)
	f := Figure{Title: first.Group, Table: metricTable("Arm", statistic(first), compared)}
	var groups []chart.Group
	var notes []string
	for _, metric := range metrics {
		if note := metric.Help; slices.ContainsFunc(metrics, func(other *summary.Metric) bool { return other.Help != note }) {
			notes = append(notes, metric.Label+": "+note)
		}
		f.Table.Add(layout.Cell{Text: metric.Label, Tone: layout.Subheading})
		for _, cell := range metric.Cells {
			groups = addRow(groups, metric.Label, m.spread(metric, cell))
			f.Table.Add(metricRow(m.Arm(cell.Arm), metric, cell, compared)...)
		}
	}
	f.Note = cmp.Or(strings.Join(notes, " "), first.Help)
	f.Chart = chart.Rows{Axis: chart.Axis{Label: first.Group + ", lower is better", Kind: first.Kind, FromZero: true}, Groups: groups, Aligned: true}.Draw()
	return f
}

// Comparison returns the figures of one comparison: speed, scheduling time, extension points, then the rest.
func (m Maker) Comparison(c *summary.Comparison, details []summary.Detail) []Figure {
	var groups [][]*summary.Metric
	for _, metric := range c.Metrics {
		i := slices.IndexFunc(groups, func(g []*summary.Metric) bool { return metric.Group != "" && g[0].Group == metric.Group })
		switch {
		case metric.Point != "":
		case i >= 0:
			groups[i] = append(groups[i], metric)
		default:
			groups = append(groups, []*summary.Metric{metric})
		}
	}
	var first, last []Figure
	for _, g := range groups {
		if g[0].Speed || slices.Contains(g, c.Metric("", results.UnitP99)) {
			first = append(first, m.group(g))
		} else {
			last = append(last, m.group(g))
		}
	}
	figures := slices.Concat(first, m.scheduling(details), m.progress(details))
	underTest, others := splitBreakdowns(c)
	figures = slices.Concat(figures, m.breakdowns("Where the time goes", c, underTest), m.breakdowns("Where the extender's time goes", c, others))
	return slices.Concat(figures, m.latencies(c), m.distributions(c, underTest, details), last, m.guests(c, details))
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
					group.Rows = append(group.Rows, m.spread(e.metric, cell))
					f.Table.Add(metricRow(layout.Cell{Text: string(cell.Name)}, e.metric, cell, compared)...)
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
		title := strings.TrimSuffix(c.Plugin+", "+c.Workload+", "+cmp.Or(c.Variant, c.CoresLabel()), ", ") + " (" + string(c.Tier) + ")"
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
	f := Figure{Title: like.Label + " by number of nodes: " + title, Table: layout.NewTable([]string{"Nodes", "Arm"}, statistic(like), "Overhead")}
	if !like.HigherIsBetter {
		f.Table.AddColumns(layout.Number, "Per node")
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
			row := []layout.Cell{{Text: human.Int(c.Nodes), Link: "#" + Anchor(c)}, m.Arm(cell.Arm), layout.Estimate(like.Kind, cell.Value), versus(cell)}
			if !like.HigherIsBetter {
				row = append(row, layout.Cell{Text: like.Kind.Format(cell.Value.Center / nodes)})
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
	return chart.Curve{Label: cmp.Or(m.names.Name(arm), "median"), Color: m.palette.Color(arm), Points: points, Marked: true}
}
