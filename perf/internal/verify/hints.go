package verify

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// Each event changes one thing, so that a hint for one kind of change cannot cover for a missing one.
var (
	nodeChanges = []func(node, donor *v1.Node){
		func(node, _ *v1.Node) { node.Spec.Unschedulable = !node.Spec.Unschedulable },
		func(node, donor *v1.Node) { node.Spec.Taints = donor.Spec.Taints },
		func(node, donor *v1.Node) { node.Spec.PodPreemptionPolicy = donor.Spec.PodPreemptionPolicy },
		func(node, donor *v1.Node) { node.Labels = donor.Labels },
		func(node, donor *v1.Node) { node.Annotations = donor.Annotations },
		func(node, donor *v1.Node) { node.Status.Allocatable = donor.Status.Allocatable },
		func(node, donor *v1.Node) { node.Status.Conditions = donor.Status.Conditions },
		func(node, donor *v1.Node) { node.Status.DeclaredFeatures = donor.Status.DeclaredFeatures },
	}
	podChanges = []func(pod, donor *v1.Pod){
		func(pod, donor *v1.Pod) { pod.Labels = donor.Labels },
		func(pod, donor *v1.Pod) {
			pod.Spec.Tolerations = slices.Concat(pod.Spec.Tolerations, donor.Spec.Tolerations)
		},
		func(pod, _ *v1.Pod) { pod.Spec.SchedulingGates = nil },
		func(pod, donor *v1.Pod) {
			pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
			for i := range min(len(pod.Spec.Containers), len(donor.Spec.Containers)) {
				pod.Spec.Containers[i].Resources = donor.Spec.Containers[i].Resources
			}
		},
	}
)

// events returns changes to a node, to a pod on it, to the waiting pod, and to a listed object.
func (s *session) events(pod, otherPod *v1.Pod, node fwk.NodeInfo, otherNode *v1.Node) []drive.Event {
	events := []drive.Event{drive.NodeEvent(nil, otherNode), drive.NodeEvent(node.Node(), nil)}
	for _, change := range nodeChanges {
		changed := *node.Node()
		change(&changed, otherNode)
		events = append(events, drive.NodeEvent(node.Node(), &changed))
	}
	pods := []*v1.Pod{pod}
	if residents := node.GetPods(); len(residents) > 0 {
		resident := residents[s.random.IntN(len(residents))].GetPod()
		events = append(events, drive.PodEvent(nil, resident), drive.PodEvent(resident, nil))
		pods = append(pods, resident)
	}
	for _, old := range pods {
		for _, change := range podChanges {
			// Working out what kind of change it is costs more than all the hints, so it is done for a share of the pods.
			if len(pod.Spec.SchedulingGates) == 0 && s.random.IntN(4) > 0 {
				continue
			}
			changed := *old
			change(&changed, otherPod)
			events = append(events, drive.PodEvent(old, &changed))
		}
	}
	if len(s.env.Others) > 0 {
		object := s.env.Others[s.random.IntN(len(s.env.Others))]
		if resource := resourceOf(object); resource != "" {
			events = append(events, drive.Added(resource, object), drive.Deleted(resource, object))
		}
	}
	return slices.DeleteFunc(events, func(e drive.Event) bool { return len(e.Kinds) == 0 })
}

// resourceOf is "" for an object that the scheduler does not watch.
func resourceOf(object runtime.Object) fwk.EventResource {
	switch object.(type) {
	case *v1.PersistentVolume:
		return fwk.PersistentVolume
	case *v1.PersistentVolumeClaim:
		return fwk.PersistentVolumeClaim
	case *storagev1.StorageClass:
		return fwk.StorageClass
	case *storagev1.CSINode:
		return fwk.CSINode
	case *storagev1.CSIStorageCapacity:
		return fwk.CSIStorageCapacity
	case *storagev1.VolumeAttachment:
		return fwk.VolumeAttachment
	case *resourcev1.ResourceClaim:
		return fwk.ResourceClaim
	case *resourcev1.ResourceSlice:
		return fwk.ResourceSlice
	}
	return ""
}

func ownUpdate(event drive.Event) bool { return event.Kinds[0].Resource == fwk.TargetPod }

// hinted is an answer to an event.
type hinted struct {
	queue bool
	err   error
}

func (h hinted) String() string {
	switch {
	case h.err != nil:
		return h.err.Error()
	case h.queue:
		return fwk.Queue.String()
	}
	return fwk.QueueSkip.String()
}

func (r *running) hints(ctx context.Context, pod *v1.Pod, events []drive.Event) []hinted {
	c := r.Driver.Begin(ctx, pod, nil)
	defer c.End()
	all := make([]hinted, len(events))
	for i, event := range events {
		c.Pod = pod
		if ownUpdate(event) {
			c.Pod = event.New.(*v1.Pod) // The queue holds the updated pod by then.
		}
		all[i].queue, all[i].err = c.Hint(event)
	}
	return all
}

// compareHints asks about events for a rejected pod. An arm may queue it more often than the reference, never less.
func (s *session) compareHints(ctx context.Context, q *question) (*difference, error) {
	s.reporter.Tick("making events in " + s.where)
	events := q.events()
	var want []hinted
	for n, r := range s.arms {
		if r.extender {
			continue
		}
		var got []hinted
		if err := s.call(r, q.pod, func() { got = r.hints(ctx, q.pod, events) }); err != nil {
			return nil, err
		}
		if n == 0 {
			want = got
			s.tally.addHints(want)
			continue
		}
		for i, event := range events {
			// The scheduler takes an error for Queue.
			missed := (want[i].queue || want[i].err != nil) && !got[i].queue && got[i].err == nil
			switch {
			case missed && ownUpdate(event) && !r.Driver.Listens(fwk.TargetPod):
				s.tally.gaps.add("%s registers for no update of the waiting pod itself, though %s does; a pod that is edited to fit waits until the queue is next flushed", r.Name, s.arms[0].Name)
			case missed, got[i].err != nil && want[i].err == nil:
				on := point.QueueingHint.String() + " for " + event.Kinds[0].Label()
				return &difference{arm: r.Name, on: on, want: want[i].String(), got: got[i].String(), event: &event}, nil
			default:
				s.tally.equal++
			}
		}
	}
	return nil, nil
}
