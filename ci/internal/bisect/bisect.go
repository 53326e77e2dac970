// Package bisect is the whole of `schedbench bisect`. It gates the two ends to choose a row,
// and then builds and measures the commits that package search asks for.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/finding"
	"github.com/schedbench/schedbench/ci/internal/gate"
	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/ci/internal/schedule"
	"github.com/schedbench/schedbench/ci/internal/scratch"
	"github.com/schedbench/schedbench/ci/internal/search"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Bisect is one use of `schedbench bisect`. Its fields are as a [gate.Gate]'s, but
// Measure.TimeLimit has no default and bounds the building too, Measure.Out keeps
// the results of the two commits around the answer, and nothing is verified.
type Bisect struct {
	// Good and Bad are commits of the repository around the working directory. If Good is on
	// another branch, the search starts at their merge base.
	Good, Bad string
	// One of Package and BuildCommand must be set.
	Package, BuildCommand string
	Policy                string
	Measure               request.Request
	Schedbench            string
	AddedPlugins          []string
	Progress              io.Writer
}

// Run looks for the commit that made the guest slower. An error means that there was no search.
func (b Bisect) Run(ctx context.Context) (*finding.Finding, error) {
	f, err := b.run(ctx)
	if ctx.Err() != nil {
		return nil, exit.With(exit.Failed, errors.New("interrupted; nothing was found"))
	}
	return f, err
}

