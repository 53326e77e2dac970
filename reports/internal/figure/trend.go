package figure

import (
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Trends lists the results, oldest first, and shows how each overhead moved over them.
func (m Maker) Trends(history []*summary.Summary) []Figure {
	key := Figure{Title: "Results", Table: newTable([]string{"No.", "Result", "Started", "Commit", "CPU"})}
	var ticks []chart.Tick
	for i, s := range history {
		started, commit := blank, blank
		if len(s.Result.Folders) > 0 {
			run := s.Result.Folders[0].Run
			started, commit = Cell{Text: human.Time(run.Started)}, Cell{Text: human.Commit(run.Versions.Commit)}
		}
		ticks = append(ticks, chart.Tick{Value: float64(i + 1), Label: strconv.Itoa(i + 1)})
		key.Table.Add(Cell{Text: ticks[i].Label}, Cell{Text: s.Result.Path}, started, commit, Cell{Text: s.Result.CPU})
	}
	figures := []Figure{key}
	for _, t := range summary.Trends(history) {
		f := Figure{Title: strings.TrimSuffix(t.Metric.Label+", "+t.Arm, ", ") + ": " + t.Comparison.FullTitle(), Table: newTable([]string{"No.", "Result"}, "Overhead")}
		lines := chart.Lines{X: chart.Axis{Label: "Result, oldest first", Linear: true, Ticks: ticks}, Y: chart.Axis{Label: "Overhead, lower is better", Kind: human.Ratio}}
		if !t.Relative {
			lines.Y, f.Table.Columns[2].Title = metricAxis(t.Metric), statistic(t.Metric)
			f.Note = "With no reference arm, a change of machine or load shows here too."
		}
		lines.Curves = []chart.Curve{m.curve(t.Arm, nil)}
		for _, step := range t.Steps {
			result := Cell{Text: history[step.Result].Result.Path}
			if step.NewWorkload {
				result.Aside = "another workload from here on"
				f.Finding = "The line breaks where the workload's files or sizes changed, or were not recorded. Do not compare across a break."
				lines.Curves = append(lines.Curves, m.curve(t.Arm, nil))
			}
			segment := &lines.Curves[len(lines.Curves)-1]
			segment.Points = append(segment.Points, chart.Point{X: ticks[step.Result].Value, Y: step.Estimate})
			f.Table.Add(Cell{Text: ticks[step.Result].Label}, result, estimate(lines.Y.Kind, step.Estimate))
		}
		f.Chart = lines.Draw()
		figures = append(figures, f)
	}
	return figures
}
