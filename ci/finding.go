package ci

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/schedbench/schedbench/ci/internal/bisect"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/results"
)

// Outcome is how a [Bisect] ended.
type Outcome string

// The outcomes.
const (
	// Found means that one commit has at least two thirds of the slowdown, measured against its parent.
	Found = Outcome(bisect.Found)
	// Spread means that several commits share it.
	Spread = Outcome(bisect.Spread)
	// AmongSkipped means that it came with commits that do not build or run, or with the next one.
	AmongSkipped = Outcome(bisect.Hidden)
	// Unsure means that noise or the time limit kept the range from being narrowed.
	Unsure = Outcome(bisect.Unsure)
	// NoSlowdown means that the bad end could not be shown to be worse than the good one.
	NoSlowdown = Outcome(bisect.Same)
)

// Finding is the answer of a [Bisect].
type Finding struct {
	Outcome Outcome
	// Name and Unit are those of the row that was followed, and empty if none regressed between the ends.
	Name results.Name
	Unit string
	// Commits hold the slowdown, oldest first, and Before is the commit before them. If one was [Found], it is the only one.
	Commits []results.Commit
	Before  results.Commit
	// Merge, if set, brought the commit that was found to the bad end's branch.
	Merge *results.Commit
	// Change is the fraction by which Commits changed the row, and Total that between the ends. Either is nil if it was not measured.
	Change, Total *results.Estimate
	Skipped       []Skip
	Grown         []Growth
	Warnings      []string
}

// Skip is a commit that does not build or run.
type Skip struct {
	results.Commit
	Cause string `json:"cause"`
}

// ExitCode is 0 if a commit was found, and else 3.
func (f *Finding) ExitCode() int {
	if f.Outcome == Found {
		return int(exit.OK)
	}
	return int(exit.Inconclusive)
}

// Summary is the finding in one line.
func (f *Finding) Summary() string {
	span := fmt.Sprintf("%s..%s", f.Before.Short(), f.Commits[len(f.Commits)-1].Short())
	switch f.Outcome {
	case Found:
		return "FOUND: " + describeCommit(f.Commits[0])
	case Spread:
		return fmt.Sprintf("SPREAD: no one commit has most of the slowdown; it builds up over the %d commits of %s", len(f.Commits), span)
	case AmongSkipped:
		return fmt.Sprintf("CANNOT TELL: the slowdown is among the %d commits of %s, and all but the last were skipped", len(f.Commits), span)
	case NoSlowdown:
		return fmt.Sprintf("NO SLOWDOWN: none could be shown over %s; name the --workload or --tier that shows it, or lower the threshold with --policy", span)
	}
	return fmt.Sprintf("CANNOT TELL: the search got no further than %s; use a quieter machine, or raise --rounds, --sample-time or --time-limit", span)
}

func describeCommit(c results.Commit) string { return c.Short() + " " + tty.Line(c.Subject) }

// Write prints the finding as [Text] or [JSON].
func (f *Finding) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		_, err := io.WriteString(w, f.text())
		return err
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(f.json())
	}
	return fmt.Errorf("bisect has no format %q; use text or json", format)
}

func (f *Finding) text() string {
	var b strings.Builder
	line := func(label, text string) { fmt.Fprintf(&b, "%-9s %s\n", label+":", tty.Line(text)) }
	change := func(e *results.Estimate) string {
		if !e.Bounded() || e.Lo == e.Hi {
			return signedPercent(e.Center)
		}
		return fmt.Sprintf("%s (%s to %s)", signedPercent(e.Center), signedPercent(e.Lo), signedPercent(e.Hi))
	}
	if f.Name != "" {
		line("row", string(f.Name)+" "+f.Unit)
	}
	if f.Total != nil {
		line("ends", change(f.Total))
	}
	const most = 20
	for i, c := range f.Commits {
		if f.Outcome != NoSlowdown && i < most {
			line("commit", c.Hash+" "+c.Subject)
		} else if f.Outcome != NoSlowdown && i == most {
			line("commit", fmt.Sprintf("and %d more", len(f.Commits)-most))
		}
	}
	if f.Change != nil {
		line("change", change(f.Change)+" against "+describeCommit(f.Before))
	}
	if f.Merge != nil {
		line("merged", describeCommit(*f.Merge))
	}
	for _, g := range f.Grown {
		line("grew", g.String())
	}
	for _, s := range f.Skipped {
		const mostLines = 3
		cause := strings.Split(s.Cause, "\n")
		line("skipped", describeCommit(s.Commit)+": "+strings.Join(cause[:min(len(cause), mostLines)], ": "))
	}
	for _, warning := range f.Warnings {
		line("warning", warning)
	}
	return b.String() + f.Summary() + "\n"
}

type jsonFinding struct {
	FormatVersion int     `json:"formatVersion"`
	Outcome       Outcome `json:"outcome"`
	ExitCode      int     `json:"exitCode"`
	Summary       string  `json:"summary"`
	// Commit is null unless one was found.
	Commit   *string          `json:"commit"`
	Name     results.Name     `json:"benchmark,omitempty"`
	Unit     string           `json:"unit,omitempty"`
	Change   *float64         `json:"change"`
	Lo       *float64         `json:"lo"`
	Hi       *float64         `json:"hi"`
	Total    *float64         `json:"total"`
	Before   string           `json:"before"`
	Range    []results.Commit `json:"range"`
	Merge    *results.Commit  `json:"merge,omitempty"`
	Skipped  []Skip           `json:"skipped"`
	Grown    []Growth         `json:"grown"`
	Warnings []string         `json:"warnings"`
}

func (f *Finding) json() jsonFinding {
	doc := jsonFinding{
		FormatVersion: jsonFormatVersion, Outcome: f.Outcome, ExitCode: f.ExitCode(), Summary: f.Summary(), Name: f.Name, Unit: f.Unit,
		Before: f.Before.Hash, Range: f.Commits, Merge: f.Merge,
		Skipped: append([]Skip{}, f.Skipped...), Grown: append([]Growth{}, f.Grown...), Warnings: append([]string{}, f.Warnings...),
	}
	if f.Outcome == Found {
		doc.Commit = &f.Commits[0].Hash
	}
	if e := f.Change; e != nil {
		doc.Change, doc.Lo, doc.Hi = finite(e.Center), finite(e.Lo), finite(e.Hi)
	}
	if f.Total != nil {
		doc.Total = finite(f.Total.Center)
	}
	return doc
}
