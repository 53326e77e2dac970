// Package finding is the answer of `schedbench bisect`, and the formats in which it is written.
package finding

import (
	"fmt"
	"math"
	"strings"

	"github.com/schedbench/schedbench/ci/internal/search"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Finding is where a slowdown came from.
type Finding struct {
	Outcome search.Outcome
	// Row is the one that was followed. It is zero if none regressed between the ends.
	Row results.Row
	// Commits hold the slowdown, oldest first, and Before is the commit before them. If one was found, it is the only one.
	Commits []results.Commit
	Before  results.Commit
	// Merge, if set, brought the commit that was found to the bad end's branch.
	Merge *results.Commit
	// Change is the fraction by which Commits changed the row, and Total that between the ends. Either is nil if it was not measured.
	Change, Total *stats.Estimate
	// Time is the fraction by which Commits changed the same benchmark's time, if the row is its fuel. Else it is nil.
	Time     *stats.Estimate
	Skipped  []Skip
	Grown    []verdict.Growth
	Warnings []string
}

// Skip is a commit that does not build or run.
type Skip struct {
	results.Commit
	Cause string `json:"cause"`
}

// ExitCode is 0 if a commit was found, and else 3.
func (f *Finding) ExitCode() exit.Code {
	if f.Outcome == search.Found {
		return exit.OK
	}
	return exit.Inconclusive
}

// Summary is the finding in one line.
func (f *Finding) Summary() string {
	span := fmt.Sprintf("%s..%s", f.Before.Short(), f.Commits[len(f.Commits)-1].Short())
	switch f.Outcome {
	case search.Found:
		return "FOUND: " + Describe(f.Commits[0])
	case search.Spread:
		return fmt.Sprintf("SPREAD: no one commit has most of the slowdown; it builds up over the %d commits of %s", len(f.Commits), span)
	case search.Hidden:
		return fmt.Sprintf("CANNOT TELL: the slowdown is among the %d commits of %s, and all but the last were skipped", len(f.Commits), span)
	case search.Same:
		return fmt.Sprintf("NO SLOWDOWN: none could be shown over %s; name the --workload or --tier that shows it, or lower the threshold with --policy", span)
	}
	return fmt.Sprintf("CANNOT TELL: the search got no further than %s; use a quieter machine, or raise --rounds, --sample-time or --time-limit", span)
}

// Describe names a commit within a line.
func Describe(c results.Commit) string { return c.Short() + " " + tty.Line(c.Subject) }

// The most commits, and lines of a skipped commit's cause, that the text has.
const mostCommits, mostCauseLines = 20, 3

// Page lays the finding out for people.
func (f *Finding) Page() layout.Page {
	var facts layout.Facts
	add := func(name, value string) { facts = append(facts, layout.Fact{Name: name, Value: value}) }
	if f.Row.Name != "" {
		add("row", f.Row.Title())
	}
	if f.Total != nil {
		add("ends", describeChange(*f.Total))
	}
	if f.Outcome != search.Same {
		for _, c := range f.Commits[:min(len(f.Commits), mostCommits)] {
			add("commit", c.Hash+" "+c.Subject)
		}
		if more := len(f.Commits) - mostCommits; more > 0 {
			add("commit", fmt.Sprintf("and %d more", more))
		}
	}
	if f.Change != nil {
		add("change", describeChange(*f.Change)+" against "+Describe(f.Before))
	}
	if f.Time != nil {
		add("time", describeChange(*f.Time))
	}
	if f.Merge != nil {
		add("merged", Describe(*f.Merge))
	}
	for _, g := range f.Grown {
		add("grew", g.String())
	}
	for _, s := range f.Skipped {
		cause := strings.Split(s.Cause, "\n")
		add("skipped", Describe(s.Commit)+": "+strings.Join(cause[:min(len(cause), mostCauseLines)], ": "))
	}
	for _, warning := range f.Warnings {
		add("warning", warning)
	}
	return layout.Page{Title: "schedbench bisect", Blocks: []layout.Block{facts}, Conclusion: layout.Paragraph{Text: f.Summary()}}
}

func describeChange(e stats.Estimate) string {
	if math.IsInf(e.Center, 0) {
		return human.Change(e.Center)
	}
	return human.Fraction.Difference(e)
}
