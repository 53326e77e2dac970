// Package runner carries out a plan for package perf: it has workers inspect
// the guests, verify the arms and take the samples, and stores what they give.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/progress"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

// untimedStall is how long a job of no tier may go without progress, unless the user says otherwise.
const untimedStall = 45 * time.Second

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
	// Now is the clock by which rounds are held to their time limit.
	Now func() time.Time

	// toldSlow has the plugins and arms that the user has been told are slow.
	toldSlow []pluginArm
	// gangs has what jobs have found, by comparison, so that later ones need not look again.
	gangs map[string]*apiobjects.Gangs
}

// run has a worker do j. own has the limits that suit the job, where the user has set none.
func (r *Runner) run(ctx context.Context, j job.Job, logPath string, own supervise.Limits) (*job.Result, error) {
	j.CacheDir = r.CacheDir
	limits := r.Limits
	limits.Stall = cmp.Or(limits.Stall, own.Stall, untimedStall)
	limits.Slow = own.Slow
	if len(j.Comparisons) == 1 {
		j.Gangs = r.gangs[j.Comparisons[0].ID()]
	}
	result, err := r.Workers.Run(ctx, j, logPath, limits)
	if err == nil && result.Gangs != nil {
		if r.gangs == nil {
			r.gangs = map[string]*apiobjects.Gangs{}
		}
		r.gangs[j.Comparisons[0].ID()] = result.Gangs
	}
	return result, err
}

// logged runs a job with its log in the result folder, where an empty one does not stay.
func (r *Runner) logged(ctx context.Context, s *store.Store, j job.Job, own supervise.Limits, title string) (result *job.Result, log string, err error) {
	log, path, err := s.Log(title)
	if err != nil {
		return nil, "", err
	}
	result, err = r.run(ctx, j, path, own)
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
