package testcase

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// replayWriter writes down a workload's operations as [objectsBuilder] carries them out.
//
// What scheduler_perf does in the background goes by a clock that moves
// with the workload: by [apiobjects.PodTime] for each pod, and with each update and sleep.
type replayWriter struct {
	apiobjects.Replay
	builder *apiobjects.Builder
	// changes are those of the operation under way.
	changes []apiobjects.Change
	// created are its pods.
	created []types.UID
	// pods are all that exist, as they were last written, and order has their UIDs.
	pods  map[types.UID]*v1.Pod
	order []types.UID
	// unawaited are the pods that a createPods has left to a barrier.
	unawaited  []types.UID
	now        time.Duration
	background []*stream
}

// stream is changes that come at an even pace.
type stream struct {
	apiobjects.Churn
	// endless is set if they repeat.
	endless bool
	began   time.Duration
	made    int
}

func (s *stream) ended() bool { return !s.endless && s.made == len(s.Changes) }

// due is the time of the next change.
func (s *stream) due() time.Duration { return s.began + time.Duration(s.made+1)*s.Interval }

// put writes down an object as it is now.
func (w *replayWriter) put(object apiobjects.Object) {
	object = object.DeepCopyObject().(apiobjects.Object)
	w.changes = append(w.changes, apiobjects.Change{Object: object})
	if pod, isPod := object.(*v1.Pod); isPod {
		w.pods[pod.UID] = pod
		w.order = append(w.order, pod.UID)
		w.created = append(w.created, pod.UID)
		w.advance(apiobjects.PodTime)
	}
}

// update writes down a new version of an object, which comes after a pause.
func (w *replayWriter) update(object apiobjects.Object, pause time.Duration) {
	w.advance(pause)
	w.changes = append(w.changes, apiobjects.Change{Object: object})
	if pod, isPod := object.(*v1.Pod); isPod && w.pods[pod.UID] != nil {
		w.pods[pod.UID] = pod
	}
}

func (w *replayWriter) startChurn(churn apiobjects.Churn) {
	w.background = append(w.background, &stream{Churn: churn, endless: true, began: w.now})
}

// advance moves the clock, and writes down what happens in the background meanwhile.
func (w *replayWriter) advance(by time.Duration) {
	w.now += by
	for {
		var next *stream
		for _, s := range w.background {
			if !s.ended() && s.due() <= w.now && (next == nil || s.due() < next.due()) {
				next = s
			}
		}
		if next == nil {
			return
		}
		w.changes = append(w.changes, next.Changes[next.made%len(next.Changes)].Renewed(w.builder.UID()))
		next.made++
	}
}

// finish moves the clock until a stream that is not endless has ended.
func (w *replayWriter) finish(s *stream) {
	w.advance(max(s.began+time.Duration(len(s.Changes))*s.Interval-w.now, 0))
}

// endOperation adds what a step does besides making objects, and starts the next operation.
func (w *replayWriter) endOperation(s *step) {
	var awaited []types.UID
	switch {
	case s.Opcode == createPods && s.SkipWaitToCompletion:
		w.unawaited = append(w.unawaited, w.created...)
	case s.Opcode == createPods:
		awaited = w.created
	case s.Opcode == deletePods:
		w.deletePods(s)
	case s.Opcode == sleep:
		w.advance(s.duration)
	case s.Opcode == barrier && s.StageRequirement.Value != "Attempted":
		// A replay always lets the scheduler attempt its pods before it goes on, so the other barrier needs nothing.
		awaited = w.barrier(s)
	}
	if len(w.changes)+len(awaited) > 0 {
		operation := apiobjects.Operation{Changes: w.changes, Awaited: awaited}
		if s.timed {
			w.Timed = append(w.Timed, operation)
		} else {
			w.SetUp = append(w.SetUp, operation)
		}
	}
	w.changes = nil
	w.created = nil
}

func (w *replayWriter) deletePods(s *step) {
	deletions := &stream{began: w.now}
	if rate := s.DeletePodsPerSecond.Value; rate > 0 {
		deletions.Interval = time.Second / time.Duration(rate)
	}
	for _, uid := range w.order {
		pod := w.pods[uid]
		if pod != nil && (s.namespace == "" || pod.Namespace == s.namespace) && hasLabels(pod, s.LabelSelector) {
			deletions.Changes = append(deletions.Changes, apiobjects.Change{Object: pod, Delete: true, Graceful: true})
			delete(w.pods, uid)
		}
	}
	w.background = append(w.background, deletions)
	if s.SkipWaitToCompletion {
		w.advance(0)
	} else {
		w.finish(deletions)
	}
}

// barrier returns the pods that one waits for. They may need any of the deletions under way, so those end first.
func (w *replayWriter) barrier(s *step) (awaited []types.UID) {
	w.unawaited = slices.DeleteFunc(w.unawaited, func(uid types.UID) bool {
		pod := w.pods[uid]
		if pod == nil || !s.waitsFor(pod) {
			return false
		}
		awaited = append(awaited, uid)
		return true
	})
	for _, deletions := range w.background {
		if !deletions.endless && len(awaited) > 0 {
			w.finish(deletions)
		}
	}
	return awaited
}

// waitsFor reports whether the step is a barrier that waits for a pod to be bound.
func (s *step) waitsFor(pod *v1.Pod) bool {
	return s.Opcode == barrier && s.StageRequirement.Value != "Attempted" && hasLabels(pod, s.LabelSelector) &&
		(len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, pod.Namespace))
}

func hasLabels(pod *v1.Pod, wanted map[string]string) bool {
	return labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(pod.Labels))
}
