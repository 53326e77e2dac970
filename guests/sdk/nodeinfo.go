package sdk

import "github.com/schedbench/schedbench/guests/abi"

// NodeInfo is a node and what the scheduler knows about it. It stays in the
// guest between cycles, and follows the node's changes, so use it only during
// the call that gave it. What its methods return must not be changed.
type NodeInfo struct {
	slot     uint32
	missing  abi.Part
	podCount int
	images   imageTable
	data     NodeInfoData
}

// NodeInfoData is what a test makes a [NodeInfo] of.
type NodeInfoData struct {
	Node                                     *Node
	Images                                   []Image
	Pods                                     []*Pod
	Requested, NonZeroRequested, Allocatable Resources
	UsedPorts                                []HostPort
}

// HostPort is one of a node's ports. The IP 0.0.0.0 stands for all its addresses.
type HostPort struct {
	Protocol, IP string
	Port         int32
}

// NewNodeInfo returns a NodeInfo for a test.
func NewNodeInfo(data NodeInfoData) *NodeInfo {
	return &NodeInfo{data: data, podCount: len(data.Pods), images: newImageTable(data.Images)}
}

// Node returns the node itself.
func (n *NodeInfo) Node() *Node {
	if n.data.Node == nil { // Testing n.missing instead would add a load to every plugin's inner loop.
		n.fetch(abi.Node)
	}
	return n.data.Node
}

// Pods returns the pods on the node, with those that are still being bound.
func (n *NodeInfo) Pods() []*Pod {
	if n.missing&abi.Pods != 0 {
		n.fetch(abi.Pods)
	}
	return n.data.Pods
}

// Requested returns the sum of the pods' requests.
func (n *NodeInfo) Requested() Resources {
	if n.missing&abi.Requested != 0 {
		n.fetch(abi.Requested)
	}
	return n.data.Requested
}

// NonZeroRequested returns the same with a default for each CPU or memory request that is missing.
func (n *NodeInfo) NonZeroRequested() Resources {
	if n.missing&abi.Requested != 0 {
		n.fetch(abi.Requested)
	}
	return n.data.NonZeroRequested
}

// Allocatable returns what the node has to give.
func (n *NodeInfo) Allocatable() Resources {
	if n.missing&abi.Allocatable != 0 {
		n.fetch(abi.Allocatable)
	}
	return n.data.Allocatable
}

// Images returns the images on the node, in no order.
func (n *NodeInfo) Images() []Image {
	if n.missing&abi.Images != 0 {
		n.fetch(abi.Images)
	}
	return n.data.Images
}

// PodCount returns the length of [NodeInfo.Pods] without fetching them.
func (n *NodeInfo) PodCount() int {
	if n.missing&abi.PodCount != 0 {
		n.fetch(abi.PodCount)
	}
	return n.podCount
}

// UsedPorts returns the host ports that the node's pods have taken, in no order.
func (n *NodeInfo) UsedPorts() []HostPort {
	if n.missing&abi.UsedPorts != 0 {
		n.fetch(abi.UsedPorts)
	}
	return n.data.UsedPorts
}
