// Package terminal prints a summary: each plugin's sentence, a table for each
// tier, and the notices. Package reports calls it for WriteTable and for the text format.
package terminal

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// defaultWidth is for output whose width is unknown. No paragraph is wider.
const defaultWidth = 100

// style is an ANSI graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

type printer struct {
	strings.Builder
	width int
	color bool
}

// Write prints s within width columns, or 100 if width is 0, with ANSI colours if color is set.
func Write(w io.Writer, s *summary.Summary, width int, color bool) error {
	p := &printer{width: cmp.Or(width, defaultWidth), color: color}
	for _, h := range s.Headlines {
		p.paragraph(h.Plugin, "", "", bold)
		p.paragraph(h.Sentence, "  ", "  ", plain)
		p.WriteString("\n")
	}
	sections := s.Sections()
	for _, section := range sections {
		p.paragraph(section.Heading(), "", "", bold)
		p.table(section)
	}
	p.footprints(s.Footprints())
	if work := s.Work(); len(work) > 0 {
		p.paragraph("Share of work", "", "", bold)
		for _, sentence := range work {
			p.paragraph(sentence, "  ", "    ", plain)
		}
		p.WriteString("\n")
	}
	if placements := s.Placements(); len(placements) > 0 {
		p.paragraph("Placement", "", "", bold)
		for _, placement := range placements {
			p.paragraph(placement.Sentence(), "  ", "    ", plain)
		}
		p.WriteString("\n")
	}
	if len(sections) > 0 {
		p.paragraph(s.Legend(), "", "", dim)
	}
	if len(s.Notices) > 0 && len(sections) > 0 {
		p.WriteString("\n")
	}
	p.notices(s.Notices)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *printer) notices(notices []summary.Notice) {
	for _, notice := range notices {
		look := yellow
		if notice.Severe {
			look = red
		}
		p.paragraph(notice.Title+": "+notice.Text, "", "  ", look)
	}
}

// paragraph wraps text at spaces only, so that a path in it can be copied.
// indent starts the first line, and hang the others.
func (p *printer) paragraph(text, indent, hang string, look style) {
	line := indent
	for i, word := range strings.Split(human.KeepUnits(human.Line(text)), " ") {
		word = strings.ReplaceAll(word, "\u00a0", " ")
		switch {
		case i == 0:
			line += word
		case width(line)+1+width(word) > min(p.width, defaultWidth):
			p.WriteString(p.paint(line, look) + "\n")
			line = hang + word
		default:
			line += " " + word
		}
	}
	p.WriteString(p.paint(line, look) + "\n")
}

func (p *printer) paint(text string, look style) string {
	if !p.color || look == plain || text == "" {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

func width(text string) int { return utf8.RuneCountInString(text) }
