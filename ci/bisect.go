package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/schedbench/schedbench/ci/internal/bisect"
	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	vcs "github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf/results"
)

// Bisect is one use of `schedbench bisect`. Its fields are as a [Gate]'s, but
// Measure.TimeLimit has no default and bounds the building too, Measure.Out keeps
// the results of the two commits around the answer, and nothing is verified.
type Bisect struct {
	// Good and Bad are commits of the repository around the working directory. Good is an ancestor of Bad.
	Good, Bad string
	// One of Package and BuildCommand must be set.
	Package, BuildCommand string
	Policy                string
	Measure               Measure
	Schedbench            string
	Progress              io.Writer
}

// Run looks for the commit that made the guest slower. An error means that there was no search.
func (b Bisect) Run(ctx context.Context) (*Finding, error) {
	f, err := b.run(ctx)
	if ctx.Err() != nil {
		return nil, exit.With(exit.Failed, errors.New("interrupted; nothing was found"))
	}
	return f, option.RewordError(ctx, "Measure", err, "--package", "Bisect.Package", "--build-command", "Bisect.BuildCommand", "--policy", "Bisect.Policy")
}

func (b Bisect) run(ctx context.Context) (f *Finding, err error) {
	g := Gate{
		Against: b.Good, Package: b.Package, BuildCommand: b.BuildCommand, Policy: b.Policy, Measure: b.Measure,
		Schedbench: b.Schedbench, Progress: cmp.Or(b.Progress, b.Measure.Progress, io.Discard),
	}
	if b.Good == "" || b.Bad == "" || !g.buildsOwn() {
		return nil, errors.New("give the commits GOOD and BAD, and say how to build one with --package or --build-command")
	}
	if err := g.check(); err != nil {
		return nil, err
	}
	// A commit may well have changed the guest's answers.
	g.Measure.NoVerify, g.Measure.Out = true, ""
	s := &bisection{gate: g, built: map[string]measure.Build{}, sessions: map[[3]string]*measure.Session{}}
	if s.policy, err = LoadPolicy(b.Policy); err != nil {
		return nil, err
	}
	if s.scratch, err = newScratch(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.scratch.Close()) }()
	if s.builder, err = g.newBuilder(ctx, s.scratch.Dir); err != nil {
		return nil, err
	}
	if s.commits, err = commitsBetween(ctx, s.builder.Repository, b.Good, b.Bad); err != nil {
		return nil, err
	}
	bounded := ctx
	if b.Measure.TimeLimit > 0 {
		var cancel context.CancelFunc
		bounded, cancel = awake.WithTimeoutCause(ctx, b.Measure.TimeLimit, errOvertime)
		defer cancel()
	}
	if f, err = s.find(bounded); err != nil && bounded.Err() == nil {
		return nil, err
	} else if err != nil {
		f.Warnings = append(f.Warnings, moreTime)
	}
	f.Skipped = s.skipped
	if b.Measure.Out != "" && s.answer != nil {
		if err := s.answer.Keep(b.Measure.Out); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return f, nil
}

