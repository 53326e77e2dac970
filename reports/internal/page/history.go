package page

import (
	_ "embed"
	"html/template"
	"io"
	"strconv"
	"time"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

var (
	//go:embed history.html
	historyHTML string
	//go:embed history.css
	historyCSS string
	//go:embed history.js
	historyJS string
)

// historyTemplate shares the report's tables and notices.
var historyTemplate = template.Must(template.Must(reportTemplate.Clone()).New("history").Parse(historyHTML))

type historyView struct {
	summary.Timeline
	Method, UnconfirmedTitle, BreaksTitle string
	ChangeTable, UnconfirmedTable         layout.Table
	// Charts start unfolded. Folded has the extension points in which nothing changed.
	Charts, Folded []seriesView
	// CommitRows has the label, the date and the subject of each commit.
	CommitRows [][3]string
	CSS        template.CSS
	Script     script
}

type seriesView struct {
	figure.SeriesChart
	SVG template.HTML
	// Points is JSON for the script: a place, a value and any interval for each, in the unit Suffix.
	Points, Suffix string
}

// WriteHistory writes the page of a history.
func WriteHistory(w io.Writer, t summary.Timeline) error {
	v := historyView{
		Timeline: t, Method: summary.Method, UnconfirmedTitle: summary.UnconfirmedTitle, BreaksTitle: summary.BreaksTitle,
		ChangeTable: figure.ChangeTable(t, t.Changes, true), UnconfirmedTable: figure.ChangeTable(t, t.Unconfirmed, true),
		CSS: template.CSS(chart.CSS + pageCSS + historyCSS), Script: newScript(linksJS, historyJS),
	}
	for at, c := range t.Commits {
		v.CommitRows = append(v.CommitRows, [3]string{t.Label(at), c.Time.Format(time.DateOnly), tty.Line(c.Subject)})
	}
	for _, c := range figure.SeriesCharts(t) {
		size, suffix := c.Chart.Kind.Unit(c.Series.Latest().Level)
		s := seriesView{c, template.HTML(c.Chart.Inline("Chart: " + c.Title + ". The arrow keys read out its runs.")), pointsJSON(c.Series, size), suffix}
		if c.Findings == nil && c.Series.Row.Point != "" {
			v.Folded = append(v.Folded, s)
		} else {
			v.Charts = append(v.Charts, s)
		}
	}
	return historyTemplate.Execute(w, v)
}

// pointsJSON keeps four digits, since a page may hold 200,000 points.
func pointsJSON(s *history.Series, unit float64) string {
	text := []byte("[")
	for i, p := range s.Points {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(append(text, '['), int64(p.At), 10)
		values := []float64{p.Center, p.Lo, p.Hi}
		if !p.Bounded() {
			values = values[:1]
		}
		for _, v := range values {
			text = strconv.AppendFloat(append(text, ','), v/unit, 'g', 4, 64)
		}
		text = append(text, ']')
	}
	return string(text) + "]"
}
