package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

// profileRound stands for the untimed samples that give profiles.
const profileRound = 0

// maxRetakes is how often a job is done again because its worker was paused.
const maxRetakes = 2

// Measure takes every sample that s lacks, tier by tier. Within a tier the
// comparisons take turns, so that a slow spell of the machine touches few of
// each one's rounds. A failed sample is recorded and ends its comparison; the
// error is for what ends the whole run.
func (r *Runner) Measure(ctx context.Context, s *store.Store) error {
	all := track(r.Plan, s)
	for _, info := range results.Tiers() {
		comparisons := slices.DeleteFunc(slices.Clone(all), func(c tracked) bool { return c.Tier != info.Tier })
		for more := true; more; {
			more = false
			for _, c := range comparisons {
				c.replan()
				if c.failed() || c.finishedRounds() >= c.record.Rounds {
					continue
				}
				if err := r.takeRound(ctx, c, c.finishedRounds()+1); err != nil {
					return err
				}
				more = true
			}
		}
		for _, c := range comparisons {
			if r.Plan.Request.NoProfiles {
				break
			}
			if err := r.takeRound(ctx, c, profileRound); err != nil {
				return err
			}
		}
	}
	return s.Save()
}

// takeRound has workers take what a round lacks. Each round starts with the next arm.
func (r *Runner) takeRound(ctx context.Context, c tracked, round int) error {
	first := max(round-1, 0) % len(c.Specs)
	specs := slices.DeleteFunc(slices.Concat(c.Specs[first:], c.Specs[:first]), func(spec arm.Spec) bool {
		if round == profileRound {
			// The control's profiles would be the reference's again.
			return c.store.Profiled(c.Key(), spec.Name) || r.Plan.IsControl(spec.Name)
		}
		return c.store.Sample(c.Key(), spec.Name, round) != nil
	})
	perWorker := len(c.Specs)
	if c.Pairing == results.ClusterPerArm {
		perWorker = 1
	}
	for specs := range slices.Chunk(specs, perWorker) {
		if c.failed() {
			break
		}
		if err := r.take(ctx, c, round, specs); err != nil {
			return err
		}
	}
	return nil
}

// take runs one worker, for the given round and as many after it as the tier takes at once.
func (r *Runner) take(ctx context.Context, c tracked, round int, specs []arm.Spec) error {
	s := c.store
	j := job.Job{
		Kind: job.Measure, Comparisons: []results.Comparison{c.Comparison.Comparison}, Arms: specs,
		Footprint: round != profileRound && round <= r.Plan.Footprints(c.Comparison),
		Rounds:    min(c.Planner.RoundsPerJob(*c.record), c.record.Rounds-round+1), Seed: uint64(s.Run.Started.Unix()),
	}
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
		j.Earlier = append(j.Earlier, c.measuredPods(spec.Name))
	}
	what := c.describeRound(round)
	title := results.FileStem(c.Key())
	if c.Pairing == results.ClusterPerArm {
		title += "_" + names[0]
	}
	if round == profileRound {
		j.Kind = job.Profile
		j.Rounds = 1
		what = "profiles"
		title += "_profiles"
	} else {
		title += fmt.Sprint("_", round)
	}
	r.Progress.Status("%s, %s: %s (up to %s left)", c.Key(), what, strings.Join(names, " "), human.Duration(timeLeft(r.Plan, s)))

	own := []plan.Comparison{c.Comparison}
	limits := supervise.Limits{Stall: c.Tier.Info().StallTimeout, Slow: r.onSlow(c.Plugin, own)}
	start := r.Now()
	result, log, err := r.logged(ctx, s, j, limits, title)
	for retakes := 0; err == nil && spoiltByPause(result) && retakes < maxRetakes; retakes++ {
		r.Progress.Note("%s was paused during %s, which is taken again", c.Key(), what)
		start = r.Now()
		result, log, err = r.logged(ctx, s, j, limits, title)
	}
	took := r.Now().Sub(start)
	if err == nil {
		err = c.checkSettings(result)
	}
	if err == nil && round == 1 && r.Plan.CountsFuel(c.Comparison) {
		log, err = r.addFuel(ctx, c, specs, result.Samples)
	}
	if failure, failed := errors.AsType[*job.Failure](err); failed {
		if len(specs) == 1 {
			failure.Arm = names[0]
		}
		headline, _, _ := strings.Cut(failure.Error(), "\n")
		r.Progress.Note("FAILED %s: %s (see %s)", c.ID(), headline, filepath.Join(s.Dir, log))
		r.hintAtBlanked(own, failure.Arm)
		s.Run.Failures = append(s.Run.Failures, results.Failure{
			Comparison: c.ID(), Arm: failure.Arm, Round: round, Cause: failure.Cause, Log: log,
		})
		return s.Save()
	}
	if err == nil {
		err = c.keep(result, round, title)
	}
	if err != nil {
		return err
	}
	if round != profileRound {
		c.record.Took += took - result.FootprintTook
		c.record.Unbatched = c.unbatched()
		r.noteBlankedReads(c, result)
		c.record.Unpinned = c.record.Unpinned || slices.ContainsFunc(result.Samples, ranUnpinned)
	}
	// What comes next is saved with what was taken, so that a run that is killed now does not look finished.
	c.replan()
	return s.Save()
}

