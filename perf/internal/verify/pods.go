package verify

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// This file has what happens to pods between two questions, besides their being bound and evicted.

// pendingPods are the listed pods that have no node and do not wait at Permit, each in its latest version.
type pendingPods map[cache.ObjectName]*v1.Pod

func (p pendingPods) sorted() []*v1.Pod {
	return slices.SortedFunc(maps.Values(p), func(a, b *v1.Pod) int {
		return strings.Compare(cache.MetaObjectToName(a).String(), cache.MetaObjectToName(b).String())
	})
}

// step is something to do to every arm's cluster state.
type step func(*running) error

// One in so many questions is preceded by each of these.
const nominateEvery, terminateEvery, withdrawEvery, newestLeaveEvery = 3, 8, 8, 16

// mostLeaving is how many of the newest pods leave together at most.
const mostLeaving = 4

// ownGate is the scheduling gate that some pending pods have until they are asked about.
var ownGate = v1.PodSchedulingGate{Name: "example.com/later"}

// listPending lists a pod as pending, unless it names its node already.
func (s *session) listPending(pod *v1.Pod) step {
	if pod.Spec.NodeName != "" {
		return func(*running) error { return nil }
	}
	s.pending[cache.MetaObjectToName(pod)] = pod
	return func(r *running) error {
		r.State.SetPending(pod)
		return nil
	}
}

// changePods returns what happens to pods before the first of those that are coming is asked about.
func (s *session) changePods(coming []*v1.Pod) (steps []step) {
	// The next few are the likeliest to be of one gang with the first.
	soon := func() *v1.Pod {
		return s.pending[cache.MetaObjectToName(coming[s.random.IntN(min(len(coming), neighbours))])]
	}
	if pod := soon(); pod != nil && cache.MetaObjectToName(pod) != cache.MetaObjectToName(coming[0]) && s.oneIn(withdrawEvery) {
		delete(s.pending, cache.MetaObjectToName(pod))
		steps = append(steps, func(r *running) error {
			r.State.DeletePending(pod)
			return nil
		})
		// A pod gets a gate only as it is created.
		if len(pod.Spec.SchedulingGates) == 0 && s.oneIn(2) {
			steps = append(steps, s.listPending(withGates(nominated(pod, ""), ownGate)))
		}
	}
	nodes := s.arms[0].nodes
	if pod := soon(); pod != nil && len(pod.Spec.SchedulingGates) == 0 && len(nodes) > 0 && s.oneIn(nominateEvery) {
		node := nodes[s.random.IntN(len(nodes))].Node().Name
		if pod.Status.NominatedNodeName != "" && s.oneIn(2) {
			node = ""
		}
		steps = append(steps, s.listPending(nominated(pod, node)))
	}
	switch next := s.pending[cache.MetaObjectToName(coming[0])]; {
	case next == nil:
		steps = append(steps, s.listPending(coming[0]))
	case slices.Contains(next.Spec.SchedulingGates, ownGate):
		steps = append(steps, s.listPending(withGates(next)))
	}
	if s.oneIn(newestLeaveEvery) {
		leaving := 1 + s.random.IntN(mostLeaving)
		steps = append(steps, func(r *running) error { return r.evictNewest(leaving) })
	}
	if s.oneIn(terminateEvery) {
		choice := s.random.Int()
		preempted := s.oneIn(2)
		steps = append(steps, func(r *running) error { return r.terminate(choice, preempted) })
	}
	return steps
}

// revised returns a shallow copy of a pod, with a higher resourceVersion.
func revised(pod *v1.Pod) *v1.Pod {
	next := *pod
	version, _ := strconv.Atoi(pod.ResourceVersion) // A pod without one starts at 0.
	next.ResourceVersion = strconv.Itoa(version + 1)
	return &next
}

func nominated(pod *v1.Pod, node string) *v1.Pod {
	pod = revised(pod)
	pod.Status.NominatedNodeName = node
	return pod
}

func withGates(pod *v1.Pod, gates ...v1.PodSchedulingGate) *v1.Pod {
	pod = revised(pod)
	pod.Spec.SchedulingGates = gates
	return pod
}

// terminate begins the deletion of a bound pod, which the number chooses.
func (r *running) terminate(choice int, preempted bool) error {
	if len(r.bound) == 0 {
		return nil
	}
	i := choice % len(r.bound)
	old := r.bound[i]
	if old.DeletionTimestamp != nil {
		return nil
	}
	pod := revised(old)
	pod.DeletionTimestamp = pod.Status.StartTime
	if preempted {
		condition := v1.PodCondition{Type: v1.DisruptionTarget, Status: v1.ConditionTrue, Reason: v1.PodReasonPreemptionByScheduler}
		pod.Status.Conditions = append(slices.Clip(pod.Status.Conditions), condition)
	}
	r.bound[i] = pod
	return r.State.Replace(old, pod)
}

// firstStart is after the creation of any generated pod.
var firstStart = time.Date(2026, time.February, 1, 0, 0, 0, 0, time.UTC)

// started returns a pod as its kubelet has it a little later. No two start at the same time:
// preemption orders pods by that, and takes the present moment for a pod that has not started.
func (r *running) started(pod *v1.Pod) *v1.Pod {
	if pod.Status.StartTime != nil {
		return pod
	}
	r.starts++
	pod = revised(pod)
	pod.Status.StartTime = new(metav1.NewTime(firstStart.Add(time.Duration(r.starts) * time.Second)))
	pod.Status.NominatedNodeName = ""
	// Every fourth is still pulling its images.
	pod.Status.Phase = v1.PodRunning
	if r.starts%4 == 0 {
		pod.Status.Phase = v1.PodPending
	}
	return pod
}

func (r *running) bind(pod *v1.Pod, node string) error {
	bound, err := r.State.Bind(r.started(pod), node)
	r.bound = append(r.bound, bound)
	return err
}

// evict removes the n pods that were bound first.
func (r *running) evict(n int) error {
	var errs []error
	for _, pod := range r.bound[:n] {
		errs = append(errs, r.State.Evict(pod))
	}
	r.bound = r.bound[n:]
	return errors.Join(errs...)
}

// evictNewest removes the n pods that were bound last, which are the likeliest to be of one gang with the next.
func (r *running) evictNewest(n int) error {
	staying := max(len(r.bound)-n, 0)
	var errs []error
	for _, pod := range r.bound[staying:] {
		errs = append(errs, r.State.Evict(pod))
	}
	r.bound = r.bound[:staying]
	return errors.Join(errs...)
}
