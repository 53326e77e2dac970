package finding

import (
	"io"

	"github.com/schedbench/schedbench/ci/internal/search"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// jsonFormatVersion changes when a field goes or changes its meaning.
const jsonFormatVersion = 1

type jsonFinding struct {
	FormatVersion int            `json:"formatVersion"`
	Outcome       search.Outcome `json:"outcome"`
	ExitCode      exit.Code      `json:"exitCode"`
	Summary       string         `json:"summary"`
	// Commit is null unless one was found.
	Commit   *string          `json:"commit"`
	Name     results.Name     `json:"benchmark,omitempty"`
	Unit     string           `json:"unit,omitempty"`
	Change   *float64         `json:"change"`
	Lo       *float64         `json:"lo"`
	Hi       *float64         `json:"hi"`
	Total    *float64         `json:"total"`
	Time     *float64         `json:"timeChange,omitempty"`
	Before   string           `json:"before"`
	Range    []results.Commit `json:"range"`
	Merge    *results.Commit  `json:"merge,omitempty"`
	Skipped  []Skip           `json:"skipped"`
	Grown    []verdict.Growth `json:"grown"`
	Warnings []string         `json:"warnings"`
}

// WriteJSON writes the finding for other programs.
func (f *Finding) WriteJSON(w io.Writer) error {
	doc := jsonFinding{
		FormatVersion: jsonFormatVersion,
		Outcome:       f.Outcome,
		ExitCode:      f.ExitCode(),
		Summary:       f.Summary(),
		Name:          f.Row.Name,
		Unit:          f.Row.Unit,
		Before:        f.Before.Hash,
		Range:         f.Commits,
		Merge:         f.Merge,
		// An empty list is written as one, and not as null.
		Skipped:  append([]Skip{}, f.Skipped...),
		Grown:    append([]verdict.Growth{}, f.Grown...),
		Warnings: append([]string{}, f.Warnings...),
	}
	if f.Outcome == search.Found {
		doc.Commit = &f.Commits[0].Hash
	}
	if f.Change != nil {
		doc.Change = layout.Finite(f.Change.Center)
		doc.Lo = layout.Finite(f.Change.Lo)
		doc.Hi = layout.Finite(f.Change.Hi)
	}
	if f.Time != nil {
		doc.Time = layout.Finite(f.Time.Center)
	}
	if f.Total != nil {
		doc.Total = layout.Finite(f.Total.Center)
	}
	return layout.WriteJSON(w, doc)
}
