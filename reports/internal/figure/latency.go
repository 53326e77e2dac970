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

// latencies shows the mean and the percentiles of every extension point.
func (m Maker) latencies(c *summary.Comparison) []Figure {
	f := Figure{Title: "Latency by extension point", Table: layout.NewTable([]string{"Arm"}, "Mean", "p50", "p90", "p99", "Overhead of the mean"),
		Note: "One run of a point, for one pod against the nodes. The box spans p50 to p90, the whisker ends at p99, and the dot is the mean. A percentile is the median of the rounds'. " +
			"Arms may do the same work at different points, so judge them by the whole pod."}
	var groups []chart.Group
	for _, name := range c.Points() {
		if name == point.Attempt.String() && c.Metric("", results.UnitP99) != nil {
			continue // Scheduling time takes its place.
		}
		group := chart.Group{Title: name}
		f.Table.Add(layout.Cell{Text: name, Tone: layout.Subheading})
		for _, mean := range c.Metric(name, results.UnitTime).Cells {
			row := []layout.Cell{m.Arm(mean.Arm), {Text: ns.Format(mean.Value.Center)}}
			var tail []float64
			for _, unit := range []string{results.UnitP50, results.UnitP90, results.UnitP99} {
				if cell := c.Metric(name, unit).Cell(mean.Arm); cell != nil {
					tail = append(tail, cell.Value.Center)
					row = append(row, layout.Cell{Text: ns.Format(cell.Value.Center)})
				} else {
					row = append(row, layout.Blank)
				}
			}
			f.Table.Add(append(row, versus(mean))...)
			var mark chart.Mark = chart.Spread{Estimate: mean.Value}
			if len(tail) == 3 {
				mark = chart.Tail{Mean: mean.Value.Center, P50: tail[0], P90: tail[1], P99: tail[2]}
			}
			group.Rows = append(group.Rows, m.row(mean.Arm, ns.Format(mean.Value.Center), mark))
		}
		groups = append(groups, group)
	}
	if len(groups) == 0 {
		return nil
	}
	f.Chart = chart.Rows{Axis: chart.Axis{Label: "Latency, with the mean on the right", Kind: ns, FromZero: true}, Groups: groups, Aligned: true}.Draw()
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
func (m Maker) distributions(c *summary.Comparison, underTest []summary.Breakdown, details []summary.Detail) []Figure {
	if c.Tier.Info().PluginOnly {
		return m.distribution("each arm's slowest point", details, func(d summary.Detail) (string, []float64) { return at(c.SlowestPoint(d.Arm))(d) })
	}
	var figures []Figure
	var shown []string
	for _, b := range underTest {
		share := b.Costliest()
		if share.Added.Lo <= 0 {
			share = b.Most(func(s summary.Share) float64 { return s.Arm.Center })
		}
		if !slices.Contains(shown, share.Point) {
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
		curve := chart.Curve{Label: strings.TrimSpace(m.names.Name(d.Arm) + " " + point), Color: m.palette.Color(d.Arm)}
		for p := 1; p <= 99; p++ {
			curve.Points = append(curve.Points, chart.At(percentiles[p], float64(p)))
		}
		lines.Curves = append(lines.Curves, curve)
		row := []layout.Cell{{Text: m.names.Name(d.Arm), Aside: point, Color: string(curve.Color)}}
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
		add(m.names.Name(d.Arm), p.Median)
		row := []layout.Cell{m.Arm(d.Arm), {Text: human.Int(p.Pods[summary.ProgressSteps])}}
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
