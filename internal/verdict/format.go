package verdict

import (
	"io"
	"slices"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// Format is a way to write a verdict.
type Format string

// The formats.
const (
	// Text is a table, in colour only on a terminal and without NO_COLOR.
	Text Format = "text"
	// Markdown is for a pull request or a job summary.
	Markdown Format = "markdown"
	// JSON has every row and figure.
	JSON Format = "json"
	// JUnit is XML with a test case for each row.
	JUnit Format = "junit"
)

// Formats lists them all.
var Formats = []Format{Text, Markdown, JSON, JUnit}

// FormatNames lists the names of the [Formats].
func FormatNames() (names []string) {
	for _, f := range Formats {
		names = append(names, string(f))
	}
	return names
}

// FileName is what a kept verdict is called in the format.
func (f Format) FileName() string {
	return "verdict." + map[Format]string{Text: "txt", Markdown: "md", JSON: "json", JUnit: "xml"}[f]
}

// MarshalText returns the format's name.
func (f Format) MarshalText() ([]byte, error) { return []byte(f), nil }

// UnmarshalText accepts the name of a format.
func (f *Format) UnmarshalText(text []byte) error {
	if !slices.Contains(Formats, Format(text)) {
		return yamlfile.Unknown("format", string(text), FormatNames())
	}
	*f = Format(text)
	return nil
}

// Write prints the verdict.
func (v *Verdict) Write(w io.Writer, f Format) error {
	switch f {
	case Text:
		return v.Page().WriteText(w)
	case Markdown:
		return v.Page().WriteMarkdown(w)
	case JSON:
		return writeJSON(w, v)
	case JUnit:
		return writeJUnit(w, v)
	}
	return yamlfile.Unknown("format", string(f), FormatNames())
}
