package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

const (
	// idleCheck is how long nothing may happen before the monitor looks for pods that are stuck.
	idleCheck = 25 * time.Millisecond
	// patience is how long pods may stay stuck before the sample fails.
	patience = 2 * time.Second
	// permitPatience is how long pods may wait at Permit with none binding. No further pod comes meanwhile, so only a plugin's own timer could release them.
	permitPatience = 5 * time.Second
)

// stuckPod says why a pod is not bound, though nothing has failed.
type stuckPod struct{ error }

// monitor tells when the scheduler is done with a command's pods: they are
// bound, their PostBind has ended, the informer has confirmed them to the cache,
// and no other pod is being scheduled. Only then is it safe to stop the process.
type monitor struct {
	sched *kubescheduler.Scheduler
	// profile is any of its profiles.
	profile fwk.Handle
	fail    func(error)
	// podTook is told the time from one binding, or the command's start, to the next.
	podTook func(time.Duration)
	// wake gets a value when what [monitor.await] waits for may have come about.
	wake chan struct{}

	mu sync.Mutex
	// awaited has the pods that the informer has not confirmed, with why their last attempt failed.
	awaited map[types.UID]string
	// bound counts the command's bindings, of expected or more, and wanted is the count to wake at.
	bound, expected, wanted int
	// inPostBind counts the pods whose PostBind has not ended.
	inPostBind int
	// scheduling is set while the loop has a pod.
	scheduling             bool
	lastEvent, lastBinding time.Time
	// heldAtPermit is for how long pods have been seen waiting there since the last binding.
	heldAtPermit time.Duration
	// timedOut is for how long nothing happened until a pod's wait at Permit ended in a rejection.
	timedOut time.Duration
}

func newMonitor(fail func(error), podTook func(time.Duration)) *monitor {
	return &monitor{fail: fail, podTook: podTook, wake: make(chan struct{}, 1), awaited: map[types.UID]string{}}
}

// attach hooks into a scheduler that has not started.
func (m *monitor) attach(sched *kubescheduler.Scheduler, profile fwk.Handle) {
	m.sched = sched
	m.profile = profile
	hook.Loop{
		Waiting: func() { m.update(func() { m.scheduling = false }) },
		Took:    func(*v1.Pod) { m.update(func() { m.scheduling = true }) },
	}.Listen(sched)
	hook.OnConfirmed(sched, m.podConfirmed)
	hook.OnFailure(sched, m.attemptFailed)
}

func (m *monitor) podConfirmed(pod *v1.Pod) {
	m.update(func() { delete(m.awaited, pod.UID) })
}

func (m *monitor) attemptFailed(pod *v1.Pod, status *fwk.Status) {
	m.update(func() {
		if _, awaited := m.awaited[pod.UID]; !awaited {
			return
		}
		m.awaited[pod.UID] = status.Message()
		if silence := time.Since(m.lastEvent); m.heldAtPermit > 0 && !m.scheduling && silence >= idleCheck {
			m.timedOut += silence
		}
		if err := attemptError(pod, status); err != nil {
			m.fail(err)
		}
	})
}

// attemptError is nil if an attempt only found no place for its pod, or met a race of Kubernetes' own.
// After any other failure the scheduler would try again after a pause, which is no number to report.
func attemptError(pod *v1.Pod, status *fwk.Status) error {
	if status.IsRejected() || hook.LostDeviceRace(status) {
		return nil
	}
	return fmt.Errorf("scheduling pod %s failed: %s", pod.Name, status.Message())
}

// noteWork tells the monitor that something is at work outside the scheduling loop, so the scheduler is not idle.
func (m *monitor) noteWork() { m.update(func() {}) }

// podBound is called as a pod's PostBind starts.
func (m *monitor) podBound(*v1.Pod) {
	m.update(func() {
		m.inPostBind++
		m.bound++
		m.heldAtPermit = 0
		now := time.Now()
		m.podTook(now.Sub(m.lastBinding))
		m.lastBinding = now
	})
}

// observed is called for every duration.
func (m *monitor) observed(o observe.Observation) {
	switch o.Series {
	case point.PostBind.String():
		m.update(func() { m.inPostBind-- })
	case point.QueueingHint.String(), point.PreEnqueue.String():
		m.noteWork()
	}
}

func (m *monitor) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.lastEvent = time.Now()
	if m.reached() {
		select {
		case m.wake <- struct{}{}:
		default:
		}
	}
}

// These can be waited for in place of a count.
const (
	// allDone is the end of a command.
	allDone = -1
	// loopIdle is any moment at which no pod is being scheduled, or in PostBind.
	loopIdle = -2
)

func (m *monitor) reached() bool {
	switch m.wanted {
	case allDone:
		return len(m.awaited) == 0 && m.inPostBind == 0 && !m.scheduling && m.bound >= m.expected
	case loopIdle:
		return m.inPostBind == 0 && !m.scheduling
	}
	return m.wanted > 0 && m.bound >= m.wanted
}

