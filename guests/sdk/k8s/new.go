package k8s

import (
	"math"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/guests/sdk"
)

// NewPod returns a pod for a test, which both [Pod] and its own methods can read.
func NewPod(pod *v1.Pod) *sdk.Pod {
	spec := &pod.Spec
	data := sdk.PodData{
		Name: pod.Name, Namespace: pod.Namespace, UID: string(pod.UID),
		NodeName: spec.NodeName, NominatedNodeName: pod.Status.NominatedNodeName, SchedulerName: spec.SchedulerName,
		Labels: pod.Labels, Annotations: pod.Annotations, NodeSelector: spec.NodeSelector,
		InitContainers: containers(spec.InitContainers), Containers: containers(spec.Containers),
		Requests:     requests(pod),
		CreationUnix: unix(&pod.CreationTimestamp), DeletionUnix: unix(pod.DeletionTimestamp),
		Ports: ports(spec), SpreadConstraints: convert(spec.TopologySpreadConstraints, spreadConstraint),
		ContainerRequests: podResources(spec, func(r v1.ResourceRequirements) v1.ResourceList { return r.Requests }),
		ContainerLimits:   podResources(spec, func(r v1.ResourceRequirements) v1.ResourceList { return r.Limits }),
	}
	if a := spec.Affinity; a != nil {
		data.NodeAffinity = nodeAffinity(a.NodeAffinity)
		data.PodAffinity = podAffinity(a.PodAffinity)
		data.PodAntiAffinity = podAffinity((*v1.PodAffinity)(a.PodAntiAffinity))
	}
	if spec.Priority != nil {
		data.Priority = *spec.Priority
	}
	for _, t := range spec.Tolerations {
		data.Tolerations = append(data.Tolerations, sdk.Toleration{Key: t.Key, Operator: string(t.Operator), Value: t.Value, Effect: string(t.Effect), Seconds: t.TolerationSeconds})
	}
	for _, volume := range spec.Volumes {
		if volume.Image != nil {
			data.ImageVolumes = append(data.ImageVolumes, volume.Image.Reference)
		}
	}
	for _, gate := range spec.SchedulingGates {
		data.SchedulingGates = append(data.SchedulingGates, gate.Name)
	}
	for _, c := range pod.Status.Conditions {
		data.Conditions = append(data.Conditions, sdk.Condition{Type: string(c.Type), Status: string(c.Status), Reason: c.Reason})
	}
	made := sdk.NewPod(data, must(pod.Marshal()))
	made.SetContent(contentOf(pod))
	return made
}

// NewNode returns a node for a test, which both [Node] and its own methods can read.
func NewNode(node *v1.Node) *sdk.Node {
	data := sdk.NodeData{Name: node.Name, UID: string(node.UID), Unschedulable: node.Spec.Unschedulable, Labels: node.Labels, Annotations: node.Annotations,
		Capacity: resources(node.Status.Capacity), Allocatable: resources(node.Status.Allocatable),
	}
	for _, t := range node.Spec.Taints {
		data.Taints = append(data.Taints, sdk.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	made := sdk.NewNode(data, must(node.Marshal()))
	made.SetContent(contentOf(node))
	return made
}

func contentOf(object runtime.Object) sdk.Value {
	return sdk.ValueOf(must(runtime.DefaultUnstructuredConverter.ToUnstructured(object)))
}

func unix(t *metav1.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

func convert[From, To any](list []From, one func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, one(item))
	}
	return converted
}

func containers(list []v1.Container) []sdk.Container {
	return convert(list, func(c v1.Container) sdk.Container { return sdk.Container{Name: c.Name, Image: c.Image} })
}

func isSidecar(initContainer v1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == v1.ContainerRestartPolicyAlways
}

func ports(spec *v1.PodSpec) (all []sdk.Port) {
	for i, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, p := range c.Ports {
			all = append(all, sdk.Port{
				Container: c.Name, InitOnly: i < len(spec.InitContainers) && !isSidecar(c),
				Protocol: string(p.Protocol), HostIP: p.HostIP, HostPort: p.HostPort, ContainerPort: p.ContainerPort,
			})
		}
	}
	return all
}

func podResources(spec *v1.PodSpec, pick func(v1.ResourceRequirements) v1.ResourceList) sdk.PodResources {
	return sdk.PodResources{
		InitContainers: convert(spec.InitContainers, func(c v1.Container) sdk.ContainerResources {
			return sdk.ContainerResources{Sidecar: isSidecar(c), Amounts: quantities(pick(c.Resources))}
		}),
		Containers: convert(spec.Containers, func(c v1.Container) sdk.ContainerResources {
			return sdk.ContainerResources{Amounts: quantities(pick(c.Resources))}
		}),
		Pod:      quantities(pick(ptr.Deref(spec.Resources, v1.ResourceRequirements{}))),
		Overhead: quantities(spec.Overhead),
	}
}

func quantities(list v1.ResourceList) (converted sdk.ResourceList) {
	for name, quantity := range list {
		q := sdk.Quantity{Name: string(name), Milli: math.MaxInt64}
		if quantity.CmpInt64(math.MaxInt64/1000) <= 0 {
			q.Milli = quantity.MilliValue()
		}
		converted = append(converted, q)
	}
	return converted
}

// requests counts as a scheduler with the default feature gates does, which heeds a resize in progress.
func requests(pod *v1.Pod) sdk.Resources {
	options := resource.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	// PodRequests adds the overhead to a pod-level amount such as 1.1Gi in place, so it gets a copy.
	return resources(resource.PodRequests(pod.DeepCopy(), options))
}

// isScalar reports whether the scheduler counts a resource that has no field of its own in [sdk.Resources].
func isScalar(name string) bool {
	switch {
	case strings.HasPrefix(name, v1.ResourceHugePagesPrefix), strings.HasPrefix(name, v1.ResourceAttachableVolumesPrefix):
		return true
	case strings.Contains(name, v1.ResourceDefaultNamespacePrefix):
		return true
	case strings.HasPrefix(name, v1.DefaultResourceRequestsPrefix):
		return false
	}
	// An extended resource has a domain, and a name that a quota can refer to.
	return len(content.IsPrefixedLabelKey(v1.DefaultResourceRequestsPrefix+name)) == 0
}

func resources(list v1.ResourceList) (r sdk.Resources) {
	for name, quantity := range list {
		switch name {
		case v1.ResourceCPU:
			r.MilliCPU = quantity.MilliValue()
		case v1.ResourceMemory:
			r.Memory = quantity.Value()
		case v1.ResourceEphemeralStorage:
			r.EphemeralStorage = quantity.Value()
		case v1.ResourcePods:
			r.Pods = quantity.Value()
		default:
			if !isScalar(string(name)) {
				continue
			}
			if r.Scalar == nil {
				r.Scalar = map[string]int64{}
			}
			r.Scalar[string(name)] = quantity.Value()
		}
	}
	return r
}
