package digest

import (
	"fmt"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// History has a history's changes, ranked.
func History(t summary.Timeline) layout.Page {
	page := layout.Page{Title: "schedbench history"}
	page.Add(layout.Paragraph{Text: t.Extent()})
	if len(t.Commits) > 0 {
		page.Add(timeline(t)...)
	}
	page.Add(notices(t.Notices())...)
	return page
}

// trend numbers a report's results, and shows how each speed moved over them and the changes found.
func trend(r *summary.Report) []layout.Block {
	numbered := layout.List{Title: layout.Heading("Trend over " + human.Plural(len(r.History), "result"))}
	for i, s := range r.History {
		text := fmt.Sprintf("%d: %s", i+1, s.Result.Path)
		if source := s.Source(); source != nil {
			text += fmt.Sprintf(`, at %s "%s"`, s.Commit(), source.Subject)
		}
		numbered.Items = append(numbered.Items, layout.Item{Text: text})
	}
	speeds := layout.List{Title: "Each speed, by result"}
	for _, t := range r.Trends() {
		speeds.Items = append(speeds.Items, layout.Item{Text: t.Title(), Detail: t.Values()})
	}
	return append([]layout.Block{numbered, speeds}, timeline(r.Timeline())...)
}

func timeline(t summary.Timeline) []layout.Block {
	return []layout.Block{
		layout.Paragraph{Text: t.Sentence(), Tone: layout.Strong},
		changes(t, "", t.Changes),
		changes(t, layout.Heading(summary.UnconfirmedTitle), t.Unconfirmed),
		layout.NewList(summary.BreaksTitle, t.BreakLines()),
		layout.Paragraph{Text: summary.Method, Tone: layout.Unsure},
	}
}

// mostChanges is as many as a terminal or a comment should show.
const mostChanges = 40

func changes(t summary.Timeline, title layout.Heading, all []history.Change) layout.List {
	list := layout.List{Title: title}
	for _, c := range all[:min(len(all), mostChanges)] {
		words := t.Describe(c)
		list.Items = append(list.Items, layout.Item{Lead: words.Headline(), Tone: figure.ChangeTone(c), Text: summary.SeriesTitle(c.Series), Detail: words.Detail()})
	}
	if more := len(all) - mostChanges; more > 0 {
		list.Items = append(list.Items, layout.Item{Text: fmt.Sprintf("The page and the JSON have %s more.", human.Int(more))})
	}
	return list
}
