package cluster

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/testcase"
)

// postBindLag is how long after scheduler_perf has seen the last pod bound the
// scheduler may take to hear so itself.
const postBindLag = 5 * time.Second

// solo is the method for an arm that has the cluster to itself. scheduler_perf
// runs the workload as it is written, and solo follows its phases.
type solo struct {
	planned []testcase.Phase
	arms    *arms
	journal *observe.Journal
	// fail ends the run.
	fail func(error)
	// profiler is set if the run is for profiles.
	profiler *profiler

	finished []*phase
	// closed gets a value when the current phase's counters are final.
	closed chan struct{}

	mu      sync.Mutex
	current *phase
	// otherBinds counts the pods that were bound and not measured.
	otherBinds int
}

func newSolo(c *cluster) *solo {
	s := &solo{planned: c.content.phases(), arms: c.arms, journal: &c.journal, fail: c.fail}
	if c.Kind == job.Profile {
		s.profiler = &profiler{}
	}
	return s
}

func (s *solo) nodesCreated(ktesting.TContext) error { return nil }

func (s *solo) bound(pod *v1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.current
	if p == nil || !p.measures(pod) || (p.Pods > 0 && len(p.binds) == p.Pods) {
		s.otherBinds++
		return
	}
	p.end = time.Now()
	p.measured[pod.UID] = true
	p.binds = append(p.binds, p.end)
	if len(p.binds) == p.Pods {
		close(p.complete)
	}
}

func (s *solo) startPhase() {
	if len(s.finished) == len(s.planned) {
		s.fail(fmt.Errorf("scheduler_perf started measuring more often than the %d times that the workload shows", len(s.planned)))
	}
	p := &phase{Phase: s.planned[len(s.finished)], complete: make(chan struct{})}
	p.measured = make(map[types.UID]bool, p.Pods)
	// With an unknown number of pods, some may be under way already, and waiting would lose them.
	if p.Pods > 0 {
		settle()
	}
	if s.profiler != nil {
		s.check(s.profiler.start())
	}
	p.before.arm = s.arms.all[0].Read()
	p.before.process = observe.ReadProcess()
	// scheduler_perf looks for the end only once a second, which is too late to stop counting.
	s.closed = make(chan struct{})
	go func() {
		<-p.complete
		p.after.process = observe.ReadProcess()
		p.after.arm = s.arms.all[0].Read()
		if s.profiler != nil {
			s.check(s.profiler.stop())
		}
		close(s.closed)
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	p.start = time.Now()
	s.current = p
}

func (s *solo) check(err error) {
	if err != nil {
		s.fail(err)
	}
}

func (s *solo) stopPhase() {
	s.mu.Lock()
	p := s.current
	s.mu.Unlock()
	if p.Pods > 0 {
		select {
		case <-p.complete:
		case <-time.After(postBindLag):
		}
	}
	s.mu.Lock()
	s.current = nil
	s.mu.Unlock()
	switch {
	case len(p.binds) < p.Pods:
		s.fail(fmt.Errorf("only %d of the %d measured pods were bound", len(p.binds), p.Pods))
	case len(p.binds) == 0:
		s.fail(errors.New("no measured pod was bound"))
	case p.Pods == 0:
		close(p.complete)
	}
	<-s.closed
	p.stopped = time.Now()
	s.finished = append(s.finished, p)
}

func (s *solo) standing() (note string, measuring bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch p := s.current; {
	case p == nil:
		return fmt.Sprintf("not measuring, with %d other pods bound", s.otherBinds), false
	case p.Pods == 0:
		return fmt.Sprintf("measuring, with %d measured and %d other pods bound", len(p.binds), s.otherBinds), true
	default:
		return fmt.Sprintf("measuring, with %d of %d pods bound", len(p.binds), p.Pods), true
	}
}

func (s *solo) result() (*job.Result, error) {
	if len(s.finished) == 0 || len(s.finished) != len(s.planned) {
		return nil, fmt.Errorf("scheduler_perf measured %d phases where the workload shows %d", len(s.finished), len(s.planned))
	}
	// The runtime has collected within the phases, so their garbage is paid for.
	sample, err := s.arms.sample(0, 0, tallyPhases(s.finished, s.journal.Drain), pacing.Price{})
	if err != nil {
		return nil, err
	}
	if s.profiler != nil {
		profiles, err := s.profiler.encode(sample.Arm, sample.Pods)
		return &job.Result{Profiles: profiles}, err
	}
	return &job.Result{Samples: []job.Sample{sample}}, nil
}

// tallyPhases makes one tally of the phases, with each observation that belongs to any of them.
func tallyPhases(phases []*phase, observations func(visit func(observe.Observation))) *tally {
	var t tally
	for _, p := range phases {
		t.stretches = append(t.stretches, p.stretch)
	}
	observations(func(o observe.Observation) {
		if slices.ContainsFunc(phases, func(p *phase) bool { return p.includes(o) }) {
			t.durations.Add(o)
		}
	})
	return &t
}
