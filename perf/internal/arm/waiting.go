package arm

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf/internal/drive"
)

// Waiter is a pod that Permit told to wait.
type Waiter struct {
	// Pod is the pod on its node.
	Pod *v1.Pod
	// Refusal is, once the wait is over, what turned the pod away. It is nil if the pod was bound.
	Refusal *fwk.Status
	Cycle   *drive.Cycle
}

// Hold has a cycle's pod wait on a node. It follows [drive.Cycle.Permit], and takes over the ending of the cycle.
func (r *Standalone) Hold(c *drive.Cycle, node string) error {
	assumed, err := r.State.Assume(c.Pod, node)
	if err != nil {
		return err
	}
	r.State.Wait(assumed, c.WaitsFor)
	r.Waiting = append(r.Waiting, Waiter{Pod: assumed, Cycle: c.Detach()})
	return nil
}

// Release ends the cycles of the waiting pods that have been allowed or rejected, and returns
// those pods. It goes on until there are none, since one pod's Unreserve may reject the next.
func (r *Standalone) Release() (released []Waiter, err error) {
	for i := 0; i < len(r.Waiting); i++ {
		w := r.Waiting[i]
		status, decided := r.State.EndWait(w.Pod)
		if !decided {
			continue
		}
		r.Waiting = slices.Delete(r.Waiting, i, i+1)
		if w.Refusal, err = r.endWait(w, status); err != nil {
			return nil, err
		}
		released = append(released, w)
		i = -1
	}
	return released, nil
}

func (r *Standalone) endWait(w Waiter, status *fwk.Status) (refusal *fwk.Status, err error) {
	defer w.Cycle.End()
	if status.IsSuccess() {
		refusal, err = w.Cycle.Finish(w.Pod.Spec.NodeName)
	} else {
		refusal = status
		err = w.Cycle.Unreserve(w.Pod.Spec.NodeName)
	}
	if refusal != nil || err != nil {
		return refusal, errors.Join(err, r.State.Forget(w.Pod))
	}
	r.State.Confirm(w.Pod)
	return nil, nil
}

// Allow ends a pod's wait as the plugins that it waits for could. [Standalone.Release] follows.
func (r *Standalone) Allow(w Waiter) {
	waiting := r.State.Handle.GetWaitingPod(w.Pod.UID)
	for _, name := range w.Cycle.WaitsFor {
		waiting.Allow(name)
	}
}

// TimeOut ends a pod's wait as its timer would. [Standalone.Release] follows.
func (r *Standalone) TimeOut(w Waiter) {
	r.State.Handle.GetWaitingPod(w.Pod.UID).Reject(w.Cycle.WaitsFor[0], "timed out")
}