// spoiltByPause reports whether a pause may have been billed to an arm. A sample with turns has had those taken again.
func spoiltByPause(result *job.Result) bool {
	return result.Paused && slices.ContainsFunc(result.Samples, func(s job.Sample) bool { return s.Turns == nil })
}

func ranUnpinned(s job.Sample) bool { return s.Turns != nil && s.Turns.Unpinned }

// unbatched lists the arms whose scheduler cannot batch pods, if that of another arm can.
func (c tracked) unbatched() (arms []string) {
	someBatch := false
	for _, arm := range c.Arms {
		switch sample := c.store.Sample(c.Key(), arm, 1); {
		case sample == nil || sample.Settings == nil:
		case sample.Settings.OpportunisticBatching:
			someBatch = true
		default:
			arms = append(arms, arm)
		}
	}
	if !someBatch {
		return nil
	}
	return arms
}

// keep writes the files of a job that started at the given round.
func (c tracked) keep(result *job.Result, round int, title string) error {
	var errs []error
	for _, sample := range result.Samples {
		errs = append(errs, c.store.AddSample(c.Key(), sample.Arm, round+sample.Round, &sample.Sample))
	}
	for _, p := range result.Profiles {
		errs = append(errs, c.store.AddProfile(c.Key(), p.Arm, p.Kind, p.Pods, p.Data))
	}
	if result.PerfDash != nil {
		errs = append(errs, c.store.AddPerfDash(title, result.PerfDash))
	}
	return errors.Join(errs...)
}

// checkSettings refuses a sample from a scheduler that was set otherwise than in the comparison's first.
func (c tracked) checkSettings(result *job.Result) error {
	if len(result.Samples) == 0 {
		return nil
	}
	first := result.Samples[0]
	if stored := c.store.Sample(c.Key(), c.Arms[0], 1); stored != nil {
		first = job.Sample{Arm: c.Arms[0], Sample: *stored}
	}
	for _, sample := range result.Samples {
		if !setAlike(sample.Settings, first.Settings) {
			return job.Blame(sample.Arm, fmt.Errorf("its scheduler ran with %+v, and that of %s with %+v, so they did different work",
				sample.Settings, first.Arm, first.Settings))
		}
	}
	return nil
}

// setAlike leaves out batching: whether a scheduler can batch is part of what its plugins cost.
func setAlike(a, b *results.Settings) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.Equal(a.FeatureGates, b.FeatureGates) && a.Parallelism == b.Parallelism
}
