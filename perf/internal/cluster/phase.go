package cluster

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// phase is a stretch in which scheduler_perf collects metrics.
type phase struct {
	workload.Phase
	start time.Time
	// binds are the times at which measured pods were bound, in order.
	binds []time.Time
	// complete is closed when the last pod is bound, if Pods is known.
	complete      chan struct{}
	before, after counters
}

func (p *phase) measures(pod *v1.Pod) bool {
	for key, value := range p.Labels {
		if got, ok := pod.Labels[key]; !ok || got != value {
			return false
		}
	}
	return len(p.Namespaces) == 0 || slices.Contains(p.Namespaces, pod.Namespace)
}

// counters are running totals, read at both ends of a phase.
type counters struct {
	process observe.Process
	arm     observe.Counters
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