func commitsBetween(ctx context.Context, repository *vcs.Repository, good, bad string) ([]vcs.Commit, error) {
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
func (s *bisection) find(ctx context.Context) (*Finding, error) {
	r, why, err := s.searchEnds(ctx)
	f := s.finding(r)
	if why != "" {
		f.Warnings = []string{why}
	}
	if err != nil || why != "" {
		return f, err
	}
	before, last := s.commits[r.Before], s.commits[r.Last]
	// A merge is as slow as some commit of the branch that it brought in, unless the two sides only clash.
	for r.Outcome == bisect.Found && len(last.Parents) == 2 && last.Parents[0] == before.Hash {
		inner, err := s.searchBranch(ctx, last)
		if err != nil || inner.Outcome != bisect.Found || inner.Change.Center() < r.Change.Center()/2 {
			f.Warnings = append(f.Warnings, "this is a merge, and no one commit of its branch was shown to have the slowdown")
			break
		}
		found := s.finding(inner)
		found.Total, found.Merge = f.Total, cmp.Or(f.Merge, new(last.Commit))
		f, r, before, last = found, inner, s.commits[inner.Before], s.commits[inner.Last]
	}
	s.explain(ctx, f, before, last)
	return f, nil
}

func (s *bisection) searchBranch(ctx context.Context, merge vcs.Commit) (bisect.Result, error) {
	fork, err := s.builder.Repository.MergeBase(ctx, merge.Parents[0], merge.Parents[1])
	if err == nil {
		s.commits, err = commitsBetween(ctx, s.builder.Repository, fork.Hash, merge.Parents[1])
	}
	if err != nil {
		return bisect.Result{}, err
	}
	fmt.Fprintf(s.gate.Progress, "%s is a merge; searching the %d commits of its branch\n", merge.Short(), len(s.commits)-1)
	return s.search(ctx, 0)
}

// searchEnds finds a row in which the ends differ, and searches it. If there is none, it says why.
func (s *bisection) searchEnds(ctx context.Context) (r bisect.Result, why string, err error) {
	unsure, same := bisect.Result{Outcome: bisect.Unsure, Last: len(s.commits) - 1}, bisect.Result{Outcome: bisect.Same, Last: len(s.commits) - 1}
	good, bad := s.commits[0], s.commits[len(s.commits)-1]
	for _, c := range []vcs.Commit{good, bad} {
		if _, err := s.build(ctx, c); err != nil {
			return unsure, "", err
		}
	}
	ends := builds{s.built[good.Hash], s.built[bad.Hash], good.Short(), bad.Short()}
	if err := s.gate.checkBuilds(ends, s.builder); err != nil || s.gate.identical(ends) {
		return same, "the two ends build to the same bytes", err
	}

	// Most slowdowns show on the main workload, where a glance takes seconds. The search confirms them.
	if _, err := s.chooseRow(ctx, ends, true); err != nil {
		return unsure, "", err
	}
	if s.subject != nil {
		if r, err = s.search(ctx, s.row.Threshold); err != nil || r.Outcome != bisect.Same {
			return r, "", err
		}
	}
	v, err := s.chooseRow(ctx, ends, false)
	if err != nil {
		return unsure, "", err
	}
	if why = "the gate on the two ends says " + v.Summary(); s.subject == nil && v.ExitCode() == int(exit.Inconclusive) {
		return unsure, why, nil
	} else if s.subject == nil {
		return same, why, nil
	}
	// If the ends look alike without their extreme rounds, those may hold a rare slow pod.
	for _, s.byMeans = range []bool{false, true} {
		if r, err = s.search(ctx, s.row.Threshold/2); err != nil || r.Outcome != bisect.Same {
			return r, "", err
		}
	}
	return unsure, why + ", and measuring them again did not confirm that", nil
}

// chooseRow gates the two ends, and picks a row that regressed, a pod's time if it can.
// After a mere glance it falls back on the pod's time that looks worst.
func (s *bisection) chooseRow(ctx context.Context, ends builds, glance bool) (*Verdict, error) {
	dir, err := os.MkdirTemp(s.scratch.Dir, "ends-")
	if err != nil {
		return nil, err
	}
	plan := s.gate.newSchedule(s.gate.newSession(s.policy, s.scratch, dir, ends), s.policy, ends)
	plan.glance, plan.noProfiles = glance, true
	v, err := plan.judgeInTime(ctx)
	if err == nil && len(v.Failures) > 0 {
		err = exit.With(exit.Failed, errors.New(strings.Join(v.Failures, "\n")))
	}
	if err != nil {
		return nil, err
	}
	isTime := func(r Row) bool { return r.Unit == results.UnitTime && r.Name.Get("point") == "" }
	s.row, s.subject = Row{}, nil
	for _, wanted := range []func(Row) bool{
		func(r Row) bool { return r.Status == Regressed && isTime(r) },
		func(r Row) bool { return r.Status == Regressed },
		func(r Row) bool { return glance && isTime(r) && r.compared() },
	} {
		for _, r := range v.Rows {
			// An arm that --arm added is the same at every commit.
			isBuilt := ends.head.Kind != measure.Guest || r.Name.Get("arm") == results.ArmWasm
			if r.Judged && isBuilt && wanted(r) {
				s.row, s.subject = r, plan.subjects[comparisonID(r.Name)]
				fmt.Fprintf(s.gate.Progress, "following %s over %d commits\n", r.title(), len(s.commits)-1)
				return v, nil
			}
		}
	}
	return v, nil
}

func (s *bisection) finding(r bisect.Result) *Finding {
	f := &Finding{Outcome: Outcome(r.Outcome), Name: s.row.Name, Unit: s.row.Unit, Before: s.commits[r.Before].Commit}
	for _, c := range s.commits[r.Before+1 : r.Last+1] {
		f.Commits = append(f.Commits, c.Commit)
	}
	f.Change, f.Total = s.estimate(r.Change), s.estimate(r.Total)
	return f
}

// explain names the functions that grew from one commit to another.
func (s *bisection) explain(ctx context.Context, f *Finding, before, last vcs.Commit) {
	fmt.Fprintf(s.gate.Progress, "taking profiles of %s and %s\n", before.Short(), last.Short())
	b := s.subject.batch
	b.Rounds, b.Profiles = 1, true
	session, base, head, err := s.take(ctx, before, last, nil, b)
	if err != nil {
		f.Warnings = append(f.Warnings, "no profiles were taken: "+strings.ReplaceAll(err.Error(), "\n", ": "))
		return
	}
	v := Verdict{Rows: []Row{s.row}}
	if v.explain(base, head); len(v.Grown) == 0 {
		v.Warnings = append(v.Warnings, noGrowth)
	}
	session.Base.Source, session.Head.Source = &results.Source{Commit: before.Commit}, &results.Source{Commit: last.Commit}
	f.Grown, f.Warnings, s.answer = v.Grown, append(f.Warnings, v.Warnings...), session
}

// fraction turns a worsening on the scale of [bisection.Measure] into a change of the row.
func (s *bisection) fraction(by float64) float64 {
	if s.row.HigherIsBetter {
		by = -by
	}
	if s.isCount() {
		return change(s.row.Base.Center, s.row.Base.Center+by)
	}
	return math.Expm1(by)
}
