package figure

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// ChangeTable lists changes in their order. If linked is set, each leads to its [SeriesAnchor].
func ChangeTable(t summary.Timeline, changes []history.Change, linked bool) layout.Table {
	var table layout.Table
	table.AddColumns(layout.Number, "Change")
	table.AddColumns(layout.Code, "Benchmark")
	table.AddColumns(layout.Words, "Commit")
	for _, c := range changes {
		w := t.Describe(c)
		size := layout.Cell{Text: w.Size, Aside: w.Interval, Tone: ChangeTone(c)}
		name := layout.Cell{Text: summary.SeriesTitle(c.Series), Aside: w.Levels}
		if linked {
			name.Link = "#" + SeriesAnchor(t, c.Series)
		}
		table.Add(size, name, layout.Cell{Text: w.Place + ": " + w.Subject, Aside: summary.Clauses(w.Cause, w.Accepted)})
	}
	return table
}

// ChangeTone colours a change, unless it is accepted or not yet confirmed.
func ChangeTone(c history.Change) layout.Tone {
	switch {
	case c.Accepted != nil || c.Unconfirmed:
		return layout.Unsure
	case c.Worse():
		return layout.Bad
	}
	return layout.Good
}

// SeriesAnchor is the id of a series' chart.
func SeriesAnchor(t summary.Timeline, s *history.Series) string {
	return fmt.Sprint("series-", slices.Index(t.Series, s)+1)
}

// SeriesChart is one series of a history.
type SeriesChart struct {
	Series          *history.Series
	ID, Title, Note string
	Findings        []layout.Cell
	Chart           chart.Timeline
}

// SeriesCharts makes a chart of each series: first those that changed, by their rank.
func SeriesCharts(t summary.Timeline) (charts []SeriesChart) {
	changes := map[*history.Series][]history.Change{}
	var order []*history.Series
	for _, c := range slices.Concat(t.Changes, t.Unconfirmed) {
		if changes[c.Series] == nil {
			order = append(order, c.Series)
		}
		changes[c.Series] = append(changes[c.Series], c)
	}
	var arms []string
	for _, s := range t.Series {
		arms = append(arms, s.Row.Arm)
		if changes[s] == nil {
			order = append(order, s)
		}
	}
	palette := chart.NewPalette(arms)
	for _, s := range order {
		c := seriesChart(t, s, changes[s])
		c.Chart.Color = palette.Color(s.Row.Arm)
		charts = append(charts, c)
	}
	return charts
}

func seriesChart(t summary.Timeline, s *history.Series, changes []history.Change) SeriesChart {
	kind := summary.SeriesKind(s)
	direction := "Lower"
	if s.HigherIsBetter {
		direction = "Higher"
	}
	c := SeriesChart{
		Series: s, ID: SeriesAnchor(t, s), Title: summary.SeriesTitle(s),
		Note:  fmt.Sprintf("%s is better. The latest level is %s", direction, kind.Format(s.Latest().Level)),
		Chart: chart.Timeline{Kind: kind, Places: len(t.Commits), Label: t.Label},
	}
	if noise, ok := s.Noise(); ok {
		c.Note += ", and runs scatter by " + human.Fraction.Format(noise)
	}
	c.Note += "."
	for i, p := range s.Points {
		c.Chart.Runs = append(c.Chart.Runs, chart.Run{At: p.At, Estimate: p.Estimate, Level: p.Level, Outlier: p.Outlier, NewSegment: s.BreaksAt(i)})
	}
	slices.SortStableFunc(changes, func(a, b history.Change) int { return a.First - b.First })
	for _, change := range changes {
		w := t.Describe(change)
		tone := layout.Unsure
		if !change.Unconfirmed {
			tone = layout.Good
			if change.Worse() {
				tone = layout.Bad
			}
			c.Chart.Spans = append(c.Chart.Spans, chart.Span{From: change.Earliest, To: change.Latest, Class: string(tone)})
		}
		c.Findings = append(c.Findings, layout.Cell{Text: w.Headline(), Aside: w.Detail(), Tone: tone})
	}
	return c
}
