package ci

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/internal/tty"
)

// GitHub refuses a comment of more than 65,536 characters. These limits keep the
// two tables and the four lists, and so the whole, below that.
const (
	markdownPart = 8_000
	markdownSpan = 500
)

func writeMarkdown(w io.Writer, v *Verdict) error {
	var b strings.Builder
	fmt.Fprintf(&b, "### schedbench gate\n\n**%s**\n\nBase %s, head %s.\n\n", v.Summary(), codeSpan(v.Base), codeSpan(v.Head))
	markdownList(&b, "Failed", v.Failures)
	markdownList(&b, "Not measured", v.Unmeasured)

	rows, caption := v.tableRows()
	notable := slices.IndexFunc(rows, func(r Row) bool { return r.code() == exit.OK && (!r.Judged || r.Status != Improved) })
	if notable < 0 {
		notable = len(rows)
	}
	markdownTable(&b, rows[:notable])
	markdownList(&b, "Functions that grew", v.grownLines())
	if rest := rows[notable:]; len(rest) > 0 {
		fmt.Fprintf(&b, "<details><summary>Unchanged or not judged (%d)</summary>\n\n", len(rest))
		markdownTable(&b, rest)
		b.WriteString("</details>\n\n")
	}
	if len(rows) > 0 {
		b.WriteString(caption + "\n")
	}
	markdownList(&b, "Warnings", v.Warnings)
	if len(v.Command) > 0 {
		// The command is on one line that starts with its name, so it cannot end the fence.
		fmt.Fprintf(&b, "To reproduce:\n\n```sh\n%s\n```\n", shell.Line(v.Command))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func markdownTable(b *strings.Builder, rows []Row) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(b, "| status | benchmark | %s |\n| --- | --- |%s\n", strings.Join(figureHeadings, " | "), strings.Repeat(" --: |", len(figureHeadings)))
	markdownLines(b, rows, func(r Row) string {
		label, name := r.label(), codeSpan(r.title())
		if r.code() != exit.OK {
			label = "**" + label + "**"
		}
		if note := r.shownNote(); note != "" {
			name += "<br>" + codeSpan(note)
		}
		return fmt.Sprintf("| %s | %s | %s |", label, pipes.Replace(name), strings.Join(r.figures(), " | "))
	})
}

// pipes keeps a table's cell whole. Renderers disagree on a backslash before an
// escaped pipe, so that one is spelled out.
var pipes = strings.NewReplacer(`\|`, `\x5c\|`, "|", `\|`)

func markdownList(b *strings.Builder, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(b, "%s:\n\n", title)
		markdownLines(b, items, func(item string) string { return "- " + codeSpan(item) })
	}
}

// markdownLines writes a line for each item, until that part of the page is full.
func markdownLines[T any](b *strings.Builder, items []T, line func(T) string) {
	start := b.Len()
	for i, item := range items {
		if b.Len()-start > markdownPart {
			fmt.Fprintf(b, "\n%d more are left out; `--format json` lists all.\n", len(items)-i)
			break
		}
		b.WriteString(line(item) + "\n")
	}
	b.WriteString("\n")
}

// codeSpan shows text as it is: no link, mention, emphasis or HTML.
func codeSpan(text string) string {
	text = tty.Line(text)
	if len(text) > markdownSpan {
		text = strings.ToValidUTF8(text[:markdownSpan], "") + "…"
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}
