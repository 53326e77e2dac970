package sdkhost

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// Preemption clones the CycleState for each node that it tries, and then calls Filter
// again and again on a copy of that node with other pods. To a guest that has never
// read a node's pods and has no AddPod or RemovePod, each of those is the very question
// that it has already answered for this pod and node. So its state is copied only once
// something else is asked of it, and until then the cycle's own answers serve.

// fromNode are the parts of a NodeInfo that a copy has as the original does, whatever its pods.
const fromNode = abi.Node | abi.Allocatable

// Clone gives a clone of the CycleState a guest state of its own.
func (c *cycle) Clone() fwk.StateData {
	g := c.guest
	g.mu.Lock()
	defer g.unlockAndActivate()
	clone := &cycle{guest: g, refs: &cycleRefs{ended: c.refs.ended}, inGroup: c.inGroup, noPreFilter: c.noPreFilter, fault: c.fault,
		root: c.root, changes: slices.Clip(c.changes)}
	g.track(clone, c.endsOnGC || c.refs.reserved)
	if c.source != nil {
		c = c.source
	}
	switch {
	case c.refs.instance == nil:
	case c.answersCopies():
		clone.source, c.sharers = c, append(c.sharers, clone)
	default:
		clone.copyState(c)
	}
	return clone
}

// answersCopies reports whether the cycle's Filter answers hold for its clones and for copies of its nodes.
func (c *cycle) answersCopies() bool {
	g, n := c.guest, &c.refs.instance.nodes
	return g.current.Load() == c && !c.endsOnGC && !c.scored &&
		!g.ops.Has(abi.AddPod) && !g.ops.Has(abi.RemovePod) && n.read&^fromNode == 0 && !n.readsSnapshot
}

// copyState has the guest copy the state of source into the clone.
func (c *cycle) copyState(source *cycle) {
	g, from, to := c.guest, source.refs, c.refs
	c.fault = g.invoke(&call{ctx: g.module.Context(), cycle: source, op: abi.Clone, pod: from.pod}, func(e *abi.Encoder) {
		to.open(from.instance)
		to.pod, to.podAt = from.pod, from.podAt
		for _, id := range from.objects {
			from.instance.objects.share(id)
			to.objects = append(to.objects, id)
		}
		e.Uint(uint64(to.id))
	}, nil)
}

// unshare gives the cycle a guest state that no other cycle shares, before a call that may change it.
func (c *cycle) unshare() {
	if source := c.source; source != nil {
		if c.source = nil; !c.refs.ended {
			c.copyState(source)
		}
	}
	for _, clone := range c.sharers {
		clone.unshare()
	}
	c.sharers = nil
}

// sharedAnswer returns the Filter answer that the clone's source has for the original of a node, if that holds for it.
func (c *cycle) sharedAnswer(pod *v1.Pod, node fwk.NodeInfo) (answer *guestStatus, ok bool) {
	source := c.source
	if source == nil || source.pod != pod || source.refs.ended || !source.answersCopies() {
		return nil, false
	}
	n, t := &source.refs.instance.nodes, source.table
	original, _ := n.slots[n.byName[nameOf(node)]].info.(*framework.NodeInfo)
	position := t.find(original)
	if position < 0 || original.Node() != node.Node() {
		return nil, false
	}
	b, r := &t.blocks[position/blockSize], &t.rows[position]
	if !b.isFilled(source.epoch) || r.filterStatus == notFiltered || !r.isCurrent() {
		return nil, false
	}
	return b.statuses[r.filterStatus], true
}
