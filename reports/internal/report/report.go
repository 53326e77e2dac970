// Package report opens results or a history, and writes them in the format that is asked for.
package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Report is one or more results, ready to be written in any [Format].
type Report struct{ content summary.Report }

// New returns the report of one result.
func New(r *results.Result) *Report {
	return &Report{summary.Report{History: []*summary.Summary{summary.New(r)}}}
}

// Open reads result folders or Go benchmark files. The report is about the
// newest, and shows the trend over all. Folders are put in the order of their commits,
// or else in which they were started; with a plain file among them, the order of paths holds.
func Open(paths ...string) (*Report, error) {
	var all []*results.Result
	for _, path := range paths {
		// A pattern such as results/* has results/latest twice.
		if slices.ContainsFunc(all, func(r *results.Result) bool { return sameFile(r.Path, path) }) {
			continue
		}
		r, err := results.Open(path)
		if err != nil {
			return nil, err
		}
		if len(all) > 0 && areShards(all[0], r) {
			return nil, fmt.Errorf("%s and %s are different shards, not results over time; to report them as one, give the folder that holds them", all[0].Path, path)
		}
		all = append(all, r)
	}
	if len(all) == 0 {
		return nil, errors.New("no result was given")
	}
	order(context.Background(), all)
	report := &Report{}
	for _, r := range all {
		report.content.History = append(report.content.History, summary.New(r))
	}
	return report, nil
}

func areShards(a, b *results.Result) bool {
	if len(a.Folders) != 1 || len(b.Folders) != 1 {
		return false
	}
	x := a.Folders[0].Run.Plan.Shard
	y := b.Folders[0].Run.Plan.Shard
	return x != "" && y != "" && x != y
}

// CompareWith adds what changed since base, as the gate judges it under a policy.
func (r *Report) CompareWith(base *results.Result, p *policy.Policy) error {
	changes, err := judge.Judge(base, r.content.Head().Result, p)
	if err != nil {
		return err
	}
	r.content.Base = summary.New(base)
	r.content.Changes = changes
	for _, s := range r.content.History {
		if sameFile(s.Result.Path, base.Path) {
			r.content.Base = s
		}
	}
	return nil
}

// DefaultPath is where the page belongs: in the newest result's folder, or beside its file.
func (r *Report) DefaultPath() string {
	head := r.content.Head().Result
	if len(head.Folders) > 0 {
		return filepath.Join(head.Path, results.ReportFile)
	}
	if info, err := os.Lstat(head.Path); err != nil || !info.Mode().IsRegular() {
		return results.ReportFile
	}
	return head.Path + ".html"
}

// WriteFile writes the report to path, whole or not at all. It refuses to
// replace a file that the report was read from.
func (r *Report) WriteFile(path string, format Format) error {
	for _, s := range r.content.All() {
		if slices.ContainsFunc(inputs(s.Result), func(input string) bool { return sameFile(input, path) }) {
			return fmt.Errorf("%s is part of the result %s; write the report to another file", path, s.Result.Path)
		}
	}
	var content bytes.Buffer
	if err := r.Write(&content, format); err != nil {
		return err
	}
	if err := replaceFile(path, content.Bytes()); err != nil {
		return fmt.Errorf("cannot write the report to %s: %w", path, err)
	}
	return nil
}

// inputs lists the files that make up a result.
func inputs(r *results.Result) []string {
	if len(r.Folders) == 0 {
		return []string{r.Path}
	}
	var paths []string
	for _, folder := range r.Folders {
		paths = append(paths, filepath.Join(folder.Dir, results.BenchFile), filepath.Join(folder.Dir, results.RunFile))
		for _, sample := range folder.Run.Finished {
			paths = append(paths, filepath.Join(folder.Dir, sample.File))
		}
		for _, profile := range folder.Run.Profiles {
			paths = append(paths, filepath.Join(folder.Dir, profile.File))
		}
	}
	return paths
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
