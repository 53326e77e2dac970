package ci

import (
	"io"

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

type format struct {
	name      Format
	extension string
	write     func(io.Writer, *Verdict) error
}

var formats = []format{
	{Text, "txt", writeText},
	{Markdown, "md", writeMarkdown},
	{JSON, "json", writeJSON},
	{JUnit, "xml", writeJUnit},
}

func (f Format) find() (format, error) {
	var names []string
	for _, known := range formats {
		if known.name == f {
			return known, nil
		}
		names = append(names, string(known.name))
	}
	return format{}, yamlfile.Unknown("format", string(f), names)
}

// MarshalText returns the format's name.
func (f Format) MarshalText() ([]byte, error) { return []byte(f), nil }

// UnmarshalText accepts the name of a format.
func (f *Format) UnmarshalText(text []byte) error {
	known, err := Format(text).find()
	if err == nil {
		*f = known.name
	}
	return err
}

// Write prints the verdict.
func (v *Verdict) Write(w io.Writer, f Format) error {
	known, err := f.find()
	if err != nil {
		return err
	}
	return known.write(w, v)
}
