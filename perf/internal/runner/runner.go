// Package runner carries out a plan: it has workers inspect the guests, verify
// the arms and take the samples, and stores what they give.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/progress"
	"github.com/schedbench/schedbench/perf/internal/store"
	"github.com/schedbench/schedbench/perf/internal/supervise"
	"github.com/schedbench/schedbench/perf/results"
)

// How long a worker may go without progress, unless the user says otherwise.
const (
	// cycleStall keeps the cost of a looping guest under a minute.
	cycleStall = 45 * time.Second
	// clusterStall allows for the API server's start on a busy machine.
	clusterStall = 90 * time.Second
)

// Workers runs jobs, as a [supervise.Supervisor] does.
type Workers interface {
	Run(ctx context.Context, j job.Job, logPath string, limits supervise.Limits) (*job.Result, error)
}

// Runner carries out one plan.
type Runner struct {
	Plan    *plan.Plan
	Workers Workers
	// Limits has a Stall of 0 for the defaults.
	Limits   supervise.Limits
	CacheDir string
	Progress *progress.Printer
}

func (r *Runner) run(ctx context.Context, j job.Job, logPath string, stall time.Duration) (*job.Result, error) {
	j.CacheDir = r.CacheDir
	limits := r.Limits
	limits.Stall = cmp.Or(limits.Stall, stall)
	return r.Workers.Run(ctx, j, logPath, limits)
}

// logged runs a job with its log in the result folder, where an empty one does not stay.
func (r *Runner) logged(ctx context.Context, s *store.Store, j job.Job, stall time.Duration, subject, suffix string) (result *job.Result, log string, err error) {
	log, path, err := s.Log(subject, suffix)
	if err != nil {
		return nil, "", err
	}
	result, err = r.run(ctx, j, path, stall)
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		// The log then tells the whole story.
		err = errors.Join(err, appendLine(path, "schedbench: "+failure.Error()))
	} else if info, statErr := os.Stat(path); statErr == nil && info.Size() == 0 {
		err = errors.Join(err, os.Remove(path))
	}
	return result, log, err
}

func appendLine(path, line string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, line)
	return errors.Join(err, f.Close())
}

// Measure takes every sample that s lacks. A failed sample is recorded and ends
// its comparison; the error is for what ends the whole run.
func (r *Runner) Measure(ctx context.Context, s *store.Store) error {
	all := steps(r.Plan)
	total := samplesIn(all)
	var pace progress.Pace
	for i, st := range all {
		if !pending(s, st) {
			continue
		}
		var left time.Duration
		for _, later := range all[i:] {
			if pending(s, later) {
				left += pace.Correct(later.Tier, later.estimate())
			}
		}
		r.Progress.Status("sample %d of %d, about %s left: %s", samplesIn(all[:i+1]), total, progress.Roughly(left), st)
		start := time.Now()
		measured, err := r.take(ctx, s, st)
		if err != nil {
			return err
		}
		if measured {
			pace.Add(st.Tier, st.estimate(), time.Since(start))
		}
	}
	return nil
}

func samplesIn(steps []step) (n int) {
	for _, s := range steps {
		n += len(s.specs)
	}
	return n
}

// pending reports whether a step is still to be taken. A step's samples are stored together.
func pending(s *store.Store, st step) bool {
	id, arm := st.ID(), st.specs[0].Name
	if slices.ContainsFunc(s.Run.Failures, func(f results.Failure) bool { return f.Comparison == id }) {
		return false
	}
	if st.round == profileRound {
		return !s.Profiled(id, arm)
	}
	return s.Sample(id, arm, st.round) == nil
}

func (r *Runner) take(ctx context.Context, s *store.Store, st step) (measured bool, err error) {
	j := job.Job{Kind: job.Measure, Comparisons: []results.Comparison{st.Comparison.Comparison}, Arms: st.specs, NoBatching: r.Plan.NoBatching(st.Comparison)}
	if st.round == profileRound {
		j.Kind = job.Profile
	}
	stall := cycleStall
	if st.Tier == results.Cluster {
		stall = clusterStall
	}
	result, log, err := r.logged(ctx, s, j, stall, st.ID(), st.logSuffix())
	if err == nil {
		err = checkSettings(s, st, result)
	}
	failure, failed := errors.AsType[*job.Failure](err)
	switch {
	case failed:
		if len(st.specs) == 1 {
			failure.Arm = st.specs[0].Name
		}
		headline, _, _ := strings.Cut(failure.Error(), "\n")
		r.Progress.Note("FAILED %s: %s (see %s)", st.ID(), headline, filepath.Join(s.Dir, log))
		s.Run.Failures = append(s.Run.Failures, results.Failure{Comparison: st.ID(), Arm: failure.Arm, Round: st.round, Cause: failure.Cause, Log: log})
		return false, s.Save()
	case err != nil:
		return false, err
	}
	return true, s.Add(st.ID(), st.round, result)
}

// checkSettings refuses a sample from a scheduler that was set otherwise than in the comparison's first.
func checkSettings(s *store.Store, st step, result *job.Result) error {
	first := s.Sample(st.ID(), st.Arms[0], 1)
	for _, sample := range result.Samples {
		if first != nil && !reflect.DeepEqual(sample.Settings, first.Settings) {
			return job.Blame(sample.Arm, fmt.Errorf("its scheduler ran with %+v, and that of %s with %+v, so they did different work",
				sample.Settings, st.Arms[0], first.Settings))
		}
	}
	return nil
}