// expect starts a command whose pods are about to be created.
func (m *monitor) expect(pods []*v1.Pod) {
	m.update(func() {
		m.bound = 0
		m.wanted = 0
		m.expected = len(pods)
		m.lastBinding = time.Now()
		m.timedOut = 0
		for _, pod := range pods {
			m.awaited[pod.UID] = ""
		}
	})
}

// expectEarlier adds pods that exist already. isUnbound has to learn of a binding before the monitor does.
func (m *monitor) expectEarlier(pods []types.UID, isUnbound func(types.UID) bool) {
	m.update(func() {
		for _, uid := range pods {
			if isUnbound(uid) {
				m.awaited[uid] = ""
			}
		}
	})
}

// settle returns once the scheduler has done all that it can: each pod is bound, in the queue
// as unschedulable, or waiting at Permit. binding reports whether a pod is on its way to its node.
func (m *monitor) settle(binding func() bool) {
	m.update(func() { m.wanted = loopIdle })
	defer m.update(func() { m.wanted = 0 })
	busy := func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return !m.reached()
	}
	check := time.NewTicker(idleCheck)
	defer check.Stop()
	for {
		if restUnless(busy) && !binding() && len(m.sched.SchedulingQueue.PodsInActiveQ()) == 0 {
			return
		}
		select {
		case <-m.wake:
		case <-check.C:
		}
	}
}

// await returns when that many pods are bound, or for allDone when the
// scheduler is at rest. idle is the time that it lost waiting for nothing.
// makeRoom is called when pods are stuck, and reports whether it could.
func (m *monitor) await(logger klog.Logger, bound int, makeRoom func() bool) (idle time.Duration, err error) {
	var inVain time.Duration
	m.update(func() { m.wanted = bound })
	check := time.NewTicker(idleCheck)
	defer check.Stop()
	for {
		select {
		case <-m.wake:
		case <-check.C:
			if err := m.checkPermit(); err != nil {
				return idle, stuckPod{err}
			}
			lost, reason := m.retryStuckPods(logger)
			idle += lost
			inVain += lost
			if lost > 0 && makeRoom() {
				inVain = 0
			} else if inVain > patience {
				return idle, stuckPod{errors.New(reason)}
			}
		}
		m.mu.Lock()
		reached := m.reached()
		m.mu.Unlock()
		if q := m.sched.SchedulingQueue; reached && (bound != allDone || len(q.PodsInActiveQ())+len(q.InFlightPods()) == 0) {
			m.update(func() {
				m.wanted = 0
				idle += m.timedOut
				m.timedOut = 0
			})
			return idle, nil
		}
	}
}

// checkPermit is called every [idleCheck]. It counts its calls, so that a pause from outside is not held against a plugin.
func (m *monitor) checkPermit() error {
	pod, held := observe.HeldAtPermit(m.profile)
	m.mu.Lock()
	defer m.mu.Unlock()
	if pod != nil && !m.scheduling {
		m.heldAtPermit += idleCheck
	}
	if pod == nil || m.heldAtPermit < permitPatience {
		return nil
	}
	return observe.NotReleased(held, permitPatience)
}

// retryStuckPods looks for the case that nothing is happening, and all awaited pods are unschedulable,
// backing off, or waiting at Permit for those. The scheduler would try them again after up to five
// minutes, as it does when a preemptor misses its victims' deletion. This does so at
// once, and returns how long the scheduler had been idle and why a pod is stuck.
func (m *monitor) retryStuckPods(logger klog.Logger) (idle time.Duration, reason string) {
	queue := m.sched.SchedulingQueue
	withoutGroup := queue.IncompletePodGroupPodsPods()
	parked := slices.Concat(queue.UnschedulablePods(), queue.PodsInBackoffQ(), withoutGroup)
	var atPermit []types.UID
	m.profile.IterateOverWaitingPods(func(waiting fwk.WaitingPod) { atPermit = append(atPermit, waiting.GetPod().UID) })
	stuck := map[string]*v1.Pod{}
	m.mu.Lock()
	atPermit = slices.DeleteFunc(atPermit, func(uid types.UID) bool {
		_, awaited := m.awaited[uid]
		return !awaited
	})
	for _, pod := range withoutGroup {
		if _, awaited := m.awaited[pod.UID]; awaited {
			m.awaited[pod.UID] = "its pod group does not exist"
		}
	}
	for _, pod := range parked {
		if message, awaited := m.awaited[pod.UID]; awaited {
			stuck[string(pod.UID)] = pod
			reason = fmt.Sprintf("pod %s should bind, but stays unschedulable (%s)", pod.Name, cmp.Or(message, "a PreEnqueue plugin holds it back"))
		}
	}
	idle = time.Since(m.lastEvent)
	if len(stuck) == 0 || len(stuck)+len(atPermit) < len(m.awaited) || m.scheduling || idle < idleCheck {
		m.mu.Unlock()
		return 0, ""
	}
	m.lastEvent = time.Now()
	m.mu.Unlock()
	queue.Activate(logger, stuck)
	return idle, reason
}
