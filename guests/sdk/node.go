package sdk

import "github.com/schedbench/schedbench/guests/abi"

// Node is the commonly needed fields of a node. Package k8s gives all of them.
type Node struct {
	Object
	labelSet LabelSet
	data     NodeData
}

// labelSetPart is the labels as a [LabelSet]. The host has no part of that number.
const labelSetPart abi.Part = 1 << 31

// NodeData is what a test makes a [Node] of.
type NodeData struct {
	Unschedulable         bool
	Name, UID             string
	Labels, Annotations   map[string]string
	Taints                []Taint
	Capacity, Allocatable Resources
}

// NewNode returns a node for a test. proto, which may be nil, is for [Decode].
func NewNode(data NodeData, proto []byte) *Node {
	return &Node{newTestObject(proto, Value{}), NewLabelSet(data.Labels), data}
}

// Name returns metadata.name.
func (n *Node) Name() string { return n.data.Name }

// UID returns metadata.uid.
func (n *Node) UID() string { return n.data.UID }

// Unschedulable returns spec.unschedulable.
func (n *Node) Unschedulable() bool { return n.data.Unschedulable }

// Labels returns metadata.labels.
func (n *Node) Labels() map[string]string {
	if n.missing&abi.Labels != 0 {
		n.fetch(abi.Labels)
	}
	return n.data.Labels
}

// Annotations returns metadata.annotations.
func (n *Node) Annotations() map[string]string {
	if n.missing&abi.Annotations != 0 {
		n.fetch(abi.Annotations)
	}
	return n.data.Annotations
}

// Taints returns spec.taints.
func (n *Node) Taints() []Taint {
	if n.missing&abi.Taints != 0 {
		n.fetch(abi.Taints)
	}
	return n.data.Taints
}

// LabelSet returns metadata.labels in the form that selectors match.
func (n *Node) LabelSet() LabelSet {
	if n.missing&labelSetPart != 0 {
		n.fetch(labelSetPart)
	}
	return n.labelSet
}

// Capacity returns status.capacity.
func (n *Node) Capacity() Resources {
	if n.missing&abi.Capacity != 0 {
		n.fetch(abi.Capacity)
	}
	return n.data.Capacity
}

// Allocatable returns status.allocatable, for a hint, which has no [NodeInfo].
func (n *Node) Allocatable() Resources {
	if n.missing&abi.Capacity != 0 {
		n.fetch(abi.Capacity)
	}
	return n.data.Allocatable
}
