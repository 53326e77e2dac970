package cluster

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/testcase"
)

// phase is a stretch in which scheduler_perf collects metrics. It ends with its last bind.
type phase struct {
	testcase.Phase
	stretch
	// measured are the pods of binds.
	measured map[types.UID]bool
	// complete is closed when the last pod is bound, if Pods is known.
	complete chan struct{}
	// stopped is when scheduler_perf went on to its next operation.
	stopped time.Time
}

func (p *phase) measures(pod *v1.Pod) bool {
	for key, value := range p.Labels {
		if got, ok := pod.Labels[key]; !ok || got != value {
			return false
		}
	}
	return len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, pod.Namespace)
}

// includes reports whether a duration belongs to the phase.
func (p *phase) includes(o observe.Observation) bool {
	end := p.end
	switch o.Series {
	case observe.Scheduling:
		return p.measured[o.Pod]
	case point.PostBind.String():
		// The last pod's PostBind is what reports its bind, and may seem to start after it.
		end = p.stopped
	}
	return !o.Start.Before(p.start) && !o.Start.After(end)
}

// settle waits until the process is nearly idle, so that the events and caches
// that the warm-up left to do are not billed to the measured pods. A workload
// that keeps changing things in the background is never idle.
func settle() {
	const window, patience = 40 * time.Millisecond, 1500 * time.Millisecond
	for start := time.Now(); time.Since(start) < patience; {
		before := machine.CPUTime()
		time.Sleep(window)
		if machine.CPUTime()-before < window/5 {
			return
		}
	}
}
