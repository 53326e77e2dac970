package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// WriteHistory prints a history's changes, as [Write] does a summary.
func WriteHistory(w io.Writer, t summary.Timeline, width int, color bool) error {
	p := &printer{width: cmp.Or(width, defaultWidth), color: color}
	p.paragraph(t.Extent(), "", "", plain)
	if len(t.Commits) > 0 {
		p.timeline(t)
	}
	p.notices(t.Notices())
	_, err := io.WriteString(w, p.String())
	return err
}

// WriteTrend prints a report's results, how each speed moved over them, and the changes found.
func WriteTrend(w io.Writer, r *summary.Report, width int, color bool) error {
	p := &printer{width: cmp.Or(width, defaultWidth), color: color}
	p.WriteString("\n")
	p.paragraph("Trend over "+human.Plural(len(r.History), "result"), "", "", bold)
	for i, s := range r.History {
		line := fmt.Sprintf("%d: %s", i+1, s.Result.Path)
		if source := s.Source(); source != nil {
			line += fmt.Sprintf(`, at %s "%s"`, s.Commit(), source.Subject)
		}
		p.paragraph(line, "  ", "     ", plain)
	}
	p.WriteString("\n")
	for _, t := range r.Trends() {
		p.paragraph(t.Title(), "", "  ", plain)
		p.paragraph(t.Values(), "  ", "  ", plain)
	}
	p.WriteString("\n")
	p.timeline(r.Timeline())
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *printer) timeline(t summary.Timeline) {
	p.paragraph(t.Sentence(), "", "", bold)
	p.changes(t, t.Changes)
	if len(t.Unconfirmed) > 0 {
		p.WriteString("\n")
		p.paragraph(summary.UnconfirmedTitle, "", "", bold)
		p.changes(t, t.Unconfirmed)
	}
	if len(t.Breaks) > 0 {
		p.WriteString("\n")
		p.paragraph(summary.BreaksTitle, "", "", bold)
		for _, line := range t.BreakLines() {
			p.paragraph(line, "  ", "    ", plain)
		}
	}
	p.WriteString("\n")
	p.paragraph(summary.Method, "", "", dim)
}

func (p *printer) changes(t summary.Timeline, all []history.Change) {
	changes, rest := summary.Leading(all)
	for _, c := range changes {
		words, look := t.Describe(c), green
		if c.Worse() {
			look = red
		}
		if c.Accepted != nil || c.Unconfirmed {
			look = plain
		}
		p.WriteString("\n" + p.paint(words.Headline(), look) + "  " + human.Line(summary.SeriesTitle(c.Series)) + "\n")
		p.paragraph(strings.TrimSpace(words.Detail()), "  ", "  ", plain)
	}
	if rest != "" {
		p.WriteString("\n" + rest + "\n")
	}
}
