package sdk

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

// NodeInfo is a node and what the scheduler knows about it. It stays in the
// guest between cycles, and follows the node's changes, so use it only during
// the call that gave it. What its methods return must not be changed.
type NodeInfo struct {
	slot    uint32
	missing abi.Part
	// Each of these is allocated when it is first read. So the ones that a plugin
	// reads lie close together, and going through all nodes touches little memory.
	node   *Node
	images *imageIndex
	usage  *Usage
	lists  *nodeLists
}

type nodeLists struct {
	pods, nominated []*Pod
	usedPorts       []HostPort
}

// NodeInfoData is what a test makes a [NodeInfo] of.
type NodeInfoData struct {
	Node                                     *Node
	Images                                   []Image
	Pods, NominatedPods                      []*Pod
	Requested, NonZeroRequested, Allocatable Resources
	UsedPorts                                []HostPort
}

// Usage is what a node has to give, and what its pods have asked for.
type Usage struct {
	Pods                                     int
	Allocatable, Requested, NonZeroRequested Resources
}

const usageParts = abi.PodCount | abi.Allocatable | abi.Requested

// HostPort is one of a node's ports. The IP 0.0.0.0 stands for all its addresses.
type HostPort struct {
	Protocol, IP string
	Port         int32
}

// NewNodeInfo returns a NodeInfo for a test.
func NewNodeInfo(data NodeInfoData) *NodeInfo {
	return &NodeInfo{
		node:   data.Node,
		images: indexImages(slices.Clone(data.Images)),
		usage:  &Usage{len(data.Pods), data.Allocatable, data.Requested, data.NonZeroRequested},
		lists:  &nodeLists{data.Pods, data.NominatedPods, data.UsedPorts},
	}
}

// Node returns the node itself.
func (n *NodeInfo) Node() *Node {
	if n.node == nil { // Testing n.missing instead would add a load to every plugin's inner loop.
		n.fetch(abi.Node)
	}
	return n.node
}

// Pods returns the pods on the node, with those that are still being bound.
// It returns the same slice until they change, and then a new one, so a plugin can tell when to renew what it keeps for a node.
func (n *NodeInfo) Pods() []*Pod {
	if n.missing&abi.Pods != 0 {
		n.fetch(abi.Pods)
	}
	return n.lists.pods
}

// NominatedPods returns the pending pods that were nominated to the node when the cycle began.
// The constructor must have called [Cluster.WatchNominations].
func (n *NodeInfo) NominatedPods() []*Pod {
	if n.missing&abi.NominatedPods != 0 {
		n.fetch(abi.NominatedPods)
	}
	return n.lists.nominated
}

// Requested returns the sum of the pods' requests.
func (n *NodeInfo) Requested() Resources {
	if n.missing&abi.Requested != 0 {
		n.fetch(abi.Requested)
	}
	return n.usage.Requested
}

// NonZeroRequested returns the same with a default for each CPU or memory request that is missing.
func (n *NodeInfo) NonZeroRequested() Resources {
	if n.missing&abi.Requested != 0 {
		n.fetch(abi.Requested)
	}
	return n.usage.NonZeroRequested
}

// Allocatable returns what the node has to give.
func (n *NodeInfo) Allocatable() Resources {
	if n.missing&abi.Allocatable != 0 {
		n.fetch(abi.Allocatable)
	}
	return n.usage.Allocatable
}

// Images returns the images on the node, in no order.
func (n *NodeInfo) Images() []Image {
	if n.missing&abi.Images != 0 {
		n.fetch(abi.Images)
	}
	return n.images.list
}

// Usage returns the node's amounts together, and the number of its pods without fetching them.
// It copies nothing, so for each node of a cycle it is faster than the methods for each amount.
func (n *NodeInfo) Usage() *Usage {
	if n.missing&usageParts != 0 {
		n.fetch(usageParts)
	}
	return n.usage
}

// UsedPorts returns the host ports that the node's pods have taken, in no order.
func (n *NodeInfo) UsedPorts() []HostPort {
	if n.missing&abi.UsedPorts != 0 {
		n.fetch(abi.UsedPorts)
	}
	return n.lists.usedPorts
}
