package sdk

import (
	"time"

	"github.com/schedbench/schedbench/guests/abi"
)

// Pod is the commonly needed fields of a pod. Package k8s gives all of them.
type Pod struct {
	Object
	// These are all that most plugins read of the many pods that run on nodes.
	namespace   Symbol
	labelSet    LabelSet
	terminating bool
	// data has the rest. It is nil until one of its parts is fetched.
	data *PodData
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
	// CreationUnix and DeletionUnix are in seconds, or 0 if not set. A time.Time here would add to the size of every guest.
	CreationUnix, DeletionUnix         int64
	NodeAffinity                       NodeAffinity
	PodAffinity, PodAntiAffinity       PodAffinity
	SpreadConstraints                  []SpreadConstraint
	ContainerRequests, ContainerLimits PodResources
	Ports                              []Port
}

// Container is one of a pod's containers.
type Container struct{ Name, Image string }

// Condition is one of the conditions in a pod's status.
type Condition struct{ Type, Status, Reason string }

// Port is a port of one of a pod's containers. HostPort is 0 if it takes none of the node's.
type Port struct {
	Container string
	// InitOnly is set for an init container that is no sidecar, and so ends before the pod starts.
	InitOnly                bool
	Protocol, HostIP        string
	HostPort, ContainerPort int32
}

// NewPod returns a pod for a test. proto, which may be nil, is for [Decode].
func NewPod(data PodData, proto []byte) *Pod {
	data.ContainerLimits.Limits = true
	return &Pod{newTestObject(proto, Value{}), NewSymbol(data.Namespace), NewLabelSet(data.Labels), data.DeletionUnix != 0, &data}
}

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

// NamespaceSymbol returns metadata.namespace in the form that is fast to compare.
func (p *Pod) NamespaceSymbol() Symbol {
	if p.missing&abi.Identity != 0 {
		p.fetch(abi.Identity)
	}
	return p.namespace
}

// LabelSet returns metadata.labels in the form that selectors match.
func (p *Pod) LabelSet() LabelSet {
	if p.missing&abi.Identity != 0 {
		p.fetch(abi.Identity)
	}
	return p.labelSet
}

// Terminating reports whether the pod has a deletion time.
func (p *Pod) Terminating() bool {
	if p.missing&abi.Identity != 0 {
		p.fetch(abi.Identity)
	}
	return p.terminating
}

// CreationTime returns metadata.creationTimestamp.
func (p *Pod) CreationTime() time.Time {
	if p.missing&abi.Times != 0 {
		p.fetch(abi.Times)
	}
	return timeOf(p.data.CreationUnix)
}

// DeletionTime returns metadata.deletionTimestamp, or the zero time.
func (p *Pod) DeletionTime() time.Time {
	if p.missing&abi.Times != 0 {
		p.fetch(abi.Times)
	}
	return timeOf(p.data.DeletionUnix)
}

func timeOf(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

// NodeAffinity returns spec.affinity.nodeAffinity, which is empty if the pod has none.
func (p *Pod) NodeAffinity() *NodeAffinity {
	if p.missing&abi.NodeAffinity != 0 {
		p.fetch(abi.NodeAffinity)
	}
	return &p.data.NodeAffinity
}

// PodAffinity returns spec.affinity.podAffinity, which is empty if the pod has none.
func (p *Pod) PodAffinity() *PodAffinity {
	if p.missing&abi.PodAffinity != 0 {
		p.fetch(abi.PodAffinity)
	}
	return &p.data.PodAffinity
}

// PodAntiAffinity returns spec.affinity.podAntiAffinity, which is empty if the pod has none.
func (p *Pod) PodAntiAffinity() *PodAffinity {
	if p.missing&abi.PodAffinity != 0 {
		p.fetch(abi.PodAffinity)
	}
	return &p.data.PodAntiAffinity
}

// SpreadConstraints returns spec.topologySpreadConstraints.
func (p *Pod) SpreadConstraints() []SpreadConstraint {
	if p.missing&abi.Spread != 0 {
		p.fetch(abi.Spread)
	}
	return p.data.SpreadConstraints
}

// ContainerRequests returns the requests in the pod's spec. Unlike [Pod.Requests], they leave out a resize in progress.
func (p *Pod) ContainerRequests() *PodResources {
	if p.missing&abi.ContainerRequests != 0 {
		p.fetch(abi.ContainerRequests)
	}
	return &p.data.ContainerRequests
}

// ContainerLimits returns the limits in the pod's spec.
func (p *Pod) ContainerLimits() *PodResources {
	if p.missing&abi.ContainerLimits != 0 {
		p.fetch(abi.ContainerLimits)
	}
	return &p.data.ContainerLimits
}

// Ports returns the ports of the init containers, and then those of the containers.
func (p *Pod) Ports() []Port {
	if p.missing&abi.Ports != 0 {
		p.fetch(abi.Ports)
	}
	return p.data.Ports
}

// ResizeDeferred reports whether the pod already runs, and only waits for room to grow.
func (p *Pod) ResizeDeferred() bool {
	for _, condition := range p.Conditions() {
		if condition.Type == "PodResizePending" {
			return condition.Reason == "Deferred"
		}
	}
	return false
}
