package tier

import (
	"context"

	"github.com/schedbench/schedbench/perf/internal/job"
)

// Meterer is a [Measurer] of a tier that [results.TierInfo.CountsFuel].
type Meterer interface {
	// Meter returns each arm's fuel for a pod, over the workload's pods until [Metered] says that it is enough.
	Meter(context.Context, Task) (*job.Result, error)
}

const (
	// mostFuel is about 2.5 s of a guest's work. It bounds the count for a slow guest, as a time would, but alike on every machine.
	mostFuel = 10e9
	// meteredRun is how many pods are counted between two looks at that. Templates vary with a short period.
	meteredRun = 20
)

// Metered reports whether the count of an arm's fuel is complete after some of the workload's pods.
func Metered(pods, workloadPods int, burnt uint64) bool {
	return pods >= workloadPods || burnt >= mostFuel && pods%meteredRun == 0
}
