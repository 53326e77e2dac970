package sdkhost

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// message is a Kubernetes object.
type message interface{ Marshal() ([]byte, error) }

// objectID is the number by which the guest refers to an object. Numbers are never reused.
type objectID uint64

// objects are those that the guest can read, each with a count of the references to it.
type objects struct {
	held map[objectID]heldObject
	last objectID
}

type heldObject struct {
	object  message
	holders int
}

func (o *objects) hold(object message) objectID {
	o.last++
	o.held[o.last] = heldObject{object, 1}
	return o.last
}

func (o *objects) share(id objectID) {
	h := o.held[id]
	h.holders++
	o.held[id] = h
}

func (o *objects) release(id objectID) {
	if h := o.held[id]; h.holders > 1 {
		h.holders--
		o.held[id] = h
	} else {
		delete(o.held, id)
	}
}

func (o *objects) get(id objectID) (message, error) {
	if h, ok := o.held[id]; ok {
		return h.object, nil
	}
	return nil, fmt.Errorf("it read object %d, which is no longer current; copy what must outlast a call or a cycle", id)
}

func (o *objects) pod(id objectID) (*v1.Pod, error) {
	object, err := o.get(id)
	pod, ok := object.(*v1.Pod)
	if err == nil && !ok {
		err = fmt.Errorf("object %d is not a pod", id)
	}
	return pod, err
}

// writeObjectPart reports false for a part that the object does not have.
func writeObjectPart(e *abi.Encoder, object message, part abi.Part) (bool, error) {
	if part == abi.Proto {
		encoded, err := object.Marshal()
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
		writeResources(e, (&framework.PodInfo{Pod: pod}).CalculateResource().Resource)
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
	default:
		return false
	}
	return true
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
	default:
		return false
	}
	return true
}

func writeMap(e *abi.Encoder, m map[string]string) {
	e.Len(len(m))
	for key, value := range m {
		e.Text(key, value)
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
