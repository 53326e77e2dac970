package figure

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

const ns = human.Nanoseconds

// breakdown shows which extension point pays for an arm's overhead.
func (m Maker) breakdown(c *summary.Comparison, b summary.Breakdown) Figure {
	f := Figure{Title: "Which extension point pays: " + b.Arm, Finding: b.Sentence(), Table: layout.NewTable([]string{"Point"}, b.Arm),
		Note: "Mean time per pod. An arm that does not run at a point counts as 0 there." + unsummed(c)}
	axis := chart.Axis{Label: "Time per pod", Kind: ns, Linear: true}
	format := ns.Format
	if b.Reference != "" {
		f.Title += " minus " + b.Reference
		f.Table.AddColumns(layout.Number, b.Reference, "Difference")
		axis.Label = "Time per pod added to that of " + summary.ReferenceName(b.Reference)
		format = ns.Signed
	}
	row := func(s summary.Share, tone layout.Tone) chart.Row {
		cells := []layout.Cell{{Text: s.Point, Tone: tone}, layout.Estimate(ns, s.Arm)}
		if b.Reference != "" {
			cells = []layout.Cell{cells[0], {Text: ns.Format(s.Arm.Center)}, {Text: ns.Format(s.Reference.Center)}, layout.Difference(ns, s.Added)}
		}
		cells[len(cells)-1].Tone = tone
		f.Table.Add(cells...)
		return chart.Row{Label: s.Point, Value: format(s.Added.Center), Color: m.palette.Color(b.Arm), Mark: chart.Bar(s.Added)}
	}
	var rows []chart.Row
	for _, s := range b.Shares {
		rows = append(rows, row(s, ""))
	}
	f.Chart = chart.Rows{Axis: axis, Groups: []chart.Group{{Rows: rows}, {Rows: []chart.Row{row(b.Sum, layout.Strong)}}}}.Draw()
	return f
}

// unsummed is a sentence on the points that a breakdown leaves out, or "" if there are none.
func unsummed(c *summary.Comparison) string {
	tier := c.Tier.Info()
	points := slices.DeleteFunc(c.Points(), func(p string) bool { return !slices.Contains(tier.Unsummed, p) })
	if len(points) == 0 {
		return ""
	}
	return " Not in the sum: " + strings.Join(points, ", ") + " (" + tier.WhyUnsummed + ")."
}

// latencies shows the mean and the percentiles of every extension point.
func (m Maker) latencies(c *summary.Comparison) []Figure {
	f := Figure{Title: "Latency by extension point", Table: layout.NewTable([]string{"Point", "Arm"}, "Mean", "p50", "p90", "p99", "Overhead of the mean"),
		Note: "One run of a point, for one pod against the nodes. The box spans p50 to p90, the whisker ends at p99, and the dot is the mean. A percentile is the median of the rounds'. " +
			"Arms may do the same work at different points, so judge them by the sum above. The sign ~ marks what could be chance." + unsummed(c)}
	var groups []chart.Group
	for _, name := range c.Points() {
		if name == point.Attempt.String() && c.Metric("", results.UnitP99) != nil {
			continue // Scheduling time takes its place.
		}
		group := chart.Group{Title: name}
		for i, mean := range c.Metric(name, results.UnitTime).Cells {
			row := []layout.Cell{{Text: name}, m.arm(mean.Arm), {Text: ns.Format(mean.Value.Center)}}
			if i > 0 {
				row[0].Tone = layout.Repeated
			}
			var tail []float64
			for _, unit := range []string{results.UnitP50, results.UnitP90, results.UnitP99} {
				if cell := c.Metric(name, unit).Cell(mean.Arm); cell != nil {
					tail = append(tail, cell.Value.Center)
					row = append(row, layout.Cell{Text: ns.Format(cell.Value.Center)})
				} else {
					row = append(row, layout.Blank)
				}
			}
			f.Table.Add(append(row, markedVersus(mean))...)
			var mark chart.Mark = chart.Spread{Estimate: mean.Value}
			if len(tail) == 3 {
				mark = chart.Tail{Mean: mean.Value.Center, P50: tail[0], P90: tail[1], P99: tail[2]}
			}
			group.Rows = append(group.Rows, chart.Row{Label: mean.Arm, Value: row[2].Text, Color: m.palette.Color(mean.Arm), Mark: mark})
		}
		groups = append(groups, group)
	}
	if len(groups) == 0 {
		return nil
	}
	f.Chart = chart.Rows{Axis: chart.Axis{Label: "Latency, with the mean on the right", Kind: ns, FromZero: true}, Groups: groups}.Draw()
	return []Figure{f}
}

