package figure

import (
	"cmp"
	"strconv"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Results numbers a report's results, oldest first.
func Results(r *summary.Report) Figure {
	f := Figure{Title: "Results", Table: layout.NewTable([]string{"No.", "Result", "Started", "Commit", "CPU"})}
	for i, s := range r.History {
		started := layout.Blank
		commit := layout.Blank
		if len(s.Result.Folders) > 0 {
			started = layout.Cell{Text: human.Time(s.Result.Folders[0].Run.Started)}
		}
		if source := s.Source(); source != nil {
			commit = layout.Cell{Text: s.Commit(), Aside: source.Subject}
		}
		f.Table.Add(layout.Cell{Text: strconv.Itoa(i + 1)}, layout.Cell{Text: s.Result.Path}, started, commit, layout.Cell{Text: s.Result.CPU})
	}
	return f
}

// Trends lists the results and the changes found in them, and shows how each overhead moved.
func (m Maker) Trends(r *summary.Report) []Figure {
	timeline := r.Timeline()
	figures := []Figure{Results(r), {Title: "Steps and drifts", Finding: timeline.Sentence(), Note: summary.Method, Table: ChangeTable(timeline, timeline.Changes, false)}}
	if len(timeline.Unconfirmed) > 0 {
		figures = append(figures, Figure{Title: summary.UnconfirmedTitle, Table: ChangeTable(timeline, timeline.Unconfirmed, false)})
	}
	var ticks []chart.Tick
	for i := range r.History {
		ticks = append(ticks, chart.Tick{Value: float64(i + 1), Label: strconv.Itoa(i + 1)})
	}
	for _, t := range r.Trends() {
		f := Figure{Title: t.Title(), Table: layout.NewTable([]string{"No.", "Result"}, "Overhead")}
		lines := chart.Lines{X: chart.Axis{Label: "Result, oldest first", Linear: true, Ticks: ticks}, Y: chart.Axis{Label: "Overhead, lower is better", Kind: human.Ratio}}
		if t.Reference == "" {
			lines.Y = metricAxis(t.Metric)
			f.Table.Columns[2].Title = statistic(t.Metric)
			f.Note = "With no reference arm, the machine's load shows here too."
		}
		marks := map[int]string{}
		for _, c := range timeline.Changes {
			if w := timeline.Describe(c); c.Series == t.Series {
				marks[c.First] = w.Size + ", " + w.Place
			}
		}
		lines.Curves = []chart.Curve{m.curve(t.Arm, nil)}
		for i, p := range t.Points {
			result := layout.Cell{Text: r.History[p.At].Result.Path, Aside: marks[p.At]}
			if t.BreaksAt(i) {
				what := "machine"
				if p.Workload != t.Points[i-1].Workload {
					what = "workload"
				}
				result.Aside = cmp.Or(result.Aside, "another "+what+" from here on")
				f.Finding = "The line breaks where the machine, or the workload's files or sizes, changed or were not recorded. Do not compare across a break."
				lines.Curves = append(lines.Curves, m.curve(t.Arm, nil))
			}
			segment := &lines.Curves[len(lines.Curves)-1]
			segment.Points = append(segment.Points, chart.Point{X: ticks[p.At].Value, Y: p.Estimate})
			f.Table.Add(layout.Cell{Text: ticks[p.At].Label}, result, layout.Estimate(lines.Y.Kind, p.Estimate))
		}
		f.Chart = lines.Draw()
		figures = append(figures, f)
	}
	return figures
}
