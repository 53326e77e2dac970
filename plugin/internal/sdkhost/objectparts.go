package sdkhost

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file encodes the parts of pods and nodes. Those made of selectors are in selectors.go.

// writeObjectPart reports false for a part that the object does not have.
func writeObjectPart(e *abi.Encoder, object runtime.Object, part abi.Part) (bool, error) {
	if message, ok := object.(protoMessage); ok && part == abi.Proto {
		encoded, err := message.Marshal()
		e.Buf = append(e.Buf, encoded...)
		return true, err
	}
	switch object := object.(type) {
	case *v1.Pod:
		return writePodPart(e, object, part), nil
	case *v1.Node:
		return writeNodePart(e, object, part), nil
	}
	return false, nil
}

func writePodPart(e *abi.Encoder, pod *v1.Pod, part abi.Part) bool {
	switch spec := &pod.Spec; part {
	case abi.Meta:
		e.Text(pod.Name, pod.Namespace, string(pod.UID), spec.NodeName, pod.Status.NominatedNodeName, spec.SchedulerName)
		e.Int(int64(corev1.PodPriority(pod)))
	case abi.Labels:
		writeMap(e, pod.Labels)
	case abi.Annotations:
		writeMap(e, pod.Annotations)
	case abi.NodeSelector:
		writeMap(e, spec.NodeSelector)
	case abi.Tolerations:
		writeTolerations(e, spec.Tolerations)
	case abi.Containers:
		writeContainers(e, spec)
	case abi.Requests:
		writeResources(e, requestsOf(pod))
	case abi.Conditions:
		e.Len(len(pod.Status.Conditions))
		for _, c := range pod.Status.Conditions {
			e.Text(string(c.Type), string(c.Status), c.Reason)
		}
	case abi.Gates:
		e.Len(len(spec.SchedulingGates))
		for _, gate := range spec.SchedulingGates {
			e.Text(gate.Name)
		}
	case abi.Identity:
		e.Text(pod.Namespace)
		e.Bool(pod.DeletionTimestamp != nil)
		writeMap(e, pod.Labels)
	case abi.Times:
		writeTime(e, &pod.CreationTimestamp)
		writeTime(e, pod.DeletionTimestamp)
	case abi.NodeAffinity:
		writeNodeAffinity(e, spec.Affinity)
	case abi.PodAffinity:
		writePodAffinity(e, spec.Affinity)
	case abi.Spread:
		writeList(e, spec.TopologySpreadConstraints, writeSpreadConstraint)
	case abi.ContainerRequests:
		writePodResources(e, spec, func(r *v1.ResourceRequirements) v1.ResourceList { return r.Requests })
	case abi.ContainerLimits:
		writePodResources(e, spec, func(r *v1.ResourceRequirements) v1.ResourceList { return r.Limits })
	case abi.Ports:
		writePorts(e, spec)
	default:
		return false
	}
	return true
}

// requestsOf returns what the scheduler counts for a pod.
func requestsOf(pod *v1.Pod) fwk.Resource {
	// Kubernetes adds the overhead to a pod-level amount such as 1.1Gi in place, which would change the pod.
	if pod.Spec.Resources != nil && len(pod.Spec.Overhead) > 0 {
		pod = pod.DeepCopy()
	}
	return (&framework.PodInfo{Pod: pod}).CalculateResource().Resource
}

func writeNodePart(e *abi.Encoder, node *v1.Node, part abi.Part) bool {
	switch part {
	case abi.Meta:
		e.Text(node.Name, string(node.UID))
		e.Bool(node.Spec.Unschedulable)
	case abi.Labels:
		writeMap(e, node.Labels)
	case abi.Annotations:
		writeMap(e, node.Annotations)
	case abi.Taints:
		e.Len(len(node.Spec.Taints))
		for _, t := range node.Spec.Taints {
			e.Text(t.Key, t.Value, string(t.Effect))
		}
	case abi.Capacity:
		writeResources(e, framework.NewResource(node.Status.Capacity))
		writeResources(e, framework.NewResource(node.Status.Allocatable))
	default:
		return false
	}
	return true
}

