package clusterstate

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
)

// SetPending adds a pod that has no node yet, or replaces the pending one of the same name.
// It is nominated to the node that its status names.
func (w *State) SetPending(pod *v1.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dequeue(pod)
	w.cache.AddPodGroupMember(pod)
	w.queue.Add(w.ctx, pod)
	w.setPod(pod)
}

// DeletePending removes a pod that has no node yet.
func (w *State) DeletePending(pod *v1.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dequeue(pod)
	w.deletePod(pod)
}

// ListPending makes sure that the plugins' listers have a pod until unlist is called.
func (w *State) ListPending(pod *v1.Pod) (unlist func() error, err error) {
	w.mu.Lock()
	_, listed := w.pods[cache.MetaObjectToName(pod)]
	if !listed {
		w.setPod(pod)
	}
	w.mu.Unlock()
	return func() error {
		if listed {
			return nil
		}
		w.DeletePending(pod)
		return w.Settle()
	}, w.Settle()
}

// Bind puts a copy of pod on the named node and returns it.
func (w *State) Bind(pod *v1.Pod, node string) (*v1.Pod, error) {
	bound, err := w.Assume(pod, node)
	if err == nil {
		w.Confirm(bound)
	}
	return bound, err
}

// Assume is the first half of [State.Bind], for a pod that waits at Permit: it
// takes room on the node, but is listed as it was. [State.Confirm] or [State.Forget] follows.
func (w *State) Assume(pod *v1.Pod, node string) (*v1.Pod, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dequeue(pod)
	assumed := *pod
	assumed.Spec.NodeName = node
	return &assumed, w.cache.AddPod(w.logger, &assumed)
}

// Confirm lists a pod that [State.Assume] returned as bound.
func (w *State) Confirm(assumed *v1.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.setPod(assumed)
}

// Forget takes a pod that [State.Assume] returned off its node. It stays listed as it was.
func (w *State) Forget(assumed *v1.Pod) error { return w.cache.RemovePod(w.logger, assumed) }

// Replace changes a pod that [State.Bind] returned.
func (w *State) Replace(old, changed *v1.Pod) error {
	w.Confirm(changed)
	return w.cache.UpdatePod(w.logger, old, changed)
}

// Evict removes a pod that [State.Bind] returned.
func (w *State) Evict(pod *v1.Pod) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deletePod(pod)
	return w.cache.RemovePod(w.logger, pod)
}

// dequeue takes the pending pod of that name out of the queue, which ends its nomination.
func (w *State) dequeue(pod *v1.Pod) {
	listed := w.pods[cache.MetaObjectToName(pod)]
	if listed != nil && listed.Spec.NodeName == "" {
		w.queue.Delete(w.logger, listed)
		w.cache.RemovePodGroupMember(listed)
	}
}

func (w *State) setPod(pod *v1.Pod) {
	w.pods[cache.MetaObjectToName(pod)] = pod
	publish(w, pod)
}

func (w *State) deletePod(pod *v1.Pod) {
	delete(w.pods, cache.MetaObjectToName(pod))
	w.withdraw(pod)
}
