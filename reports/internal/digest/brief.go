package digest

import (
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

const (
	// mostLines leaves two lines of a screen of 40 for the paths that a run prints after its summary.
	mostLines = 38
	// columns is the width at which the lines are counted.
	columns = 100
)

// brief is how much of a report's start a summary shows.
type brief struct {
	head                       *summary.Summary
	maker                      figure.Maker
	severeNotices, mildNotices []summary.Notice

	// severe and mild are how many notices are given in full. The others are only named.
	severe, mild int
	// plugins is how many the table has.
	plugins int
	chart   bool
}

// Brief is the summary that a run prints: the start of the [Report], cut to fit a screen, and the command that prints it whole.
// A result that has no answer to start with is not cut.
func Brief(r *summary.Report) layout.Page {
	headlines := r.Head().Answer.Headlines
	if len(headlines) == 0 {
		return Report(r)
	}
	severe, mild := r.NoticesBySeverity()
	b := brief{
		head: r.Head(), maker: figure.NewMaker(r), severeNotices: severe, mildNotices: mild,
		severe: len(severe), mild: len(mild), plugins: len(headlines), chart: true,
	}
	page := b.page()
	for strings.Count(page.Text(columns, false), "\n") > mostLines && b.shorten() {
		page = b.page()
	}
	return page
}

// shorten leaves out what matters least, and reports whether there was anything to leave out.
func (b *brief) shorten() bool {
	switch {
	case b.mild > 0:
		b.mild--
	case b.chart:
		b.chart = false
	case b.severe > 1:
		b.severe--
	case b.plugins > 1:
		b.plugins--
	case b.severe > 0:
		b.severe--
	default:
		return false
	}
	return true
}

func (b brief) page() (page layout.Page) {
	s := b.head
	shown := s.Answer
	shown.Headlines = shown.Headlines[:b.plugins]
	var bars layout.Bars
	if b.chart {
		bars = b.maker.AnswerBars(shown)
	}
	page.Add(notices(b.severeNotices[:b.severe])...)
	page.Add(named(b.severeNotices[b.severe:], layout.Bad)...)
	page.Add(answer(s.Answer, bars, b.maker.AnswerTable(shown))...)
	page.Add(notices(b.mildNotices[:b.mild])...)
	page.Add(named(b.mildNotices[b.mild:], layout.Warning)...)
	rest := "The rest:"
	if more := len(s.Answer.Headlines) - b.plugins; more > 0 {
		rest = "The rest, with " + human.Plural(more, "more plugin") + ":"
	}
	page.Add(layout.Command{Title: rest, Words: []string{"schedbench", "report", s.Result.Path, "--format", "text"}})
	return page
}

// named gives the titles of some notices in one, or nothing if there are none.
func named(all []summary.Notice, tone layout.Tone) []layout.Block {
	if len(all) == 0 {
		return nil
	}
	return []layout.Block{layout.Notice{Title: "Notices in the report", Text: summary.NoticeTitles(all) + ".", Tone: tone}}
}
