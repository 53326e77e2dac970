// Package schedule decides what a gate measures, within its time limit: a first pass over
// everything, retakes of the rows that it leaves in doubt, and profiles of what regressed.
package schedule

import (
	"context"
	"errors"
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
	// Whole has everything measured, even once a row has failed.
	Whole bool
	// Elastic is set if the time limit is a default, which a slow base may stretch.
	Elastic bool

	deadline time.Time
	// base and head join the batches of the first pass.
	base, head results.Result
	// subjects are by [results.Comparison.ID].
	subjects map[string]*subject
	// skipped says what a verdict can do without, and unmeasured what it cannot.
	skipped, unmeasured []string
	// retakenEarly has the rows that were measured again before the first pass was over, if one of them failed.
	retakenEarly []*judge.Pair
}

// Judge measures, and returns the verdict.
func (s *Schedule) Judge(ctx context.Context) (*verdict.Verdict, error) {
	s.deadline = awake.Now().Add(s.Request.TimeLimit)
	s.subjects = map[string]*subject{}
	switch err := s.firstPass(ctx); {
	case errors.Is(err, errRowFailed):
		s.measureCostOfFailure(ctx)
	case err != nil:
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
	v.Rows = judge.Rows(pairs)
	v.Unmeasured = slices.Concat(v.Unmeasured, s.unmeasured, unverified(&s.head))
	v.Warnings = slices.Concat(v.Warnings, s.skipped, judge.Unseen(&s.head, pairs), unseenMemory(pairs), s.unseenPods(pairs))
	if !s.NoProfiles {
		s.profile(ctx, v)
	}
	return v, nil
}

// BatchOf returns the way to measure a row of the verdict again.
func (s *Schedule) BatchOf(row results.Row) measure.Batch { return s.subjects[row.ID].batchFor(row) }

// find returns the pair of a row, or nil.
func find(pairs []*judge.Pair, row results.Row) *judge.Pair {
	if i := slices.IndexFunc(pairs, func(p *judge.Pair) bool { return p.Key() == row }); i >= 0 {
		return pairs[i]
	}
	return nil
}

// screen judges the first pass, as far as it has come.
func (s *Schedule) screen() (*verdict.Verdict, []*judge.Pair, error) {
	v, pairs, err := judge.Match(&s.base, &s.head, s.Policy, s.conditions())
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

func (s *Schedule) conditions() judge.Conditions {
	c := judge.Conditions{Paired: s.Sampler.Paired()}
	for id, subject := range s.subjects {
		if subject.added {
			c.Added = append(c.Added, id)
		}
	}
	return c
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", ": ") }
