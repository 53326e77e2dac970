package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/finding"
	"github.com/schedbench/schedbench/ci/internal/gate"
	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/ci/internal/schedule"
	"github.com/schedbench/schedbench/ci/internal/scratch"
	"github.com/schedbench/schedbench/ci/internal/search"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// bisection builds commits and measures one row of them. It is a [search.Measurer].
type bisection struct {
	gate    gate.Gate
	policy  *policy.Policy
	folder  *scratch.Folder
	builder *builder.Builder
	// commits are those being searched, from good to bad.
	commits []git.Commit
	// row regressed between the ends, and batch says how to measure it.
	row   verdict.Row
	batch measure.Batch
	// timeRow is the time of the same benchmark.
	timeRow verdict.Row
	// byMeans is set once the slowdown has proved to lie in few of the rounds.
	byMeans bool

	// built is by the commit's hash.
	built    map[string]builder.Build
	sessions map[sessionKey]*measure.Session
	skipped  []finding.Skip
	// caveats are those of the two ends' builds.
	caveats []string
	// answer is the session of the two commits around the slowdown.
	answer *measure.Session
}

// sessionKey has the SHA-256 of a session's builds. third is empty unless three guests share their rounds.
type sessionKey struct{ base, head, third string }

// search looks among the commits for a slowdown of the row by more than a fraction.
func (s *bisection) search(ctx context.Context, least float64) (search.Result, error) {
	settings := search.Settings{Trim: s.trim(), Least: math.Log1p(least)}
	if metric := results.MetricOf(s.row.Row); metric.Count {
		settings.Least = max(least*s.row.Base.Center, metric.Floor.Change)
	}
	return search.Search(ctx, len(s.commits), s, settings)
}

// trim is the share of the rounds at each extreme that the search puts down to stalls of the machine.
func (s *bisection) trim() float64 {
	if s.byMeans {
		return 0
	}
	return 0.2
}

func (s *bisection) build(ctx context.Context, c git.Commit) (builder.Build, error) {
	if built, ok := s.built[c.Hash]; ok {
		return built, nil
	}
	fmt.Fprintf(s.gate.Progress, "building %s\n", finding.Describe(c.Commit))
	built, err := s.builder.Build(ctx, &c.Commit)
	if err == nil {
		s.built[c.Hash] = built
	}
	return built, err
}

// Build names a commit's build by its hash.
func (s *bisection) Build(ctx context.Context, commit int) (string, error) {
	built, err := s.build(ctx, s.commits[commit])
	if errors.Is(err, builder.ErrBuild) {
		return "", s.skip(commit, err)
	}
	return built.SHA256, err
}

func (s *bisection) skip(commit int, cause error) error {
	c := s.commits[commit].Commit
	if !slices.ContainsFunc(s.skipped, func(known finding.Skip) bool { return known.Hash == c.Hash }) {
		fmt.Fprintf(s.gate.Progress, "skipping %s\n", c.Short())
		s.skipped = append(s.skipped, finding.Skip{Commit: c, Cause: cause.Error()})
	}
	return fmt.Errorf("%w: %w", search.ErrSkip, cause)
}

// badArm is the bad end, as a third guest beside the good end and a candidate.
const badArm = "bad"

// session returns that of two commits, with a third guest if that is not nil.
func (s *bisection) session(base, head git.Commit, third *builder.Build) (*measure.Session, error) {
	sides := gate.Sides{Base: s.built[base.Hash], Head: s.built[head.Hash]}
	key := sessionKey{base: sides.Base.SHA256, head: sides.Head.SHA256}
	if third != nil {
		key.third = third.SHA256
	}
	if session := s.sessions[key]; session != nil {
		return session, nil
	}
	dir, err := os.MkdirTemp(s.folder.Dir, "trial-")
	if err != nil {
		return nil, err
	}
	session := s.gate.NewSession(s.folder, dir, sides)
	session.Progress = io.Discard
	if third != nil {
		addGuest(&session.Request, third.Path)
	}
	s.sessions[key] = session
	return session, nil
}

// addGuest adds the arm badArm, which gets the head's arguments.
func addGuest(r *request.Request, file string) {
	r.Guests = append(r.Guests, request.Guest{Arm: badArm, File: file})
	r.Arms = append(r.Arms, badArm)
	for _, arg := range r.GuestArgs {
		if arg.Arm == measure.Head {
			r.GuestArgs = append(slices.Clip(r.GuestArgs), request.GuestArg{Plugin: arg.Plugin, Arm: badArm, Key: arg.Key, Value: arg.Value})
		}
	}
}

// Measure gives the logarithms of ratios, or for a count its differences.
func (s *bisection) Measure(ctx context.Context, commits []int, take int) ([][]float64, error) {
	b := s.batch
	b.Rounds = max(s.gate.Measure.Rounds, stats.MinRounds)
	if len(commits) == 3 {
		// A turn of the search needs fewer rounds than its answer.
		b.Rounds = max(s.gate.Measure.Rounds, schedule.FewRounds)
	}
	if s.row.Exact {
		b.Rounds = 1
	}
	if b.FootprintRounds > 0 {
		b.FootprintRounds = b.Rounds
	}
	if s.byMeans {
		// Longer rounds are less at the mercy of a rare slow pod.
		b.SampleTime = min(b.SampleTime*time.Duration(take), schedule.MaxSampleTime)
	}
	gaps, err := s.gaps(ctx, commits, b)
	if err != nil {
		// The ends have run before, so a failure lies with another commit.
		if i := slices.IndexFunc(commits, func(c int) bool { return c > 0 && c < len(s.commits)-1 }); i >= 0 && ctx.Err() == nil {
			err = s.skip(commits[i], err)
		}
		return nil, exit.With(exit.Failed, err)
	}
	line := s.commits[commits[0]].Short()
	for i, rounds := range gaps {
		if s.row.Exact {
			gaps[i] = slices.Repeat(rounds, stats.MinRounds) // More rounds would give the same.
		}
		line += fmt.Sprintf(", then %s at %s", human.Change(fraction(s.row, stats.Trimmed(rounds, s.trim()).Center)), s.commits[commits[i+1]].Short())
	}
	fmt.Fprintln(s.gate.Progress, line)
	return gaps, nil
}

// gaps has three guests share their rounds. Programs are measured two at a time.
func (s *bisection) gaps(ctx context.Context, commits []int, b measure.Batch) (gaps [][]float64, err error) {
	var third *builder.Build
	if last := s.built[s.commits[commits[len(commits)-1]].Hash]; len(commits) == 3 && last.Kind == builder.Guest {
		third = &last
		commits = commits[:2]
	}
	for i := range commits[1:] {
		session, err := s.session(s.commits[commits[i]], s.commits[commits[i+1]], third)
		if err != nil {
			return nil, err
		}
		before, after, err := session.Take(ctx, b)
		if err != nil {
			return nil, err
		}
		base, baseErr := figure(s.row, before, s.row.Arm)
		head, headErr := figure(s.row, after, s.row.Arm)
		if err := cmp.Or(baseErr, headErr); err != nil {
			return nil, err
		}
		gaps = append(gaps, s.worsenings(base, head))
		if third != nil {
			bad, err := figure(s.row, after, badArm)
			if err != nil {
				return nil, err
			}
			gaps = append(gaps, s.worsenings(head, bad))
		}
	}
	return gaps, nil
}
