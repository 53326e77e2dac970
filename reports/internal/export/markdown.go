package export

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Markdown writes the headline: the notices, each plugin's sentences and each tier's table.
func Markdown(w io.Writer, r *summary.Report) error {
	s := r.Head()
	maker := figure.NewMaker(s)
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\n%s\n", s.Title(), markdownText(s.Subtitle()))
	severe, mild := r.NoticesBySeverity()
	markdownNotices(&out, severe)
	for _, h := range s.Headlines {
		fmt.Fprintf(&out, "\n**%s.** %s\n", markdownText(h.Plugin), markdownText(strings.Join(append([]string{h.Sentence}, h.Details...), " ")))
	}
	markdownNotices(&out, mild)
	for _, section := range s.Sections() {
		if section.Tier != "" {
			fmt.Fprintf(&out, "\n### %s\n", markdownText(section.Heading()))
			markdownTable(&out, maker.Section(section).Table)
		}
	}
	for _, f := range maker.Footprints(s) {
		fmt.Fprintf(&out, "\n### %s\n", markdownText(f.Title))
		markdownTable(&out, f.Table)
	}
	if work := s.Work(); len(work) > 0 {
		out.WriteString("\n### Share of work\n\n")
		for _, sentence := range work {
			fmt.Fprintf(&out, "- %s\n", markdownText(sentence))
		}
	}
	if placements := s.Placements(); len(placements) > 0 {
		out.WriteString("\n### Placement\n\n")
		for _, p := range placements {
			fmt.Fprintf(&out, "- %s\n", markdownText(p.Sentence()))
		}
	}
	if r.Changes != nil {
		fmt.Fprintf(&out, "\n### Changes\n\n%s\n", markdownText(r.ChangeSentence()))
		moved, _ := maker.Changes(r)
		for _, f := range moved {
			markdownTable(&out, f.Table)
		}
	}
	if len(r.History) > 1 {
		markdownTrend(&out, r)
	}
	for _, f := range maker.Others(s) {
		fmt.Fprintf(&out, "\n### %s\n", markdownText(f.Title))
		markdownTable(&out, f.Table)
	}
	out.WriteString("\n" + markdownText(s.Legend()) + "\n")
	for _, folder := range s.Result.Folders {
		// An indented block cannot be ended by anything in the command.
		fmt.Fprintf(&out, "\n    %s\n", figure.Reproduce(folder.Run))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func markdownNotices(out *strings.Builder, notices []summary.Notice) {
	for _, n := range notices {
		fmt.Fprintf(out, "\n> **%s.** %s\n", n.Title, markdownText(n.Text))
	}
}

// markdownTable leaves out the single samples.
func markdownTable(out *strings.Builder, t figure.Table) {
	if len(t.Rows) == 0 {
		return
	}
	row := func(text func(column int) string) {
		for i, column := range t.Columns {
			if column.Look != figure.Samples {
				out.WriteString("| " + text(i) + " ")
			}
		}
		out.WriteString("|\n")
	}
	out.WriteString("\n")
	row(func(i int) string { return markdownText(t.Columns[i].Title) })
	row(func(i int) string {
		if t.Columns[i].Look == figure.Number {
			return "--:"
		}
		return "---"
	})
	for _, cells := range t.Rows {
		row(func(i int) string {
			if i >= len(cells) {
				return ""
			}
			if cells[i].Tone == figure.Heading {
				return "**" + markdownText(cells[i].Text) + "**: " + markdownText(cells[i].Aside)
			}
			if cells[i].Aside == "" {
				return markdownText(cells[i].Text)
			}
			return markdownText(cells[i].Text + " (" + cells[i].Aside + ")")
		})
	}
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#]")
	// GitHub makes links and mentions of these even when they are escaped.
	autolinks = strings.NewReplacer("@", "@\u200b", "://", ":\u200b//", "www.", "www\u200b.")
)

func markdownText(text string) string {
	return autolinks.Replace(markup.ReplaceAllString(strings.TrimSpace(human.Line(text)), `\$0`))
}
