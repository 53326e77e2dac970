package figure

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// lessWorkMark follows the name of an arm whose guest does less work than native.
const lessWorkMark = "*"

// AnswerTable has a row for each arm of each plugin, and a column for each view.
func (m Maker) AnswerTable(a summary.Answer) layout.Table {
	t := layout.NewTable([]string{"Arm"})
	for _, view := range a.Views {
		t.AddColumns(layout.Number, view.Title)
	}
	for _, h := range a.Headlines {
		heading := layout.Cell{Text: h.Plugin, Aside: describeHeadline(h), Tone: layout.Subheading}
		if c := h.Typical(); c.Main() != nil {
			heading.Link = "#" + Anchor(c)
		}
		t.Add(heading)
		for _, arm := range h.Arms {
			row := []layout.Cell{m.answerArm(h, arm)}
			for _, view := range a.Views {
				row = append(row, answerCell(h, h.Figure(arm, view)))
			}
			t.Add(row...)
		}
	}
	return t
}

func (m Maker) answerArm(h summary.Headline, arm string) layout.Cell {
	cell := m.Arm(arm)
	if h.LessWork(arm) != "" {
		cell.Text += lessWorkMark
	}
	return cell
}

// describeHeadline gives the workload, a reference other than native, and what the marked guests do less of.
func describeHeadline(h summary.Headline) string {
	clauses := []string{h.Typical().Case()}
	if h.Reference() == results.ArmNone {
		clauses = append(clauses, "against none")
	}
	for _, arm := range h.Arms {
		if way := h.LessWork(arm); way != "" {
			clauses = append(clauses, lessWorkMark+" does less work: "+way)
			break
		}
	}
	return summary.Clauses(clauses...)
}

func answerCell(h summary.Headline, f summary.Figure) layout.Cell {
	var cell layout.Cell
	switch {
	case f.Missing:
		return layout.Cell{Text: "not measured", Tone: layout.Bad}
	case f.Cell == nil:
		return layout.Blank
	case f.Compared():
		cell = contrast(f.Cell)
	default:
		cell = layout.Estimate(f.Metric.Kind, f.Value)
	}
	cell.Text = f.Text()
	if f.Unsure() {
		cell.Tone = layout.Unsure
	}
	// A figure of another tier may be of another case than the heading names.
	var otherCase, otherReference string
	if f.Comparison.Case() != h.Typical().Case() {
		otherCase = f.Comparison.Case()
	}
	if f.Compared() && f.Comparison.Reference != h.Reference() {
		otherReference = "against " + f.Comparison.Reference
	}
	cell.Remark = summary.Clauses(otherCase, otherReference)
	return cell
}

// AnswerBars has a bar for each ratio of the [Maker.AnswerTable].
func (m Maker) AnswerBars(a summary.Answer) layout.Bars {
	var bars layout.Bars
	views := slices.DeleteFunc(slices.Clone(a.Views), func(view summary.View) bool { return len(a.Ratios(view)) == 0 })
	for _, view := range views {
		bars.Panels = append(bars.Panels, panel(a, view))
	}
	for _, h := range a.Headlines {
		group := layout.BarGroup{Title: h.Plugin}
		for _, arm := range h.Arms {
			name := m.answerArm(h, arm)
			row := layout.BarRow{Label: name.Text, Color: name.Color, Bars: make([]*layout.Bar, len(views))}
			for i, view := range views {
				if f := h.Figure(arm, view); f.HasRatio() {
					row.Bars[i] = &layout.Bar{Estimate: *f.Overhead, Text: f.Text(), Unsure: f.Unsure()}
				}
			}
			group.Rows = append(group.Rows, row)
		}
		bars.Groups = append(bars.Groups, group)
	}
	return bars
}

// leastMost keeps a panel from magnifying a trifle.
const leastMost = 1.1

// panel fits a scale to the intervals of a view, and of those that share its scale.
func panel(a summary.Answer, view summary.View) layout.Panel {
	values := []float64{1, leastMost}
	for _, other := range a.Views {
		if !view.SharesScale(other) {
			continue
		}
		for _, f := range a.Ratios(other) {
			values = append(values, f.Overhead.Center)
			if f.Overhead.Bounded() {
				values = append(values, f.Overhead.Lo, f.Overhead.Hi)
			}
		}
	}
	return layout.Panel{Title: view.Title, Least: slices.Min(values), Most: slices.Max(values)}
}

// AnswerChart draws the [Maker.AnswerBars], for a desktop if wide is set and else for a phone. A result with no
// ratio gets the chart of its first metric, and one with no sample nil.
func (m Maker) AnswerChart(s *summary.Summary, wide bool) *Figure {
	if bars := m.AnswerBars(s.Answer); len(bars.Panels) > 0 {
		title := "Time for a pod ÷ that with " + s.Answer.References()
		panels := chart.Panels{Bars: bars, Caption: caption(title, s.Answer), Wide: wide}
		return &Figure{Title: title, Chart: panels.Draw()}
	}
	if measured := s.Measured(); len(measured) > 0 {
		return new(m.metric(measured[0].Main()))
	}
	if others := m.Others(s); len(others) > 0 {
		return &others[0]
	}
	return nil
}

// caption lets the chart stand alone.
func caption(title string, a summary.Answer) string {
	sentences := []string{title + "."}
	figures := a.Figures()
	if slices.ContainsFunc(figures, func(f summary.Figure) bool { return f.HasRatio() && f.Overhead.Bounded() }) {
		sentences = append(sentences, "Whiskers are "+a.ConfidenceText()+" intervals.")
	}
	if slices.ContainsFunc(figures, func(f summary.Figure) bool { return f.HasRatio() && f.Unsure() }) {
		sentences = append(sentences, "A hollow bar (~) may be no change.")
	}
	if slices.ContainsFunc(figures, func(f summary.Figure) bool { return f.DoesLessWork }) {
		sentences = append(sentences, lessWorkMark+" Does less work than native.")
	}
	return strings.TrimSpace(strings.Join(append(sentences, a.Computed()), " "))
}