// scheduling shows the distribution of a pod's scheduling time or, for a
// folder of format 1, which lacks it, that of the whole attempt.
func (m Maker) scheduling(details []summary.Detail) []Figure {
	figures := m.distribution("a pod's scheduling time", details, func(d summary.Detail) (string, []float64) { return "", d.Scheduling() })
	if figures == nil {
		figures = m.distribution("the whole attempt", details, at(point.Attempt.String()))
		if figures != nil {
			figures[0].Finding = "This result has no scheduling time. An attempt is mostly the wait to bind, so a slower plugin can look faster here."
		}
	}
	return figures
}

// curveOf picks an arm's percentiles, and names their extension point.
type curveOf func(summary.Detail) (point string, percentiles []float64)

func at(point string) curveOf {
	return func(d summary.Detail) (string, []float64) { return point, d.Percentiles(point) }
}

// distributions shows, where only the plugin runs, the point at which each arm does its work.
// In a scheduler it shows, for each arm under test, the point that clearly pays, or else its costliest.
func (m Maker) distributions(c *summary.Comparison, breakdowns []summary.Breakdown, details []summary.Detail) []Figure {
	if c.Tier.Info().PluginOnly {
		return m.distribution("each arm's slowest point", details, func(d summary.Detail) (string, []float64) { return at(c.SlowestPoint(d.Arm))(d) })
	}
	var figures []Figure
	var shown []string
	for _, b := range breakdowns {
		share := b.Costliest()
		if share.Added.Lo <= 0 {
			share = b.Most(func(s summary.Share) float64 { return s.Arm.Center })
		}
		if slices.Contains(c.Subjects(), b.Arm) && !slices.Contains(shown, share.Point) {
			shown = append(shown, share.Point)
			figures = append(figures, m.distribution(share.Point, details, at(share.Point))...)
		}
	}
	return figures
}

// distribution shows one latency of each arm as cumulative curves.
func (m Maker) distribution(title string, details []summary.Detail, pick curveOf) []Figure {
	f := Figure{Title: "Latency distribution: " + title, Table: layout.NewTable([]string{"Arm"}, "Least", "p10", "p25", "p50", "p75", "p90", "p99", "Most"),
		Note: "Least and most are of all rounds, and each percentile is the median over the rounds. The curves run from p1 to p99, and one further left is faster."}
	lines := chart.Lines{X: chart.Axis{Label: "Latency", Kind: ns, FromZero: true}, Y: chart.Axis{Label: "Percentile", FromZero: true, Linear: true}}
	for _, d := range details {
		point, percentiles := pick(d)
		if percentiles == nil {
			continue
		}
		curve := chart.Curve{Label: strings.TrimSpace(d.Arm + " " + point), Color: m.palette.Color(d.Arm)}
		for p := 1; p <= 99; p++ {
			curve.Points = append(curve.Points, chart.At(percentiles[p], float64(p)))
		}
		lines.Curves = append(lines.Curves, curve)
		row := []layout.Cell{{Text: d.Arm, Aside: point, Color: string(curve.Color)}}
		for _, p := range []int{0, 10, 25, 50, 75, 90, 99, 100} {
			row = append(row, layout.Cell{Text: ns.Format(percentiles[p])})
		}
		f.Table.Add(row...)
	}
	if len(lines.Curves) == 0 {
		return nil
	}
	f.Chart = lines.Draw()
	return []Figure{f}
}

// progress shows pods bound over time.
func (m Maker) progress(details []summary.Detail) []Figure {
	f := Figure{Title: "Pods bound over time", Table: layout.NewTable([]string{"Arm"}, "Pods", "25% bound", "50%", "75%", "All"),
		Note: "Thin lines are rounds and thick ones their median. Steeper is faster, and a flat stretch is a stall."}
	lines := chart.Lines{
		X: chart.Axis{Label: "Time since the measured phase began", Kind: ns, FromZero: true, Linear: true},
		Y: chart.Axis{Label: "Pods bound", FromZero: true, Linear: true},
	}
	for _, d := range details {
		p := d.Progress()
		if p == nil {
			continue
		}
		add := func(label string, times []float64) {
			curve := chart.Curve{Label: label, Color: m.palette.Color(d.Arm)}
			for i, time := range times {
				curve.Points = append(curve.Points, chart.At(time, float64(p.Pods[i])))
			}
			lines.Curves = append(lines.Curves, curve)
		}
		for _, round := range p.Rounds {
			add("", round)
		}
		add(d.Arm, p.Median)
		row := []layout.Cell{m.arm(d.Arm), {Text: human.Int(p.Pods[summary.ProgressSteps])}}
		for quarter := 1; quarter <= 4; quarter++ {
			row = append(row, layout.Cell{Text: ns.Format(p.Median[quarter*summary.ProgressSteps/4])})
		}
		f.Table.Add(row...)
	}
	if len(lines.Curves) == 0 {
		return nil
	}
	f.Chart = lines.Draw()
	return []Figure{f}
}
