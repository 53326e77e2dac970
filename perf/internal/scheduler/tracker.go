package scheduler

import (
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"

	"github.com/schedbench/schedbench/internal/hook"
)

// tracker follows the pods of an arm that plays, which may stay unbound from one command to the next.
type tracker struct {
	sched *kubescheduler.Scheduler
	// profile is any of its profiles.
	profile fwk.Handle
	fail    func(error)

	mu                sync.Mutex
	measured, unbound sets.Set[types.UID]
	// taken has the pods that have left the queue, and may not have come to the end of their attempt.
	taken map[types.UID]*v1.Pod
	// bound has the pods that the informer has confirmed since [tracker.takeBound].
	bound []types.UID
}

// newTracker hooks into a scheduler that has not started, and that has no monitor yet.
func newTracker(sched *kubescheduler.Scheduler, profile fwk.Handle, fail func(error)) *tracker {
	t := &tracker{
		sched: sched, profile: profile, fail: fail,
		measured: sets.New[types.UID](), unbound: sets.New[types.UID](), taken: map[types.UID]*v1.Pod{},
	}
	hook.OnTaken(sched, t.podTaken)
	hook.OnConfirmed(sched, t.podConfirmed)
	hook.OnFailure(sched, t.attemptFailed)
	return t
}

// measure notes pods whose times count.
func (t *tracker) measure(pods []types.UID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.measured.Insert(pods...)
}

// add notes a pod without a node that is about to be created.
func (t *tracker) add(pod *v1.Pod) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unbound.Insert(pod.UID)
}

func (t *tracker) podTaken(pod *v1.Pod) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.taken[pod.UID] = pod
}

func (t *tracker) podConfirmed(pod *v1.Pod) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.taken, pod.UID)
	t.unbound.Delete(pod.UID)
	t.bound = append(t.bound, pod.UID)
}

func (t *tracker) attemptFailed(pod *v1.Pod, status *fwk.Status) {
	if err := attemptError(pod, status); err != nil && t.isMeasured(pod.UID) {
		t.fail(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.taken, pod.UID)
}

func (t *tracker) isMeasured(pod types.UID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.measured.Has(pod)
}

func (t *tracker) isUnbound(pod types.UID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.unbound.Has(pod)
}

func (t *tracker) takeBound() []types.UID {
	t.mu.Lock()
	defer t.mu.Unlock()
	bound := t.bound
	t.bound = nil
	return bound
}

// binding reports whether some pod has its node, waits for no plugin at Permit, and has not been confirmed yet.
func (t *tracker) binding() bool {
	t.mu.Lock()
	taken := slices.Collect(maps.Values(t.taken))
	t.mu.Unlock()
	return slices.ContainsFunc(taken, func(pod *v1.Pod) bool {
		waiting := t.profile.GetWaitingPod(pod.UID)
		if waiting != nil && len(waiting.GetPendingPlugins()) > 0 {
			return false
		}
		assumed, _ := t.sched.Cache.IsAssumedPod(pod) // It fails only for a pod without a UID.
		return assumed
	})
}
