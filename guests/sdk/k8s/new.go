package k8s

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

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
		Requests: requests(resource.PodRequests(pod, resource.PodResourcesOptions{})),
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
	return sdk.NewPod(data, must(pod.Marshal()))
}

// NewNode returns a node for a test, which both [Node] and its own methods can read.
func NewNode(node *v1.Node) *sdk.Node {
	data := sdk.NodeData{Name: node.Name, UID: string(node.UID), Unschedulable: node.Spec.Unschedulable, Labels: node.Labels, Annotations: node.Annotations}
	for _, t := range node.Spec.Taints {
		data.Taints = append(data.Taints, sdk.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	return sdk.NewNode(data, must(node.Marshal()))
}

func containers(list []v1.Container) (converted []sdk.Container) {
	for _, c := range list {
		converted = append(converted, sdk.Container{Name: c.Name, Image: c.Image})
	}
	return converted
}

func requests(list v1.ResourceList) (r sdk.Resources) {
	for name, quantity := range list {
		switch name {
		case v1.ResourceCPU:
			r.MilliCPU = quantity.MilliValue()
		case v1.ResourceMemory:
			r.Memory = quantity.Value()
		case v1.ResourceEphemeralStorage:
			r.EphemeralStorage = quantity.Value()
		default:
			if r.Scalar == nil {
				r.Scalar = map[string]int64{}
			}
			r.Scalar[string(name)] = quantity.Value()
		}
	}
	return r
}
