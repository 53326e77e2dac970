package ci

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/tty"
)

// colours are ANSI graphic renditions.
var colours = map[exit.Code]string{exit.OK: "32", exit.Failed: "1;31", exit.Inconclusive: "33"}

func writeText(w io.Writer, v *Verdict) error {
	coloured := tty.Styled(w)
	paint := func(code exit.Code, text string) string {
		if !coloured {
			return text
		}
		return "\x1b[" + colours[code] + "m" + text + "\x1b[0m"
	}

	var b strings.Builder
	fmt.Fprintf(&b, "base: %s\nhead: %s\n\n", tty.Line(v.Base), tty.Line(v.Head))
	if rows, caption := v.tableRows(); len(rows) > 0 {
		lines := textTable(rows)
		b.WriteString(lines[0] + "\n")
		for i, r := range rows {
			line := lines[i+1]
			if r.code() != exit.OK || r.Judged && r.Status == Improved {
				line = paint(r.code(), line)
			}
			b.WriteString(line + "\n")
			// A note that the next row shares is given once, after the last such row.
			if note := r.shownNote(); note != "" && (i+1 == len(rows) || rows[i+1].shownNote() != note) {
				b.WriteString("  ^ " + tty.Line(note) + "\n")
			}
		}
		fmt.Fprintf(&b, "\n%s\n", caption)
	}
	for _, g := range v.Grown {
		b.WriteString("grew: " + tty.Line(g.String()) + "\n")
	}
	for _, what := range v.Unmeasured {
		b.WriteString(paint(exit.Inconclusive, "not measured: ") + tty.Line(what) + "\n")
	}
	for _, warning := range v.Warnings {
		b.WriteString(paint(exit.Inconclusive, "warning: ") + tty.Line(warning) + "\n")
	}
	for _, failure := range v.Failures {
		b.WriteString(paint(exit.Failed, "failed: ") + tty.Line(failure) + "\n")
	}
	b.WriteString(paint(exit.Code(v.ExitCode()), tty.Line(v.Summary())) + "\n")
	_, err := io.WriteString(tty.Unescaped(w), b.String())
	return err
}

// textTable returns a heading and a line for each row. The name comes last, so
// that a long one moves no figure.
func textTable(rows []Row) []string {
	width := len("status")
	for _, r := range rows {
		width = max(width, len(r.label()))
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 0, ' ', tabwriter.AlignRight)
	line := func(label string, figures []string, name string) {
		fmt.Fprintf(table, "%-*s\t  %s\t  %s\n", width, label, strings.Join(figures, "\t  "), name)
	}
	line("status", figureHeadings, "benchmark")
	for _, r := range rows {
		line(r.label(), r.figures(), r.title())
	}
	_ = table.Flush() // A strings.Builder takes every write.
	return strings.Split(b.String(), "\n")
}