func writeMap(e *abi.Encoder, m map[string]string) {
	e.Len(len(m))
	inOrder(m, func(key, value string) { e.Text(key, value) })
}

// inOrder visits a map by its keys' order. A guest searches what it is sent, so in Go's random
// order it would execute more in one run than in another. A map of the usual size allocates nothing.
func inOrder[V any](m map[string]V, visit func(key string, value V)) {
	var few [32]string
	keys := few[:0]
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		visit(key, m[key])
	}
}

func writeTolerations(e *abi.Encoder, tolerations []v1.Toleration) {
	e.Len(len(tolerations))
	for _, t := range tolerations {
		e.Text(t.Key, string(t.Operator), t.Value, string(t.Effect))
		e.Bool(t.TolerationSeconds != nil)
		if t.TolerationSeconds != nil {
			e.Int(*t.TolerationSeconds)
		}
	}
}

func writeContainers(e *abi.Encoder, spec *v1.PodSpec) {
	for _, containers := range [...][]v1.Container{spec.InitContainers, spec.Containers} {
		e.Len(len(containers))
		for i := range containers {
			e.Text(containers[i].Name, containers[i].Image)
		}
	}
	var references []string
	for i := range spec.Volumes {
		if image := spec.Volumes[i].Image; image != nil {
			references = append(references, image.Reference)
		}
	}
	e.Texts(references)
}

func writeResources(e *abi.Encoder, r fwk.Resource) {
	e.Int(r.GetMilliCPU())
	e.Int(r.GetMemory())
	e.Int(r.GetEphemeralStorage())
	e.Int(int64(r.GetAllowedPodNumber()))
	e.Len(len(r.GetScalarResources()))
	for name, amount := range r.GetScalarResources() {
		e.Text(string(name))
		e.Int(amount)
	}
}

func writeTime(e *abi.Encoder, t *metav1.Time) {
	if e.Bool(!t.IsZero()); !t.IsZero() {
		e.Int(t.Unix())
	}
}

func isSidecar(initContainer *v1.Container) bool {
	return initContainer.RestartPolicy != nil && *initContainer.RestartPolicy == v1.ContainerRestartPolicyAlways
}

// writePodResources writes the requests or the limits, whichever pick returns.
func writePodResources(e *abi.Encoder, spec *v1.PodSpec, pick func(*v1.ResourceRequirements) v1.ResourceList) {
	for kind, containers := range [...][]v1.Container{spec.InitContainers, spec.Containers} {
		e.Len(len(containers))
		for i := range containers {
			e.Bool(kind == 0 && isSidecar(&containers[i]))
			writeQuantities(e, pick(&containers[i].Resources))
		}
	}
	var own v1.ResourceList
	if spec.Resources != nil {
		own = pick(spec.Resources)
	}
	writeQuantities(e, own)
	writeQuantities(e, spec.Overhead)
}

func writeQuantities(e *abi.Encoder, list v1.ResourceList) {
	e.Len(len(list))
	for name, quantity := range list {
		e.Text(string(name))
		if quantity.CmpInt64(resource.MaxMilliValue) > 0 {
			e.Int(math.MaxInt64)
		} else {
			e.Int(quantity.MilliValue())
		}
	}
}

func writePorts(e *abi.Encoder, spec *v1.PodSpec) {
	kinds, count := [...][]v1.Container{spec.InitContainers, spec.Containers}, 0
	for _, containers := range kinds {
		for i := range containers {
			count += len(containers[i].Ports)
		}
	}
	e.Len(count)
	for kind, containers := range kinds {
		for i := range containers {
			for _, port := range containers[i].Ports {
				e.Text(containers[i].Name)
				e.Bool(kind == 0 && !isSidecar(&containers[i]))
				e.Text(string(port.Protocol), port.HostIP)
				e.Int(int64(port.HostPort))
				e.Int(int64(port.ContainerPort))
			}
		}
	}
}
