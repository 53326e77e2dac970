package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/clusterplan"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
)

// shared is the method for arms that share a cluster. scheduler_perf sets the
// cluster up and runs the warm-up. In place of the measured operation the arms take [turns].
type shared struct {
	*cluster
	heap    *pacing.Collector
	tCtx    ktesting.TContext
	samples []job.Sample
	room    apiobjects.Room

	mu        sync.Mutex
	measuring bool
	// changes counts the pods that were bound or removed.
	changes int
	current *turn
}

// turn follows the pods of one burst.
type turn struct {
	binds []time.Time
	// bound are its pods that are on nodes.
	bound []*v1.Pod
	// left counts the bindings and the events that are still to come. At 0, done is closed.
	bindsLeft, eventsLeft int
	done                  chan struct{}
}

// count notes a binding or an event. A plugin may add events of its own.
func (t *turn) count(left *int) {
	if *left == 0 {
		return
	}
	*left--
	if t.bindsLeft+t.eventsLeft == 0 {
		close(t.done)
	}
}

func newShared(c *cluster) *shared {
	s := &shared{cluster: c}
	hook.OnEventStored(s.eventStored)
	return s
}

func (s *shared) startPhase() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.measuring = true
}

func (s *shared) stopPhase() {}

func (s *shared) bound(pod *v1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes++
	if s.current != nil {
		s.current.binds = append(s.current.binds, time.Now())
		s.current.bound = append(s.current.bound, pod)
		s.current.count(&s.current.bindsLeft)
	}
}

func (s *shared) eventStored() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.count(&s.current.eventsLeft)
	}
}

func (s *shared) standing() (note string, measuring bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.measuring {
		return fmt.Sprintf("not measuring, with %d other pods bound", s.changes), false
	}
	return fmt.Sprintf("taking turns, with %d pods bound or removed", s.changes), true
}

// nodesCreated takes the turns, when it is called for the operation that stands for the measured one.
func (s *shared) nodesCreated(tCtx ktesting.TContext) error {
	if _, measuring := s.standing(); !measuring {
		return nil
	}
	// Each of a run's jobs has an order of its own.
	random := rand.New(rand.NewPCG(s.Seed, uint64(cmp.Or(s.Earlier...))))
	s.tCtx = tCtx
	pods, room, err := s.content.measuredPods()
	if err != nil {
		return err
	}
	s.room = room
	t := &turns{cluster: s, arms: len(s.Arms), random: random, pods: pods, room: room}
	t.together = slices.ContainsFunc(s.Arms, arm.Spec.MayWait)
	settle()
	if err := t.warmUp(); err != nil {
		return err
	}
	if s.Kind == job.Profile {
		// Nothing that scheduler_perf has still to do is needed.
		s.exit(s.profile(t))
	}
	return s.measure(t)
}

func (s *shared) measure(t *turns) (err error) {
	s.heap = pacing.AtRuntimePace()
	rounds := make([][]tally, s.Rounds)
	for round := range rounds {
		if rounds[round], err = t.round(); err != nil {
			return err
		}
	}
	for round, tallies := range rounds {
		for arm := range tallies {
			sample, err := s.arms.sample(arm, round, &tallies[arm], s.heap.Price())
			if err != nil {
				return err
			}
			s.samples = append(s.samples, sample)
		}
	}
	return nil
}

// profile leaves garbage to the runtime, so that its collection shows.
func (s *shared) profile(t *turns) (*job.Result, error) {
	result := &job.Result{}
	for arm, spec := range s.Arms {
		var p profiler
		all, err := t.pass(arm, p.start)
		if err != nil {
			return nil, err
		}
		if err := p.stop(); err != nil {
			return nil, err
		}
		sample, err := s.arms.sample(arm, 0, all, pacing.Price{})
		if err != nil {
			return nil, err
		}
		profiles, err := p.encode(spec.Name, sample.Pods)
		if err != nil {
			return nil, err
		}
		result.Profiles = append(result.Profiles, profiles...)
	}
	return result, nil
}

