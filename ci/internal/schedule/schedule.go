// Package schedule decides what a gate measures, within its time limit: a first pass over
// everything, retakes of the rows that it leaves in doubt, and profiles of what regressed.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// overtime is how long a run that is under way may go on past the time limit.
const overtime = 20 * time.Second

// ErrOvertime ends a run that is still going well after the time limit.
var ErrOvertime = errors.New("it ran past the time limit; raise --time-limit, or measure less")

// errRowFailed ends the first pass once a row is confirmed to have failed.
var errRowFailed = errors.New("a row has failed")

// Sampler takes fresh samples of both sides.
type Sampler interface {
	Take(context.Context, measure.Batch) (base, head *results.Result, err error)
	// Paired reports whether both sides are measured in the same rounds.
	Paired() bool
}

// Schedule is one gate's measuring.
type Schedule struct {
	// Request has a TimeLimit.
	Request  request.Request
	Sampler  Sampler
	Policy   *policy.Policy
	Progress io.Writer
	// MainOnly leaves out the workloads that the gate adds and all retakes, and NoProfiles the profiles.
	MainOnly, NoProfiles bool

	deadline time.Time
	// base and head join the batches of the first pass.
	base, head results.Result
	// subjects are by [results.Comparison.ID].
	subjects map[string]*subject
	// skipped says what the base cannot run, and unmeasured what there was no time for.
	skipped, unmeasured []string
	// retakenEarly has the rows that were measured again before the first pass was over, if one of them failed.
	retakenEarly []*judge.Pair
}

// Judge measures, and returns the verdict.
func (s *Schedule) Judge(ctx context.Context) (*verdict.Verdict, error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, s.Request.TimeLimit+overtime, ErrOvertime)
	defer cancel()
	s.deadline = awake.Now().Add(s.Request.TimeLimit)
	s.subjects = map[string]*subject{}
	if err := s.firstPass(ctx); err != nil && !errors.Is(err, errRowFailed) {
		return nil, err
	}
	v, pairs, err := s.screen()
	if err != nil {
		return nil, err
	}
	for _, retaken := range s.retakenEarly {
		*find(pairs, retaken.Key()) = *retaken
	}
	if len(v.Failures) == 0 && !s.MainOnly {
		if err := s.settle(ctx, pairs); err != nil {
			return nil, err
		}
	}
	v.Paired = s.Sampler.Paired()
	v.Rows = judge.Rows(pairs)
	v.Unmeasured = slices.Concat(s.unmeasured, unverified(&s.head))
	v.Warnings = slices.Concat(v.Warnings, s.skipped, judge.Unseen(&s.head, pairs), unseenMemory(pairs), s.unseenPods(pairs))
	if !s.NoProfiles {
		s.profile(ctx, v)
	}
	return v, nil
}

// BatchOf returns the way to measure a row of the verdict again.
func (s *Schedule) BatchOf(row results.Row) measure.Batch { return s.subjects[row.ID].batch }

// find returns the pair of a row, or nil.
func find(pairs []*judge.Pair, row results.Row) *judge.Pair {
	if i := slices.IndexFunc(pairs, func(p *judge.Pair) bool { return p.Key() == row }); i >= 0 {
		return pairs[i]
	}
	return nil
}

// screen judges the first pass, as far as it has come.
func (s *Schedule) screen() (*verdict.Verdict, []*judge.Pair, error) {
	v, pairs, err := judge.Match(&s.base, &s.head, s.Policy, s.added)
	if err != nil {
		return nil, nil, err
	}
	design := s.design(judge.Alpha)
	design.Screening = true
	judge.Decide(pairs, design)
	return v, pairs, nil
}

func (s *Schedule) design(level float64) judge.Design {
	return judge.Design{Level: level, Paired: s.Sampler.Paired(), Measuring: true}
}

func (s *Schedule) added(b results.Benchmark) bool {
	subject := s.subjects[b.ID]
	return subject != nil && subject.added
}

// NoGrowth is the warning for profiles that explain nothing.
const NoGrowth = "profiles of both sides show no function that grew; they cover few pods"

// profile takes both sides' profiles where the worst row regressed, and names the
// functions that grew. If none did, it tries the worst row of another tier.
func (s *Schedule) profile(ctx context.Context, v *verdict.Verdict) {
	var profiled []results.Tier
	for _, r := range v.Rows {
		subject := s.subjects[r.ID]
		if subject == nil || !r.Judged || r.Status != verdict.Regressed || slices.Contains(profiled, subject.Tier) {
			continue
		}
		profiled = append(profiled, subject.Tier)
		fmt.Fprintf(s.Progress, "taking profiles of %s\n", subject.Key())
		base, head, err := s.Sampler.Take(ctx, subject.batch.ForProfiles())
		if err != nil {
			v.Warnings = append(v.Warnings, "no profiles were taken: "+strings.ReplaceAll(err.Error(), "\n", ": "))
			return
		}
		judge.Explain(v, base, head)
		if len(v.Grown) > 0 {
			return
		}
	}
	if len(profiled) > 0 {
		v.Warnings = append(v.Warnings, NoGrowth)
	}
}
