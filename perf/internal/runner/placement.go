package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

// ComparePlacements finds out whether the arms put pods on the same nodes. It
// leaves out a plugin that has failed. If it fails itself, the run goes on.
func (r *Runner) ComparePlacements(ctx context.Context, s *store.Store) error {
	for _, c := range r.Plan.Placements() {
		done := slices.ContainsFunc(s.Run.Placements, func(p results.Placement) bool { return p.Plugin == c.Plugin && p.Workload == c.Workload })
		failed := slices.ContainsFunc(s.Run.Failures, func(f results.Failure) bool { return s.Run.Plan.Find(f.Comparison).Plugin == c.Plugin })
		if done || failed {
			continue
		}
		r.Progress.Status("comparing where the arms of %s put the pods of %s", c.Plugin, c.Workload)
		j := job.Job{Kind: job.Place, Comparisons: []results.Comparison{c.Comparison}, Arms: c.Specs}
		result, log, err := r.logged(ctx, s, j, supervise.Limits{}, "Placement_"+c.Plugin+"_"+c.Workload)
		if failure, ok := errors.AsType[*job.Failure](err); ok {
			r.Progress.Note("warning: the placements of %s on %s could not be compared: %v (see %s)", c.Plugin, c.Workload, failure, log)
			s.Run.Omissions = append(s.Run.Omissions, results.Omission{Part: results.PlacementPart, Plugin: c.Plugin, Workload: c.Workload, Cause: failure.Cause, Log: log})
			continue
		} else if err != nil {
			return err
		}
		s.Run.Placements = append(s.Run.Placements, *result.Placement)
	}
	return s.Save()
}
