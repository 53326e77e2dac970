package ci

import (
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
	"github.com/schedbench/schedbench/internal/exit"
	vcs "github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/units"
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

	// built is by commit, and sessions by the SHA-256 of two builds.
	built    map[string]measure.Build
	sessions map[[2]string]*measure.Session
	skipped  []Skip
	// answer is the session of the two commits around the slowdown.
	answer *measure.Session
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

func (s *bisection) take(ctx context.Context, base, head vcs.Commit, b measure.Batch) (session *measure.Session, before, after *results.Result, err error) {
	sides := builds{base: s.built[base.Hash], head: s.built[head.Hash]}
	key := [2]string{sides.base.SHA256, sides.head.SHA256}
	if s.sessions[key] == nil {
		dir, err := os.MkdirTemp(s.scratch.Dir, "pair-")
		if err != nil {
			return nil, nil, nil, err
		}
		s.sessions[key] = s.gate.newSession(s.policy, s.scratch, dir, sides)
		s.sessions[key].Progress = io.Discard
	}
	// Only the context ends a take early.
	b.Target = time.Now().Add(24 * time.Hour)
	b.Deadline = b.Target
	before, after, err = s.sessions[key].Take(ctx, b)
	return s.sessions[key], before, after, err
}

// Measure gives the logarithms of ratios, or for a count its differences.
func (s *bisection) Measure(ctx context.Context, base, head, take int) ([]float64, error) {
	b := s.subject.batch
	// Longer rounds are less at the mercy of a rare slow pod, or a stall of the machine.
	b.Rounds, b.SampleTime = max(s.gate.Measure.Rounds, results.MinRounds), min(b.SampleTime*time.Duration(take), maxSampleTime)
	_, before, after, err := s.take(ctx, s.commits[base], s.commits[head], b)
	var rounds []float64
	if err == nil {
		rounds, err = s.worsenings(before, after)
	}
	// The ends have run before, so a failure lies with the other commit.
	switch isEnd := func(c int) bool { return c == 0 || c == len(s.commits)-1 }; {
	case err == nil:
	case ctx.Err() != nil || isEnd(base) && isEnd(head):
		return nil, exit.With(exit.Failed, err)
	case isEnd(head):
		return nil, exit.With(exit.Failed, s.skip(base, err))
	default:
		return nil, exit.With(exit.Failed, s.skip(head, err))
	}
	fmt.Fprintf(s.gate.Progress, "%s against %s: %s\n", s.commits[head].Short(), s.commits[base].Short(), signedPercent(s.fraction(stats.Mean(rounds))))
	return rounds, nil
}

func (s *bisection) isCount() bool { return units.IsCount(&results.Series{Unit: s.row.Unit}) }

// worsenings has a value for each round, whose mean is the change of the row's mean.
func (s *bisection) worsenings(before, after *results.Result) ([]float64, error) {
	v, all, err := match(before, after, s.policy, func(results.Name) bool { return false })
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(c *comparison) bool { return c.key() == rowKey{s.row.Name, s.row.Unit} })
	if len(v.Failures) > 0 || i < 0 || all[i].base.series == nil || all[i].head.series == nil {
		return nil, errors.New(strings.Join(append(v.Failures, "it gave no "+s.row.title()), "\n"))
	}
	base, head := all[i].base.series.Values, all[i].head.series.Values
	if s.row.Reference != "" {
		base, head = all[i].base.overheads(), all[i].head.overheads()
	}
	rounds := make([]float64, min(len(base), len(head)))
	baseMean, headMean := stats.Mean(base), stats.Mean(head)
	for i := range rounds {
		if rounds[i] = head[i] - base[i]; !s.isCount() {
			rounds[i] = math.Log(headMean/baseMean) + head[i]/headMean - base[i]/baseMean
		}
		if s.row.HigherIsBetter {
			rounds[i] = -rounds[i]
		}
	}
	return rounds, nil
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
