package cluster

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/pprof/profile"
	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/profiling"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// postBindLag is how long after scheduler_perf has seen the last pod bound the
// scheduler may take to hear so itself.
const postBindLag = 5 * time.Second

// recorder follows the phases of a sample. It notes their bind times.
type recorder struct {
	planned []workload.Phase
	subject *observe.Arm
	// fail ends the sample.
	fail func(error)

	// profiles, if not nil, gets the profiles of each phase.
	profiles            map[results.ProfileKind][]*profile.Profile
	stopCPU, stopAllocs profiling.Stop

	finished []*phase
	// closed gets a value when the current phase's counters are final.
	closed chan struct{}

	mu      sync.Mutex
	current *phase
	// otherBinds counts the pods that were bound and not measured.
	otherBinds int
}

func (r *recorder) bound(pod *v1.Pod) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.current
	if p == nil || !p.measures(pod) || (p.Pods > 0 && len(p.binds) == p.Pods) {
		r.otherBinds++
		return
	}
	if p.binds = append(p.binds, time.Now()); len(p.binds) == p.Pods {
		close(p.complete)
	}
}

func (r *recorder) startPhase() {
	if len(r.finished) == len(r.planned) {
		r.fail(fmt.Errorf("scheduler_perf started measuring more often than the %d times that the workload shows", len(r.planned)))
	}
	p := &phase{Phase: r.planned[len(r.finished)], complete: make(chan struct{})}
	// With an unknown number of pods, some may be under way already, and waiting would lose them.
	if p.Pods > 0 {
		settle()
	}
	if r.profiles != nil {
		// The allocation profile is costly to start and stop, so the CPU profile lies within it.
		r.stopAllocs = r.startProfile(profiling.StartAllocs)
		r.stopCPU = r.startProfile(profiling.StartCPU)
	}
	p.before.arm = r.subject.Read()
	p.before.process = observe.ReadProcess()
	// scheduler_perf looks for the end only once a second, which is too late to stop counting.
	r.closed = make(chan struct{})
	go func() {
		<-p.complete
		r.closePhase(p)
		close(r.closed)
	}()
	r.mu.Lock()
	defer r.mu.Unlock()
	p.start, r.current = time.Now(), p
}

func (r *recorder) closePhase(p *phase) {
	p.after.process = observe.ReadProcess()
	p.after.arm = r.subject.Read()
	if r.profiles != nil {
		r.keepProfile(results.CPUProfile, r.stopCPU)
		r.keepProfile(results.AllocsProfile, r.stopAllocs)
	}
}

func (r *recorder) startProfile(start func() (profiling.Stop, error)) profiling.Stop {
	stop, err := start()
	if err != nil {
		r.fail(err)
	}
	return stop
}

func (r *recorder) keepProfile(kind results.ProfileKind, stop profiling.Stop) {
	taken, err := stop()
	if err != nil {
		r.fail(err)
	}
	r.profiles[kind] = append(r.profiles[kind], taken)
}

func (r *recorder) stopPhase() {
	r.mu.Lock()
	p := r.current
	r.mu.Unlock()
	if p.Pods > 0 {
		select {
		case <-p.complete:
		case <-time.After(postBindLag):
		}
	}
	r.mu.Lock()
	r.current = nil
	r.mu.Unlock()
	switch {
	case len(p.binds) < p.Pods:
		r.fail(fmt.Errorf("only %d of the %d measured pods were bound", len(p.binds), p.Pods))
	case len(p.binds) == 0:
		r.fail(errors.New("no measured pod was bound"))
	case p.Pods == 0:
		close(p.complete)
	}
	<-r.closed
	r.finished = append(r.finished, p)
}

// standing says how far the sample is. While measuring, it changes only when a measured pod binds.
func (r *recorder) standing() (note string, measuring bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch p := r.current; {
	case p == nil:
		return fmt.Sprintf("not measuring, with %d other pods bound", r.otherBinds), false
	case p.Pods == 0:
		return fmt.Sprintf("measuring, with %d measured and %d other pods bound", len(p.binds), r.otherBinds), true
	default:
		return fmt.Sprintf("measuring, with %d of %d pods bound", len(p.binds), p.Pods), true
	}
}
