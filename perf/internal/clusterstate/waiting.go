package clusterstate

import (
	"math"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
)

// Wait has a pod wait at Permit until all the named plugins allow it, or one rejects it.
// It never times out, so that no answer depends on how fast the arms run.
func (w *State) Wait(pod *v1.Pod, plugins []string) {
	timeouts := map[string]time.Duration{}
	for _, name := range plugins {
		timeouts[name] = math.MaxInt64
	}
	// A plugin may have decided once more on an earlier wait of the same pod.
	w.effects.takeDecision(pod.UID)
	w.empty.AddWaitingPod(pod, timeouts)
}

// EndWait returns the outcome for a waiting pod that has been allowed or rejected. It waits no longer then.
// For any other pod, decided is false.
func (w *State) EndWait(pod *v1.Pod) (status *fwk.Status, decided bool) {
	if !w.effects.takeDecision(pod.UID) {
		return nil, false
	}
	return w.empty.WaitOnPermit(w.ctx, pod), true
}

// waitingPod notes when a pod's wait is over. The framework tells that only to a goroutine that blocks until then.
type waitingPod struct {
	fwk.WaitingPod
	effects *effects
}

func (p waitingPod) Allow(plugin string) {
	p.WaitingPod.Allow(plugin)
	if len(p.GetPendingPlugins()) == 0 {
		p.effects.decide(p.GetPod().UID)
	}
}

func (p waitingPod) Reject(plugin, message string) bool {
	defer p.effects.decide(p.GetPod().UID)
	return p.WaitingPod.Reject(plugin, message)
}

func (p waitingPod) Preempt(plugin, message string) bool {
	defer p.effects.decide(p.GetPod().UID)
	return p.WaitingPod.Preempt(plugin, message)
}

func (e *effects) decide(uid types.UID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.decided == nil {
		e.decided = sets.New[types.UID]()
	}
	e.decided.Insert(uid)
}

func (e *effects) takeDecision(uid types.UID) (decided bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	decided = e.decided.Has(uid)
	e.decided.Delete(uid)
	return decided
}
