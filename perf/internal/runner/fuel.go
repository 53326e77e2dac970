package runner

import (
	"context"
	"math"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

// addFuel has a worker count the fuel of the arms that have guests, and adds that to their samples of the first round.
// log is the worker's, if it failed.
func (r *Runner) addFuel(ctx context.Context, c tracked, specs []arm.Spec, samples []job.Sample) (log string, err error) {
	// With no seed, the pods come in the same order in every run.
	j := job.Job{Kind: job.Meter, Comparisons: []results.Comparison{c.Comparison.Comparison}}
	for _, spec := range specs {
		if spec.Has(arm.Wasm) {
			j.Arms = append(j.Arms, spec)
			j.Earlier = append(j.Earlier, 0)
		}
	}
	if len(j.Arms) == 0 {
		return "", nil
	}
	r.Progress.Status("%s, counting fuel", c.Key())
	result, log, err := r.logged(ctx, c.store, j, supervise.Limits{Stall: c.Tier.Info().StallTimeout}, results.FileStem(c.Key())+"_fuel")
	if err != nil {
		return log, err
	}
	for i, spec := range j.Arms {
		for at := range samples {
			if sample := &samples[at]; sample.Arm == spec.Name {
				sample.Values = append(sample.Values, results.Value{Value: math.Round(result.Fuel[i]), Unit: results.UnitGuestFuel})
			}
		}
	}
	return "", nil
}