func (b Bisect) run(ctx context.Context) (f *finding.Finding, err error) {
	if b.Good == "" || b.Bad == "" || b.Package+b.BuildCommand == "" {
		return nil, errors.New("give the commits GOOD and BAD, and say how to build one with --package or --build-command")
	}
	g := gate.Gate{
		Against:      b.Good,
		Package:      b.Package,
		BuildCommand: b.BuildCommand,
		Policy:       b.Policy,
		Measure:      b.Measure,
		Schedbench:   b.Schedbench,
		AddedPlugins: b.AddedPlugins,
		Progress:     cmp.Or(b.Progress, io.Discard),
	}
	if err := g.Check(); err != nil {
		return nil, err
	}
	g.Measure.NoVerify = true // A commit may well have changed the guest's answers.
	g.Measure.Out = ""
	s := &bisection{gate: g, built: map[string]builder.Build{}, sessions: map[sessionKey]*measure.Session{}}
	if s.policy, err = policy.Load(b.Policy); err != nil {
		return nil, err
	}
	if s.folder, err = scratch.New(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.folder.Close()) }()
	if s.builder, err = g.NewBuilder(ctx, s.folder.Dir); err != nil {
		return nil, err
	}
	start, moved, err := startOf(ctx, s.builder.Repository, b.Good, b.Bad)
	if err != nil {
		return nil, err
	}
	if moved != "" {
		fmt.Fprintln(g.Progress, moved)
	}
	if s.commits, err = commitsBetween(ctx, s.builder.Repository, start, b.Bad); err != nil {
		return nil, err
	}
	if b.Measure.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeoutCause(ctx, b.Measure.TimeLimit, schedule.ErrOvertime)
		defer cancel()
	}
	f, err = s.find(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if err != nil {
		f.Warnings = append(f.Warnings, schedule.MoreTime)
	}
	if moved != "" {
		f.Warnings = append(f.Warnings, moved)
	}
	f.Warnings = append(f.Warnings, s.caveats...)
	f.Skipped = s.skipped
	if b.Measure.Out != "" && s.answer != nil {
		if err := s.answer.Keep(b.Measure.Out); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return f, nil
}

// startOf returns the commit to search from. That is good, unless it is on another
// branch than bad, as a release's tag may be. moved then tells the user so.
func startOf(ctx context.Context, repository *git.Repository, good, bad string) (start, moved string, err error) {
	fork, err := repository.MergeBase(ctx, good, bad)
	if err != nil {
		return "", "", err
	}
	for _, end := range []string{good, bad} {
		if c, err := repository.Resolve(ctx, end); err != nil || c.Hash == fork.Hash {
			return good, "", err
		}
	}
	return fork.Hash, fmt.Sprintf("%s is not an ancestor of %s, so the search starts at their merge base, %s", good, bad, fork.Short()), nil
}

func commitsBetween(ctx context.Context, repository *git.Repository, good, bad string) ([]git.Commit, error) {
	from, goodErr := repository.Resolve(ctx, good)
	to, badErr := repository.Resolve(ctx, bad)
	if err := cmp.Or(goodErr, badErr); err != nil {
		return nil, err
	}
	if from.Hash == to.Hash {
		return nil, fmt.Errorf("%s and %s are the same commit; give one from before the slowdown, and one from after", good, bad)
	}
	return repository.Path(ctx, from, to)
}

// find searches between the ends. With an error it still returns what is known.
func (s *bisection) find(ctx context.Context) (*finding.Finding, error) {
	r, whyNot, err := s.searchEnds(ctx)
	f := &finding.Finding{Row: s.row.Row, Total: s.change(s.row, s.commits[0], s.commits[len(s.commits)-1])}
	before, last := s.place(f, r)
	if whyNot != "" {
		f.Warnings = []string{whyNot}
	}
	searched := err == nil && whyNot == ""
	// A merge is as slow as some commit of the branch that it brought in, unless the two sides only clash.
	for searched && r.Outcome == search.Found && len(last.Parents) == 2 && last.Parents[0] == before.Hash {
		inner, err := s.searchBranch(ctx, last)
		if err != nil || inner.Outcome != search.Found || inner.Change.Center < r.Change.Center/2 {
			f.Warnings = append(f.Warnings, "this is a merge, and no one commit of its branch was shown to have the slowdown")
			break
		}
		f.Merge = cmp.Or(f.Merge, new(last.Commit))
		r = inner
		before, last = s.place(f, r)
	}
	if searched && r.Change != nil && s.row.Exact {
		f.Time = s.timeChange(ctx, before, last)
	}
	if searched {
		s.explain(ctx, f, before, last)
	}
	if r.Change != nil {
		f.Change = s.change(s.row, before, last)
	}
	return f, err
}

// place puts the range of a search's result into the finding, and returns its ends.
func (s *bisection) place(f *finding.Finding, r search.Result) (before, last git.Commit) {
	f.Outcome = r.Outcome
	f.Before = s.commits[r.Before].Commit
	f.Commits = nil
	for _, c := range s.commits[r.Before+1 : r.Last+1] {
		f.Commits = append(f.Commits, c.Commit)
	}
	return s.commits[r.Before], s.commits[r.Last]
}

func (s *bisection) searchBranch(ctx context.Context, merge git.Commit) (search.Result, error) {
	fork, err := s.builder.Repository.MergeBase(ctx, merge.Parents[0], merge.Parents[1])
	if err == nil {
		s.commits, err = commitsBetween(ctx, s.builder.Repository, fork.Hash, merge.Parents[1])
	}
	if err != nil {
		return search.Result{}, err
	}
	fmt.Fprintf(s.gate.Progress, "%s is a merge; searching the %d commits of its branch\n", merge.Short(), len(s.commits)-1)
	return s.search(ctx, 0)
}

// explain names the functions that grew from one commit to another.
func (s *bisection) explain(ctx context.Context, f *finding.Finding, before, last git.Commit) {
	fmt.Fprintf(s.gate.Progress, "taking profiles of %s and %s\n", before.Short(), last.Short())
	session, err := s.session(before, last, nil)
	var base, head *results.Result
	if err == nil {
		base, head, err = session.Take(ctx, s.batch.ForProfiles())
	}
	if err != nil {
		f.Warnings = append(f.Warnings, "no profiles were taken: "+strings.ReplaceAll(err.Error(), "\n", ": "))
		return
	}
	v := &verdict.Verdict{Rows: []verdict.Row{s.row}}
	judge.Explain(v, base, head)
	f.Grown = v.Grown
	f.Warnings = append(f.Warnings, v.Warnings...)
	if len(f.Grown) == 0 {
		f.Warnings = append(f.Warnings, schedule.NoGrowth)
	}
	// The session may be that of other commits with the same builds.
	session.Base.Source = &results.Source{Commit: before.Commit}
	session.Head.Source = &results.Source{Commit: last.Commit}
	s.answer = session
}
