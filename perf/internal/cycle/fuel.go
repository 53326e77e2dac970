package cycle

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/plugin"
)

// Meter implements [tier.Meterer]. Nothing is timed, so the arms run at once.
func (Tier) Meter(ctx context.Context, task tier.Task) (*job.Result, error) {
	r, err := newRound(task)
	if err != nil {
		return nil, err
	}
	result := &job.Result{Fuel: make([]float64, len(r.Arms))}
	var all errgroup.Group
	for i, spec := range r.Arms {
		own := *r
		own.heap = pacing.Every(garbageLimit)
		all.Go(func() (err error) {
			result.Fuel[i], err = own.fuelPerPod(plugin.WithFuelMeter(ctx), i)
			return job.Blame(spec.Name, err)
		})
	}
	return result, all.Wait()
}

func (r *round) fuelPerPod(ctx context.Context, arm int) (float64, error) {
	l, err := r.startLoop(ctx, arm)
	if err != nil {
		return 0, err
	}
	defer l.close()
	guests := l.arm.Guests
	before := guests.Read()
	pods := 0
	for ; !tier.Metered(pods, r.pods.Len(), guests.Burnt(before)); pods++ {
		r.Reporter.Tick("counting fuel")
		r.heap.CollectIfDue()
		if err := l.cycle(l.podAt(pods), drive.Unmetered{}); err != nil {
			return 0, err
		}
	}
	return guests.FuelPerPod(before, pods), guests.Fault()
}