func (s *shared) result() (*job.Result, error) {
	if len(s.samples) == 0 {
		return nil, errors.New("scheduler_perf never came to the measured phase")
	}
	return &job.Result{Samples: s.samples}, nil
}

// schedule implements [podCluster]. The stretch lasts until each pod is bound
// and its Scheduled event is stored, or the next arm would pay for those.
func (s *shared) schedule(arm int, pods []*v1.Pod) (stretch, []observe.Observation, error) {
	s.step(arm, "taking turns")
	s.arms.switchTo(arm)
	for _, pod := range pods {
		pod.Spec.SchedulerName = profileName(arm, cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName))
	}
	t := &turn{binds: make([]time.Time, 0, len(pods)), bindsLeft: len(pods), eventsLeft: len(pods), done: make(chan struct{})}
	s.follow(t)
	s.journal.Drain(func(observe.Observation) {})
	subject := s.arms.all[arm]
	collected := pacing.Collections()

	var timed stretch
	timed.before.arm = subject.Read()
	timed.before.process = observe.ReadProcess()
	timed.start = time.Now()
	err := createAll(s.tCtx, "measured pod", pods, func(pod *v1.Pod) error {
		_, err := s.tCtx.Client().CoreV1().Pods(pod.Namespace).Create(s.tCtx, pod, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return timed, nil, &job.Failure{Cause: fmt.Sprintf("%s: %v", s.content.MeasuredOperation(), err)}
	}
	if err := s.await(t); err != nil {
		return timed, nil, err
	}
	timed.end = time.Now()
	s.follow(nil)
	observations := s.awaitPostBind(len(pods))
	timed.after.process = observe.ReadProcess()
	timed.after.arm = subject.Read()

	// A turn in which the runtime had to collect has paid for its garbage.
	timed.binds = t.binds
	if pacing.Collections() == collected {
		timed.garbage = timed.after.process.Bytes - timed.before.process.Bytes
	}
	return timed, observations, s.arms.fault()
}

// collectIfDue implements [podCluster].
func (s *shared) collectIfDue() { s.heap.CollectIfDue() }

// await waits for the end of a turn. In a tight cluster, the turn's bound pods leave if the others find no room.
func (s *shared) await(t *turn) error {
	var check <-chan time.Time
	if s.room.Tight() {
		check = time.Tick(10 * time.Millisecond)
	}
	for {
		select {
		case <-t.done:
			return nil
		case <-s.tCtx.Done():
			return fmt.Errorf("scheduler_perf ends every run after %s; measure fewer pods", clusterplan.LongestRun)
		case <-check:
		}
		var leaving []*v1.Pod
		unschedulable := len(s.arms.scheduler.SchedulingQueue.UnschedulablePods())
		s.mu.Lock()
		if unschedulable > 0 && unschedulable == t.bindsLeft {
			leaving = t.bound
			t.bound = nil
		}
		s.mu.Unlock()
		if err := s.remove(leaving); err != nil {
			return err
		}
	}
}

func (s *shared) follow(t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = t
}

// awaitPostBind returns a turn's observations, once the PostBind plugins of its pods have returned.
func (s *shared) awaitPostBind(pods int) (observations []observe.Observation) {
	for ; ; time.Sleep(time.Millisecond) {
		s.journal.Drain(func(o observe.Observation) {
			observations = append(observations, o)
			if o.Series == point.PostBind.String() {
				pods--
			}
		})
		if pods <= 0 {
			return observations
		}
	}
}

// remove implements [podCluster]. The scheduler need not have heard of it by
// the end: one watch brings it these deletions and then the next pods.
func (s *shared) remove(pods []*v1.Pod) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for _, pod := range pods {
		group.Go(func() error {
			// No kubelet is there to end a pod gracefully.
			if err := s.tCtx.Client().CoreV1().Pods(pod.Namespace).Delete(s.tCtx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("removing a pod after its turn: %w", err)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			s.changes++
			return nil
		})
	}
	return group.Wait()
}
