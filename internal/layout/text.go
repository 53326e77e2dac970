package layout

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/internal/tty"
)

// defaultWidth is for output whose width is unknown. No paragraph is wider.
const defaultWidth = 100

// renditions are the ANSI codes of the tones.
var renditions = map[Tone]string{Bad: "1;31", Warning: "33", Good: "32", Unsure: "2", Strong: "1"}

// terminal collects a page's text.
type terminal struct {
	strings.Builder
	width  int
	styled bool
	// separate is set if a blank line is due before the next line.
	separate bool
}

// WriteText writes the page for a terminal: within w's width, and in colour if w is [tty.Styled].
func (p Page) WriteText(w io.Writer) error {
	_, err := io.WriteString(tty.Unescaped(w), p.Text(tty.Width(w), tty.Styled(w)))
	return err
}

// Text returns the page within width columns, or 100 if width is 0, with ANSI colours if styled is set.
func (p Page) Text(width int, styled bool) string {
	t := &terminal{width: cmp.Or(width, defaultWidth), styled: styled}
	for _, b := range p.Blocks {
		b.text(t)
	}
	if c := p.Conclusion; c.Text != "" {
		// A script finds it as the last line, so it is not wrapped.
		t.line(t.paint(tty.Line(c.Text), c.Tone))
	}
	return t.String()
}

func (t *terminal) line(text string) {
	if t.separate && t.Len() > 0 {
		t.WriteString("\n")
	}
	t.separate = false
	t.WriteString(strings.TrimRight(text, " ") + "\n")
}

// wrap breaks text at spaces only, so that a path in it can be copied.
// indent starts the first line, and hang the others.
func (t *terminal) wrap(text, indent, hang string, tone Tone) {
	line := indent
	for i, word := range strings.Split(human.KeepUnits(tty.Line(text)), " ") {
		word = strings.ReplaceAll(word, "\u00a0", " ")
		switch {
		case i == 0:
			line += word
		case width(line)+1+width(word) > min(t.width, defaultWidth):
			t.line(t.paint(line, tone))
			line = hang + word
		default:
			line += " " + word
		}
	}
	t.line(t.paint(line, tone))
}

func (t *terminal) paint(text string, tone Tone) string {
	if !t.styled || renditions[tone] == "" || text == "" {
		return text
	}
	return "\x1b[" + renditions[tone] + "m" + text + "\x1b[0m"
}

func width(text string) int { return utf8.RuneCountInString(text) }

func padding(text string, to int) string { return strings.Repeat(" ", max(to-width(text), 0)) }

func (h Heading) text(t *terminal) {
	if h != "" {
		t.separate = true
		t.wrap(string(h), "", "", Strong)
	}
}

func (p Paragraph) text(t *terminal) {
	if p.Text == "" {
		return
	}
	t.separate = true
	t.wrap(p.Text, "", "", p.Tone)
	t.separate = true
}

func (n Notice) text(t *terminal) { t.wrap(n.Title+": "+n.Text, "", "  ", n.Tone) }

func (l List) text(t *terminal) {
	if len(l.Items) == 0 {
		return
	}
	l.Title.text(t)
	for _, item := range l.Items {
		if item.Lead != "" {
			t.line("  " + t.paint(tty.Line(item.Lead), item.Tone) + "  " + tty.Line(item.Text))
		} else {
			t.wrap(item.Text, "  ", "    ", item.Tone)
		}
		if item.Detail != "" {
			t.wrap(item.Detail, "    ", "    ", "")
		}
	}
	t.separate = true
}

func (m Messages) text(t *terminal) {
	for _, line := range m.Lines {
		t.line(t.paint(m.Label+": ", m.Tone) + tty.Line(line))
	}
}

func (f Facts) text(t *terminal) {
	widest := 0
	for _, fact := range f {
		widest = max(widest, width(fact.Name))
	}
	for _, fact := range f {
		label := fact.Name
		if label != "" {
			label += ":"
		}
		t.line(label + padding(label, widest+1) + " " + tty.Line(fact.Value))
	}
	t.separate = t.separate || len(f) > 0
}

func (f Fold) text(t *terminal) {
	Heading(f.Title).text(t)
	for _, b := range f.Blocks {
		b.text(t)
	}
}

func (Extra) text(*terminal) {}

func (c Command) text(t *terminal) { t.line(c.Title + " " + shell.Line(c.Words)) }
