package layout

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/internal/tty"
)

// GitHub refuses a comment of more than 65,536 characters. These limits, in bytes, keep
// a comment with up to six tables and lists of messages below that.
const (
	mostInBlock = 8_000
	mostInSpan  = 500
)

// markdown collects a page's Markdown.
type markdown struct {
	strings.Builder
	isComment bool
}

// WriteMarkdown writes the page as GitHub reads Markdown.
func (p Page) WriteMarkdown(w io.Writer) error {
	m := &markdown{isComment: p.IsComment}
	m.block("## " + escape(p.Title))
	Paragraph{Text: p.Subtitle}.markdown(m)
	if p.Conclusion.Text != "" {
		m.block(bold(p.Conclusion.Text))
	}
	Extra(p.Blocks).markdown(m)
	_, err := io.WriteString(w, m.String())
	return err
}

// block writes lines, with a blank line before them.
func (m *markdown) block(lines ...string) {
	if m.Len() > 0 {
		m.WriteString("\n")
	}
	m.WriteString(strings.Join(lines, "\n") + "\n")
}

// longBlock is a block of a head and any number of lines, of which a comment has only as many as fit.
func (m *markdown) longBlock(head, lines []string) {
	size := 0
	for i, line := range lines {
		if m.isComment && size > mostInBlock {
			m.block(slices.Concat(head, lines[:i])...)
			m.block(fmt.Sprintf("%d more are left out; `--format json` lists all.", len(lines)-i))
			return
		}
		size += len(line)
	}
	m.block(slices.Concat(head, lines)...)
}

func (h Heading) markdown(m *markdown) {
	if h != "" {
		m.block("### " + escape(string(h)))
	}
}

func (p Paragraph) markdown(m *markdown) {
	switch {
	case p.Text == "":
	case p.Tone == Strong:
		m.block(bold(p.Text))
	default:
		m.block(escape(p.Text))
	}
}

func (n Notice) markdown(m *markdown) { m.block("> " + bold(n.Title+".") + " " + escape(n.Text)) }

func (l List) markdown(m *markdown) {
	if len(l.Items) == 0 {
		return
	}
	l.Title.markdown(m)
	var lines []string
	for _, item := range l.Items {
		line := escape(item.Text)
		if item.Lead != "" {
			line = bold(item.Lead) + " " + line
		}
		if item.Detail != "" {
			line += "<br>" + escape(item.Detail)
		}
		lines = append(lines, "- "+line)
	}
	m.longBlock(nil, lines)
}

func (s Messages) markdown(m *markdown) {
	if len(s.Lines) == 0 {
		return
	}
	m.block(escape(s.Title) + ":")
	var lines []string
	for _, line := range s.Lines {
		lines = append(lines, "- "+codeSpan(line))
	}
	m.longBlock(nil, lines)
}

func (f Facts) markdown(m *markdown) {
	var lines []string
	for _, fact := range f {
		lines = append(lines, "- "+strings.TrimPrefix(escape(fact.Name)+": "+codeSpan(fact.Value), ": "))
	}
	if len(lines) > 0 {
		m.longBlock(nil, lines)
	}
}

func (f Fold) markdown(m *markdown) {
	m.block("<details><summary>" + html.EscapeString(tty.Line(f.Title)) + "</summary>")
	Extra(f.Blocks).markdown(m)
	m.block("</details>")
}

func (e Extra) markdown(m *markdown) {
	for _, b := range e {
		b.markdown(m)
	}
}

func (c Command) markdown(m *markdown) {
	m.block(escape(c.Title))
	// The command is on one line that starts with its name, so it cannot end the fence.
	m.block("```sh", shell.Line(c.Words), "```")
}

func (t Table) markdown(m *markdown) {
	if len(t.Rows) == 0 {
		return
	}
	line := func(field func(column int) string) string {
		var fields []string
		for _, column := range t.printed() {
			fields = append(fields, field(column))
		}
		return "| " + strings.Join(fields, " | ") + " |"
	}
	headings := line(func(column int) string { return escape(t.Columns[column].Title) })
	alignments := line(func(column int) string {
		if t.Columns[column].Look == Number {
			return "--:"
		}
		return "---"
	})
	var rows []string
	for _, row := range t.Rows {
		rows = append(rows, line(func(column int) string { return cellAt(row, column).markdown(t.Columns[column].Look) }))
	}
	m.longBlock([]string{headings, alignments}, rows)
}

func (c Cell) markdown(look Look) string {
	write := escape
	if look == Code {
		write = func(text string) string { return pipes.Replace(codeSpan(text)) }
	}
	var text string
	switch {
	case c.Text == "":
	case c.Tone == Subheading:
		text = strings.TrimSuffix(bold(c.Text)+": "+escape(c.Aside), ": ")
	case c.Tone == Bad || c.Tone == Warning:
		text = bold(c.Text + c.bracketedAside())
	default:
		text = write(c.Text + c.bracketedAside())
	}
	if c.Remark != "" {
		text += "<br>" + write(c.Remark)
	}
	return text
}

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#]")
	// GitHub makes links and mentions of these even when they are escaped.
	autolinks = strings.NewReplacer("@", "@\u200b", "://", ":\u200b//", "www.", "www\u200b.")
	// pipes keeps a table's cell whole around a code span. Renderers disagree on a backslash
	// before an escaped pipe, so that one is spelled out.
	pipes = strings.NewReplacer(`\|`, `\x5c\|`, "|", `\|`)
)

// escape keeps prose from being read as markup.
func escape(text string) string {
	return autolinks.Replace(markup.ReplaceAllString(strings.TrimSpace(tty.Line(text)), `\$0`))
}

func bold(text string) string { return "**" + escape(text) + "**" }

// codeSpan shows text as it is: no link, mention, emphasis or HTML.
func codeSpan(text string) string {
	text = tty.Line(text)
	if len(text) > mostInSpan {
		text = strings.ToValidUTF8(text[:mostInSpan], "") + "…"
	}
	fence := fenceAround(text, "`")
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// fenceAround lengthens a fence of backticks until the text cannot end it.
func fenceAround(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
