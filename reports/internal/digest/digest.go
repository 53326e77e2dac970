// Package digest lays out the short form of a report or a history: the one page that
// is written for a terminal or as Markdown. Package page lays out the whole.
package digest

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Report has each plugin's answer, a table for each tier, and whatever limits the trust in them.
func Report(r *summary.Report) layout.Page {
	s := r.Head()
	maker := figure.NewMaker(s)
	page := layout.Page{Title: s.Title(), Subtitle: s.Subtitle()}
	severe, mild := r.NoticesBySeverity()
	page.Add(notices(severe)...)
	for _, h := range s.Headlines {
		page.Add(layout.Paragraph{Lead: h.Plugin, Text: h.Sentence})
		page.Add(layout.Extra{layout.Paragraph{Text: strings.Join(h.Details, " ")}})
	}
	var tables []figure.Figure
	for _, section := range s.Sections() {
		tables = append(tables, maker.Section(section))
	}
	tables = slices.Concat(tables, maker.Footprints(s), maker.Others(s))
	for _, f := range tables {
		page.Add(layout.Heading(f.Title), f.Table)
	}
	var placements []string
	for _, p := range s.Placements() {
		placements = append(placements, p.Sentence())
	}
	page.Add(layout.NewList("Share of work", s.Work()), layout.NewList("Placement", placements))
	if len(tables) > 0 {
		page.Add(layout.Paragraph{Text: s.Legend(), Tone: layout.Unsure})
	}
	page.Add(notices(mild)...)
	if len(r.History) > 1 {
		page.Add(trend(r)...)
	}
	if r.Changes != nil {
		gate := r.Changes.Page()
		page.Add(layout.Heading("Changes"))
		page.Add(gate.Blocks...)
		page.Conclusion = layout.Paragraph{Text: r.ChangeSentence(), Tone: gate.Conclusion.Tone}
	}
	for _, folder := range s.Result.Folders {
		page.Add(layout.Extra{layout.Command{Title: "To reproduce:", Words: figure.Reproduce(folder.Run)}})
	}
	return page
}

func notices(all []summary.Notice) (blocks []layout.Block) {
	for _, n := range all {
		tone := layout.Warning
		if n.Severe {
			tone = layout.Bad
		}
		blocks = append(blocks, layout.Notice{Title: n.Title, Text: n.Text, Tone: tone})
	}
	return blocks
}
