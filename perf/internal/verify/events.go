package verify

import (
	"context"
	"errors"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/verify/vary"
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

// events returns changes to a node, to a pod on it, to the rejected pod, to another pending one, and to one of the other objects.
func (s *session) events(ctx context.Context, pod, otherPod *v1.Pod, node fwk.NodeInfo, otherNode *v1.Node) ([]drive.Event, error) {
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
	if otherPod.Spec.NodeName == "" && otherPod.UID != pod.UID && s.oneIn(4) {
		relabelled := *otherPod
		relabelled.Labels = pod.Labels
		events = append(events, drive.PendingPodEvent(nil, otherPod), drive.PendingPodEvent(otherPod, &relabelled))
	}
	others, err := s.objectEvents(ctx, pod)
	return slices.DeleteFunc(append(events, others...), func(e drive.Event) bool { return len(e.Kinds) == 0 }), err
}

// typedEvents are the resources, besides nodes and pods, whose events a scheduler delivers with typed objects.
var typedEvents = map[fwk.EventResource]schema.GroupResource{
	fwk.PersistentVolume:      v1.Resource("persistentvolumes"),
	fwk.PersistentVolumeClaim: v1.Resource("persistentvolumeclaims"),
	fwk.StorageClass:          storagev1.Resource("storageclasses"),
	fwk.CSINode:               storagev1.Resource("csinodes"),
	fwk.CSIDriver:             storagev1.Resource("csidrivers"),
	fwk.CSIStorageCapacity:    storagev1.Resource("csistoragecapacities"),
	fwk.VolumeAttachment:      storagev1.Resource("volumeattachments"),
	fwk.ResourceClaim:         resourcev1.Resource("resourceclaims"),
	fwk.ResourceSlice:         resourcev1.Resource("resourceslices"),
	fwk.DeviceClass:           resourcev1.Resource("deviceclasses"),
}

// eventSource is a resource whose events the reference has registered for.
type eventSource struct {
	name     fwk.EventResource
	resource schema.GroupResource
	// version is set if the events come from a dynamic informer, which has unstructured objects of that API version.
	version string
}

// eventSources returns those of which there are objects.
func (s *session) eventSources(ctx context.Context) (sources []eventSource, err error) {
	names, err := s.arms[0].Driver.EventResources(ctx)
	for _, name := range names {
		source := eventSource{name: name, resource: typedEvents[name]}
		// The scheduler takes any other name for plural.version.group.
		if source.resource.Empty() && strings.Count(string(name), ".") >= 2 {
			parsed, _ := schema.ParseResourceArg(string(name))
			source.resource = parsed.GroupResource()
			source.version = parsed.Version
		}
		if s.objects.Has(source.resource) {
			sources = append(sources, source)
		}
	}
	return sources, err
}

// objectEvents returns the creation and deletion of an object, and a change to it and back.
func (s *session) objectEvents(ctx context.Context, pod *v1.Pod) (events []drive.Event, err error) {
	sources, err := s.eventSources(ctx)
	if len(sources) == 0 {
		return nil, err
	}
	source := sources[s.random.IntN(len(sources))]
	v := s.objects.Imagine(source.resource, pod)
	changes := []vary.Change{{New: v.Do.Old}, {Old: v.Do.Old}}
	if v.Do.New != nil {
		changes = append(changes, v.Do, v.Undo)
	}
	for _, change := range changes {
		old, oldErr := source.deliver(change.Old)
		changed, newErr := source.deliver(change.New)
		if err := errors.Join(oldErr, newErr); err != nil {
			return nil, err
		}
		switch {
		case changed == nil:
			events = append(events, drive.Deleted(source.name, old))
		case old == nil || change.Recreates:
			events = append(events, drive.Added(source.name, changed))
		default:
			events = append(events, drive.Updated(source.name, old, changed))
		}
	}
	return events, nil
}

// deliver returns an object, which may be nil, as the source's hints get it.
func (e eventSource) deliver(object apiobjects.Object) (runtime.Object, error) {
	if object == nil || e.version == "" {
		return object, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	delivered := &unstructured.Unstructured{Object: content}
	delivered.SetGroupVersionKind(apiobjects.KindOf(object).GroupKind().WithVersion(e.version))
	return delivered, nil
}
