// Package digest lays out the short forms of a report or a history, which
// are written for a terminal or as Markdown. Package page lays out the whole.
package digest

import (
	"slices"

	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Report has the answer, whatever limits the trust in it, and then a table for each tier.
func Report(r *summary.Report) layout.Page {
	s := r.Head()
	maker := figure.NewMaker(r)
	page := layout.Page{Title: s.Title(), Subtitle: s.Subtitle()}
	severe, mild := r.NoticesBySeverity()
	page.Add(notices(severe)...)
	page.Add(answer(s.Answer, maker.AnswerBars(s.Answer), maker.AnswerTable(s.Answer))...)
	page.Add(notices(mild)...)
	blocks := details(maker, s)
	if len(s.Answer.Headlines) > 0 {
		page.Add(layout.Fold{Title: "Every comparison", Blocks: blocks})
	} else {
		page.Add(blocks...)
	}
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

// answer is what the page shows first: the conclusion, the chart, the table and their key.
func answer(a summary.Answer, bars layout.Bars, table layout.Table) []layout.Block {
	return []layout.Block{
		layout.Paragraph{Text: a.Conclusion().String(), Tone: layout.Strong},
		bars,
		table,
		layout.Paragraph{Text: a.Key(), Tone: layout.Unsure},
	}
}

func details(maker figure.Maker, s *summary.Summary) (blocks []layout.Block) {
	tables := slices.Concat(maker.Tables(s), maker.Others(s))
	for _, f := range tables {
		blocks = append(blocks, layout.Heading(f.Title), f.Table)
	}
	if len(tables) > 0 {
		blocks = append(blocks, layout.Paragraph{Text: s.Legend(), Tone: layout.Unsure})
	}
	var placements []string
	for _, p := range s.Placements() {
		placements = append(placements, p.Sentence())
	}
	return append(blocks,
		layout.NewList(summary.SpreadsTitle, s.Answer.Spreads()),
		layout.NewList("Share of work", s.Work()),
		layout.NewList("Placement", placements))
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
