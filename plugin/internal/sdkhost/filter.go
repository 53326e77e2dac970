package sdkhost

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// The guest filters a window of neighbouring nodes in one call, and the scheduler's
// workers then read the answers from the table without a lock.

const (
	// A window is at least minWindow nodes, and grows to 1/windowGrowth of those
	// filtered so far. That bounds the work on nodes that are never asked about.
	minWindow    = 64
	windowGrowth = 4
)

// PreFilter begins a cycle, and calls the guest's PreFilter if it has one. If the
// coming scan can be predicted, it also has the guest filter those nodes now, so
// that the scheduler's workers do not queue for the lock while one of them does it.
func (g *Guest) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (result *fwk.PreFilterResult, status *fwk.Status) {
	g.lockToBegin()
	defer g.unlockAndActivate()
	c := g.begin(state, pod, nodes)
	if c.fault != nil {
		return nil, fwk.AsStatus(c.fault)
	}
	result, status = g.callPreFilter(ctx, c, pod, nodes)
	if !result.AllNodes() {
		c.nodeNames = result.NodeNames.Clone()
	} else if status.IsSuccess() && pod.Status.NominatedNodeName == "" && g.current.Load() == c && !c.noWindows.Load() {
		if first, length, ok := g.scans.next(len(nodes)); ok {
			g.filterWindow(ctx, c, first, length) // Filter reports a fault.
		}
	}
	return result, status
}

// callPreFilter calls the guest's PreFilter, if it has one. The caller holds g.mu.
func (g *Guest) callPreFilter(ctx context.Context, c *cycle, pod *v1.Pod, nodes []fwk.NodeInfo) (result *fwk.PreFilterResult, status *fwk.Status) {
	if g.ops.Has(abi.PreFilter) {
		status = g.callForStatus(&call{ctx: ctx, cycle: c, op: abi.PreFilter, pod: pod, list: nodes},
			func(e *abi.Encoder) { e.Len(len(nodes)) }, func(d *abi.Decoder) { result = readPreFilterResult(d) })
	}
	return result, status
}

// Filter looks the node up among the cycle's answers, and calls the guest if it is not there.
func (g *Guest) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	info, _ := node.(*framework.NodeInfo)
	if c := g.currentCycle(state, pod); c != nil {
		t := c.table
		if position := t.find(info); position >= 0 {
			b, r := &t.blocks[position/blockSize], &t.rows[position]
			if (b.state.Load() == c.epoch.read() || g.openBlock(ctx, c, position)) && r.filterStatus != notFiltered && r.isCurrent() &&
				(!b.singleUse || r.served.Swap(uint32(c.epoch)) != uint32(c.epoch)) {
				return b.statuses[r.filterStatus].status()
			}
			r.served.Store(uint32(c.epoch)) // A window that covers the node later must not answer a second question.
		}
	}
	_, status := g.callForNode(ctx, abi.Filter, state, pod, node)
	return status
}

// openBlock is for the first worker to reach a block. It has the block filled if need
// be, and marks it as read. It reports false if the node needs a call of its own.
func (g *Guest) openBlock(ctx context.Context, c *cycle, position int) bool {
	b := &c.table.blocks[position/blockSize]
	if !b.isFilled(c.epoch) && (c.noWindows.Load() || !g.fillBlock(ctx, c, position/blockSize)) {
		return false
	}
	if b.state.CompareAndSwap(c.epoch.filled(), c.epoch.read()) {
		b.firstRead.Store(int32(position))
	}
	return true
}

// fillBlock has the guest filter a window that starts at the block, and reports whether it did.
func (g *Guest) fillBlock(ctx context.Context, c *cycle, block int) bool {
	g.mu.Lock()
	defer g.unlockAndActivate()
	if g.current.Load() != c || c.noWindows.Load() || c.filtered < shortScan && !g.scans.expectsLongScan() {
		return false
	}
	// Another worker may have filled it while this one waited for the lock.
	return c.table.blocks[block].isFilled(c.epoch) ||
		g.filterWindow(ctx, c, block, max(minWindow, c.filtered/windowGrowth, g.scans.length()-c.filtered))
}

// filterWindow has the guest filter about length nodes from the block first on, and
// publishes the answers. The window wraps around, as the scheduler's scan does, and
// stops at a block that is already filled. The caller holds g.mu.
func (g *Guest) filterWindow(ctx context.Context, c *cycle, first, length int) bool {
	t := c.table
	window, blocks := g.window[:0], 0
	for i := first; len(window) < length && blocks < len(t.blocks) && !t.blocks[i].isFilled(c.epoch); i = t.nextBlock(i) {
		from, to := i*blockSize, min((i+1)*blockSize, len(t.list))
		window, blocks = append(window, t.list[from:to]...), blocks+1
		if c.nodeNames != nil {
			for position := from; position < to; position++ {
				t.rows[position].filterStatus = notFiltered
			}
		}
	}
	g.window, c.filtered = window, c.filtered+len(window)
	if c.nodeNames != nil {
		window = slices.DeleteFunc(window, func(node fwk.NodeInfo) bool { return !c.nodeNames.Has(nameOf(node)) })
	}
	statuses, ok := g.callForWindow(ctx, c, window)
	if !ok {
		c.noWindows.Store(true)
		return false
	}
	// Pod-group preemption changes other nodes, reserves other pods, and then asks about a
	// node again with the same CycleState. So where an answer can depend on more than its
	// own node, it serves only the first time that the node is asked about.
	singleUse := c.inGroup || g.instance.nodes.readsSnapshot
	for i := first; blocks > 0; i, blocks = t.nextBlock(i), blocks-1 {
		b := &t.blocks[i]
		b.statuses, b.singleUse = statuses, singleUse
		b.state.Store(c.epoch.filled())
	}
	return true
}

// callForWindow stores the guest's answers for a window in the table's rows, and returns the
// statuses that those index. It reports false if the guest has declined the window, or failed in it.
func (g *Guest) callForWindow(ctx context.Context, c *cycle, window []fwk.NodeInfo) (statuses []*guestStatus, ok bool) {
	if len(window) < 2 {
		// A guest cannot decline a single node, so that waits until the scheduler asks.
		for _, node := range window {
			info, _ := node.(*framework.NodeInfo)
			if position := c.table.find(info); position >= 0 {
				c.table.rows[position].filterStatus = notFiltered
			}
		}
		return nil, true
	}
	statuses, err := g.callForNodes(&call{ctx: ctx, cycle: c, op: abi.Filter, isWindow: true, pod: c.pod, nodes: window})
	switch {
	case err != nil && g.instance.lostToWindowOf == c:
		c.fault = nil
		c.fault = c.rebuild(ctx)
	case err == nil && statuses == nil && !g.hasDeclined:
		g.hasDeclined = true
		klog.FromContext(ctx).Info("The guest's Filter panics on some nodes, so some pods get one node at a time, which is slower. Have Filter return a status for every node.",
			"plugin", g.module.Name(), "severity", "warning", "pod", klog.KObj(c.pod))
	}
	return statuses, err == nil && statuses != nil
}

// nextBlock returns the block after i, which after the last one is the first.
func (t *table) nextBlock(i int) int {
	if i++; i < len(t.blocks) {
		return i
	}
	return 0
}
