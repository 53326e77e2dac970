package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/schedbench/schedbench/ci/internal/bisect"
	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/ci/internal/shift"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	vcs "github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/units"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
)

// bisection builds commits and measures one row of them. It is a [bisect.Measurer].
type bisection struct {
	gate    Gate
	policy  *Policy
	scratch *measure.Scratch
	builder *measure.Builder
	// commits are those being searched, from good to bad.
	commits []vcs.Commit
	// row regressed between the ends, and subject says how to measure it.
	row     Row
	subject *subject
	// byMeans is set once the slowdown has proved to lie in few of the rounds.
	byMeans bool

	// built is by commit, and sessions by the SHA-256 of their builds.
	built    map[string]measure.Build
	sessions map[[3]string]*measure.Session
	skipped  []Skip
	// answer is the session of the two commits around the slowdown.
	answer *measure.Session
}

// search looks among the commits for a slowdown of the row by more than a fraction.
func (s *bisection) search(ctx context.Context, least float64) (bisect.Result, error) {
	settings := bisect.Settings{Trim: s.trim(), Least: math.Log1p(least)}
	if s.isCount() {
		settings.Least = max(least*s.row.Base.Center, units.LeastChange(s.row.Unit))
	}
	return bisect.Search(ctx, len(s.commits), s, settings)
}

// trim is the share of the rounds at each extreme that is put down to stalls of the machine.
func (s *bisection) trim() float64 {
	if s.byMeans {
		return 0
	}
	return 0.2
}

func (s *bisection) build(ctx context.Context, c vcs.Commit) (built measure.Build, err error) {
	built, ok := s.built[c.Hash]
	if !ok {
		fmt.Fprintf(s.gate.Progress, "building %s\n", describeCommit(c.Commit))
		if built, err = s.builder.Build(ctx, &c.Commit); err == nil {
			s.built[c.Hash] = built
		}
	}
	return built, err
}

func (s *bisection) Build(ctx context.Context, commit int) (string, error) {
	built, err := s.build(ctx, s.commits[commit])
	if errors.Is(err, measure.ErrBuild) {
		return "", s.skip(commit, err)
	}
	return built.SHA256, err
}

func (s *bisection) skip(commit int, cause error) error {
	c := s.commits[commit].Commit
	if !slices.ContainsFunc(s.skipped, func(known Skip) bool { return known.Hash == c.Hash }) {
		fmt.Fprintf(s.gate.Progress, "skipping %s\n", c.Short())
		s.skipped = append(s.skipped, Skip{c, cause.Error()})
	}
	return fmt.Errorf("%w: %w", bisect.ErrSkip, cause)
}

// badArm is the bad end, as a third guest beside the good end and a candidate.
const badArm = "bad"

// take measures two commits, with a third guest if that is not nil.
func (s *bisection) take(ctx context.Context, base, head vcs.Commit, third *measure.Build, b measure.Batch) (session *measure.Session, before, after *results.Result, err error) {
	sides := builds{base: s.built[base.Hash], head: s.built[head.Hash]}
	key := [3]string{sides.base.SHA256, sides.head.SHA256}
	if third != nil {
		key[2] = third.SHA256
	}
	if session = s.sessions[key]; session == nil {
		dir, err := os.MkdirTemp(s.scratch.Dir, "trial-")
		if err != nil {
			return nil, nil, nil, err
		}
		session = s.gate.newSession(s.policy, s.scratch, dir, sides)
		if s.sessions[key], session.Progress = session, io.Discard; third != nil {
			addGuest(&session.Request, third.Path)
		}
	}
	// Only the context ends a take early.
	b.Target = awake.Now().Add(24 * time.Hour)
	b.Deadline = b.Target
	before, after, err = session.Take(ctx, b)
	return session, before, after, err
}

// addGuest adds the arm badArm, which gets the head's arguments.
func addGuest(r *request.Request, file string) {
	r.Guests, r.Arms = append(r.Guests, request.Guest{Arm: badArm, File: file}), append(r.Arms, badArm)
	for _, arg := range r.GuestArgs {
		if arg.Arm == measure.Head {
			r.GuestArgs = append(slices.Clip(r.GuestArgs), request.GuestArg{Arm: badArm, Key: arg.Key, Value: arg.Value})
		}
	}
}

