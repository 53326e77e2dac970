package sdk

import "github.com/schedbench/schedbench/guests/abi"

// Pod is the commonly needed fields of a pod. Package k8s gives all of them.
type Pod struct {
	Object
	data PodData
}

// PodData is what a test makes a [Pod] of.
type PodData struct {
	Name, Namespace, UID                       string
	NodeName, NominatedNodeName, SchedulerName string
	Priority                                   int32
	Labels, Annotations, NodeSelector          map[string]string
	Tolerations                                []Toleration
	InitContainers, Containers                 []Container
	ImageVolumes, SchedulingGates              []string
	Requests                                   Resources
	Conditions                                 []Condition
}

// Container is one of a pod's containers.
type Container struct{ Name, Image string }

// Condition is one of the conditions in a pod's status.
type Condition struct{ Type, Status, Reason string }

// NewPod returns a pod for a test. proto, which may be nil, is for [Decode].
func NewPod(data PodData, proto []byte) *Pod { return &Pod{Object{proto: proto}, data} }

// Name returns metadata.name.
func (p *Pod) Name() string {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.Name
}

// Namespace returns metadata.namespace.
func (p *Pod) Namespace() string {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.Namespace
}

// UID returns metadata.uid.
func (p *Pod) UID() string {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.UID
}

// NodeName returns spec.nodeName.
func (p *Pod) NodeName() string {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.NodeName
}

// NominatedNodeName returns status.nominatedNodeName.
func (p *Pod) NominatedNodeName() string {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.NominatedNodeName
}

// SchedulerName returns spec.schedulerName.
func (p *Pod) SchedulerName() string {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.SchedulerName
}

// Priority returns spec.priority, or 0.
func (p *Pod) Priority() int32 {
	if p.missing&abi.Meta != 0 {
		p.fetch(abi.Meta)
	}
	return p.data.Priority
}

// Labels returns metadata.labels.
func (p *Pod) Labels() map[string]string {
	if p.missing&abi.Labels != 0 {
		p.fetch(abi.Labels)
	}
	return p.data.Labels
}

// Annotations returns metadata.annotations.
func (p *Pod) Annotations() map[string]string {
	if p.missing&abi.Annotations != 0 {
		p.fetch(abi.Annotations)
	}
	return p.data.Annotations
}

// NodeSelector returns spec.nodeSelector.
func (p *Pod) NodeSelector() map[string]string {
	if p.missing&abi.NodeSelector != 0 {
		p.fetch(abi.NodeSelector)
	}
	return p.data.NodeSelector
}

// Tolerations returns spec.tolerations.
func (p *Pod) Tolerations() []Toleration {
	if p.missing&abi.Tolerations != 0 {
		p.fetch(abi.Tolerations)
	}
	return p.data.Tolerations
}

// InitContainers returns spec.initContainers.
func (p *Pod) InitContainers() []Container {
	if p.missing&abi.Containers != 0 {
		p.fetch(abi.Containers)
	}
	return p.data.InitContainers
}

// Containers returns spec.containers.
func (p *Pod) Containers() []Container {
	if p.missing&abi.Containers != 0 {
		p.fetch(abi.Containers)
	}
	return p.data.Containers
}

// ImageVolumes returns the references of the pod's image volumes.
func (p *Pod) ImageVolumes() []string {
	if p.missing&abi.Containers != 0 {
		p.fetch(abi.Containers)
	}
	return p.data.ImageVolumes
}

// SchedulingGates returns the names in spec.schedulingGates.
func (p *Pod) SchedulingGates() []string {
	if p.missing&abi.Gates != 0 {
		p.fetch(abi.Gates)
	}
	return p.data.SchedulingGates
}

// Requests returns what the pod adds to [NodeInfo.Requested].
func (p *Pod) Requests() Resources {
	if p.missing&abi.Requests != 0 {
		p.fetch(abi.Requests)
	}
	return p.data.Requests
}

// Conditions returns status.conditions.
func (p *Pod) Conditions() []Condition {
	if p.missing&abi.Conditions != 0 {
		p.fetch(abi.Conditions)
	}
	return p.data.Conditions
}
