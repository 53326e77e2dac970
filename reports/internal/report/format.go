package report

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/reports/internal/digest"
	"github.com/schedbench/schedbench/reports/internal/export"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/page"
)

// Format is a way to write a [Report].
type Format string

// The formats.
const (
	// HTML is the whole report as one self-contained page.
	HTML Format = "html"
	// Text is the answer, each tier's table, any trend and, with a base, the gate's verdict.
	Text Format = "text"
	// Markdown is the same, for a pull request.
	Markdown Format = "markdown"
	// SVG is the answer's chart, for light and dark pages.
	SVG Format = "svg"
	// CSV has a row for each arm of each metric.
	CSV Format = "csv"
	// JSON has the page's figures, unrounded.
	JSON Format = "json"
)

// ParseFormat returns the format of the given name.
func ParseFormat(name string) (Format, error) {
	if format := Format(name); slices.Contains([]Format{HTML, Text, Markdown, SVG, CSV, JSON}, format) {
		return format, nil
	}
	return "", unknownFormat(name)
}

func unknownFormat(name string) error {
	return fmt.Errorf("there is no format %q; use html, text, markdown, svg, csv or json", name)
}

// FormatOf returns the format that a file's extension stands for. No extension is [HTML].
func FormatOf(path string) (Format, error) {
	extensions := map[string]Format{"": HTML, ".html": HTML, ".htm": HTML, ".txt": Text, ".md": Markdown, ".svg": SVG, ".csv": CSV, ".json": JSON}
	format, ok := extensions[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return "", fmt.Errorf("the extension of %s names no format; use .html, .txt, .md, .svg, .csv or .json", path)
	}
	return format, nil
}

// WriteBrief writes the start of the [Text], cut to fit a screen.
func (r *Report) WriteBrief(w io.Writer) error { return digest.Brief(&r.content).WriteText(w) }

// Write writes the report to w.
func (r *Report) Write(w io.Writer, format Format) error {
	head := r.content.Head()
	switch format {
	case HTML:
		return page.Write(w, &r.content)
	case Text:
		return digest.Report(&r.content).WriteText(w)
	case Markdown:
		return digest.Report(&r.content).WriteMarkdown(w)
	case CSV:
		return export.CSV(w, &r.content)
	case JSON:
		return export.JSON(w, &r.content)
	case SVG:
		poster := figure.NewMaker(&r.content).AnswerChart(head, true)
		if poster == nil {
			return errors.New(head.Result.Path + " has no sample to draw; the html format says what went wrong")
		}
		_, err := io.WriteString(w, poster.Chart.Standalone(poster.Title))
		return err
	}
	return unknownFormat(string(format))
}
