package testcase

import (
	"fmt"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// inspectedPods is how many of an operation's pods stand for the rest, where a template could make each one differ.
const inspectedPods = 100

// Repeatable reports whether the measured pods can be created a few at a time,
// deleted and created again, with the same work for the scheduler each time and
// no other pod in its queue. The cluster tier's arms can then share a cluster.
func (tc *Case) Repeatable() bool {
	steps := tc.untilMeasured()
	last := len(steps) - 1
	if len(tc.phases) != 1 || tc.phases[0].Pods == 0 || !steps[last].CollectMetrics || steps[last].makes("PersistentVolumeClaim") {
		return false
	}
	lowest := int32(math.MaxInt32)
	highestMeasured := int32(math.MinInt32)
	for i := range steps {
		s := &steps[i]
		switch {
		case s.Opcode == createPodGroups, s.Opcode == deletePods && s.SkipWaitToCompletion,
			// It would go on filling the cluster from round to round.
			s.Opcode == churn && s.Mode.Value == "create":
			return false
		case !s.makes("Pod"):
			continue
		case s.Opcode != createPods, s.steady, !tc.awaited(i, last):
			return false
		}
		for index := range min(s.count, inspectedPods) {
			pod, err := (&maker{step: s}).request(0, index)
			if err != nil || i == last && !standsAlone(pod) {
				return false
			}
			priority := ptr.Deref(pod.Spec.Priority, 0)
			lowest = min(lowest, priority)
			if i == last {
				highestMeasured = max(highestMeasured, priority)
			}
		}
	}
	// A victim of preemption would be gone for the next arm.
	return highestMeasured <= lowest
}

// standsAlone reports whether a pod binds without waiting for others, and leaves nothing behind when it is deleted.
func standsAlone(pod *v1.Pod) bool {
	claimsVolume := func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	if len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Volumes, claimsVolume) {
		return false
	}
	if len(pod.Spec.SchedulingGates) > 0 || pod.Spec.SchedulingGroup != nil || len(pod.Finalizers) > 0 {
		return false
	}
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return true
	}
	// A pod that matches its own terms may be the first of its kind.
	return !slices.ContainsFunc(pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term v1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
}

// MeasuredPods returns the measured pods of a [Case.Repeatable] workload as
// scheduler_perf would send them to the API server, but each with a name.
func (tc *Case) MeasuredPods() ([]*v1.Pod, error) {
	steps := tc.untilMeasured()
	m := &maker{step: &steps[len(steps)-1]}
	pods, err := inParallel(m.count, func(index int) (*v1.Pod, error) { return m.request(0, index) })
	ids := apiobjects.NewBuilder()
	for i := 0; err == nil && i < len(pods); i++ {
		stored := pods[i].ObjectMeta
		err = ids.Identify("Pod", &stored)
		pods[i].Name = stored.Name
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", m.pos.Where(), m.Opcode, err)
	}
	return pods, nil
}
