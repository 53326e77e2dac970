package runner

import (
	"context"
	"errors"
	"strings"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

// FindTraits has a worker start each of the program's own plugins, and completes the
// plan with what that shows. It follows [Runner.LoadGuests].
//
// The run goes on if one fails: it may only lack a real API server, and if it is broken its samples will say so.
func (r *Runner) FindTraits(ctx context.Context) error {
	traits := map[string]arm.Traits{}
	for _, added := range r.Plan.AddedPlugins() {
		name := added.Part.Native
		r.Progress.Status("starting %s", name)
		j := job.Job{Kind: job.FindTraits, Comparisons: []results.Comparison{added.On}, Arms: []arm.Spec{{Parts: []arm.Part{added.Part}}}}
		result, err := r.run(ctx, j, "", supervise.Limits{})
		switch failure, failed := errors.AsType[*job.Failure](err); {
		case failed:
			headline, _, _ := strings.Cut(failure.Cause, "\n")
			r.Progress.Note("warning: %s does not start outside a scheduler, so it sorts the queue only if the scheduler configuration says so: %s", name, headline)
		case err != nil:
			return err
		default:
			traits[name] = result.Traits
		}
	}
	return r.Plan.Complete(traits)
}