// Measure gives the logarithms of ratios, or for a count its differences.
func (s *bisection) Measure(ctx context.Context, commits []int, take int) ([][]float64, error) {
	b := s.subject.batch
	// A turn of the search needs fewer rounds than its answer.
	if b.Rounds = max(s.gate.Measure.Rounds, results.MinRounds); len(commits) == 3 {
		b.Rounds = max(s.gate.Measure.Rounds, fewRounds)
	}
	if s.byMeans { // Longer rounds are less at the mercy of a rare slow pod.
		b.SampleTime = min(b.SampleTime*time.Duration(take), maxSampleTime)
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
		line += fmt.Sprintf(", then %s at %s", signedPercent(s.fraction(shift.Trimmed(rounds, s.trim()).Center())), s.commits[commits[i+1]].Short())
	}
	fmt.Fprintln(s.gate.Progress, line)
	return gaps, nil
}

// gaps has three guests share their rounds. Programs are measured two at a time.
func (s *bisection) gaps(ctx context.Context, commits []int, b measure.Batch) (gaps [][]float64, err error) {
	var third *measure.Build
	if last := s.built[s.commits[commits[len(commits)-1]].Hash]; len(commits) == 3 && last.Kind == measure.Guest {
		third, commits = &last, commits[:2]
	}
	for i := range commits[1:] {
		_, before, after, err := s.take(ctx, s.commits[commits[i]], s.commits[commits[i+1]], third, b)
		if err != nil {
			return nil, err
		}
		base, baseErr := s.values(before, s.row.Name)
		head, headErr := s.values(after, s.row.Name)
		if err := cmp.Or(baseErr, headErr); err != nil {
			return nil, err
		}
		if gaps = append(gaps, s.worsenings(base, head)); third != nil {
			bad, err := s.values(after, s.row.Name.Without("arm")+"/arm="+badArm)
			return append(gaps, s.worsenings(head, bad)), err
		}
	}
	return gaps, nil
}

// values returns a benchmark's rounds in the row's unit, or as overheads if the row is one.
func (s *bisection) values(r *results.Result, name results.Name) (values []float64, err error) {
	for _, g := range r.Groups() {
		series := g.Arm(name.Get("arm"))
		if g.Name != name.Without("arm") || g.Unit != s.row.Unit || series == nil {
			continue
		}
		if values = series.Values; s.row.Reference != "" {
			values = side{series, g.Arm(s.row.Reference)}.overheads()
		}
	}
	if len(values) == 0 || len(r.Failures) > 0 {
		return nil, errors.New(strings.Join(append(r.Failures, "it gave no "+s.row.title()), "\n"))
	}
	return values, nil
}

func (s *bisection) isCount() bool { return units.IsCount(&results.Series{Unit: s.row.Unit}) }

// worsenings has a value for each round. With byMeans, their mean is the change of the row's mean.
func (s *bisection) worsenings(base, head []float64) []float64 {
	rounds := make([]float64, min(len(base), len(head)))
	baseMean, headMean := stats.Mean(base), stats.Mean(head)
	for i := range rounds {
		switch {
		case s.isCount():
			rounds[i] = head[i] - base[i]
		case s.byMeans:
			rounds[i] = math.Log(headMean/baseMean) + head[i]/headMean - base[i]/baseMean
		default:
			rounds[i] = math.Log(head[i] / base[i])
		}
		if s.row.HigherIsBetter {
			rounds[i] = -rounds[i]
		}
	}
	return rounds
}

// estimate turns the mean of some rounds, which may be nil, into a change of the row.
func (s *bisection) estimate(m *shift.Mean) *results.Estimate {
	if m == nil {
		return nil
	}
	lo, hi := m.Bounds(1 - results.Confidence)
	lo, hi = s.fraction(lo), s.fraction(hi)
	return &results.Estimate{Center: s.fraction(m.Center()), Lo: min(lo, hi), Hi: max(lo, hi)}
}
