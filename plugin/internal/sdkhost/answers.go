package sdkhost

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

const (
	// singleFilters is how many nodes of a cycle are filtered one by one. A pod with
	// a nominated node, or a hint from opportunistic batching, asks about no more.
	singleFilters = 2
	// A window is at least minWindow nodes, and grows to 1/windowGrowth of those
	// filtered so far. That share bounds the work done for nothing.
	minWindow    = 128
	windowGrowth = 4
)

// answered returns the current cycle if the call belongs to it, and else nil.
func (g *Guest) answered(state fwk.CycleState, pod *v1.Pod) *cycle {
	c := g.current.Load()
	if s, ok := state.(*framework.CycleState); ok && c != nil && c.state == s && c.pod == pod {
		return c
	}
	return nil
}

// Filter looks the node up among the cycle's answers, and asks the guest if it is not there.
func (g *Guest) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	info, _ := node.(*framework.NodeInfo)
	if c := g.answered(state, pod); c != nil {
		t := c.table
		if position := t.find(info); position >= 0 {
			b, r := &t.blocks[position/blockSize], &t.rows[position]
			if (b.stamp.Load() == c.stamp || g.filterWindow(ctx, c, position/blockSize)) && r.isCurrent() {
				return b.verdicts[r.filterVerdict].status()
			}
		}
	}
	_, status := g.askAboutOne(ctx, abi.Filter, state, pod, node)
	return status
}

// filterWindow has the guest filter a block and some that follow it, as the
// scheduler goes through the snapshot in order. It reports whether the block is answered.
func (g *Guest) filterWindow(ctx context.Context, c *cycle, first int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	t := c.table
	if g.current.Load() != c || max(c.filtered, c.expected) < singleFilters {
		return false
	}
	if b := &t.blocks[first]; b.filled == c.stamp {
		if b.stamp.Swap(c.stamp) != c.stamp {
			g.scanned = c.filtered // The scan has reached the end of a window.
		}
		return true
	}
	// Each call has its price, so the first window is as long as the last cycle's scan.
	size := max(minWindow, c.filtered/windowGrowth, c.expected-c.filtered)
	end, limit := first, min(first+(size+blockSize-1)/blockSize, len(t.blocks))
	for end < limit && t.blocks[end].filled != c.stamp {
		end++
	}
	window := t.list[first*blockSize : min(end*blockSize, len(t.list))]
	verdicts, err := g.askAboutMany(&call{ctx: ctx, cycle: c, op: abi.Filter, state: c.state, pod: c.pod, nodes: window})
	if err != nil {
		return false // The cycle keeps the error.
	}
	if c.filtered > singleFilters {
		g.scanned = c.filtered + 1 // The scan has gone on from the last window into this one.
	}
	c.filtered += len(window)
	for i := first; i < end; i++ {
		b := &t.blocks[i]
		b.verdicts, b.filled = verdicts, c.stamp
		// Workers leave no trace, so the last block is held back to learn whether they get that far.
		if i == first || i < end-1 || c.expected == 0 {
			b.stamp.Store(c.stamp)
		}
	}
	return true
}

// PreScore calls the guest's PreScore, and then has it score all the nodes.
func (g *Guest) PreScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.cycleOf(state)
	if c.scored {
		g.dropAnswers(c)
	}
	c.scored = true
	if g.ops.Has(abi.PreScore) {
		status := g.askForStatus(&call{ctx: ctx, cycle: c, op: abi.PreScore, state: state, pod: pod, list: nodes}, func(e *abi.Encoder) { e.Len(len(nodes)) }, nil)
		if !status.IsSuccess() {
			return status
		}
	}
	// A clone is not scored ahead: opportunistic batching asks one about a single node.
	if !g.ops.Has(abi.Score) || g.current.Load() != c || c.pod != pod {
		return nil
	}
	var err error
	c.table.scoreVerdicts, err = g.askAboutMany(&call{ctx: ctx, cycle: c, op: abi.Score, state: state, pod: pod, nodes: nodes})
	return fwk.AsStatus(err)
}

// Score looks the node up among the cycle's answers, and asks the guest if it is not there.
func (g *Guest) Score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	info, _ := node.(*framework.NodeInfo)
	if c := g.answered(state, pod); c != nil {
		if position := c.table.find(info); position >= 0 {
			if r := &c.table.rows[position]; r.scoreStamp == c.stamp && r.isCurrent() {
				return r.score, c.table.scoreVerdicts[r.scoreVerdict].status()
			}
		}
	}
	return g.askAboutOne(ctx, abi.Score, state, pod, node)
}

// askAboutMany makes a Filter or Score call, files the answers by row, and returns the verdicts that they refer to.
func (g *Guest) askAboutMany(call *call) (verdicts []*verdict, err error) {
	c := call.cycle
	err = g.invoke(call, nil, func(d *abi.Decoder) {
		b, ok := readBatch(d, call.op, len(call.nodes))
		if !ok {
			return
		}
		verdicts = b.distinct
		rows, stamp, scores := c.table.rows, c.stamp, call.op == abi.Score
		for i, position := range c.lease.instance.nodes.positions[:len(call.nodes)] {
			switch place := b.place(d, i); {
			case position < 0:
			case scores:
				r := &rows[position]
				r.score, r.scoreVerdict, r.scoreStamp = b.score(i), place, stamp
			default:
				rows[position].filterVerdict = place
			}
		}
	})
	return verdicts, err
}

// askAboutOne makes a Filter or Score call for one node, and keeps nothing.
func (g *Guest) askAboutOne(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (score int64, status *fwk.Status) {
	g.mu.Lock()
	defer g.mu.Unlock()
	call := &call{ctx: ctx, op: op, state: state, pod: pod, cycle: g.cycleOf(state), nodes: []fwk.NodeInfo{node}}
	if call.op == abi.Filter {
		call.cycle.filtered++
	}
	var v *verdict
	err := g.invoke(call, nil, func(d *abi.Decoder) {
		if b, ok := readBatch(d, call.op, 1); ok {
			if v = b.distinct[b.place(d, 0)]; op == abi.Score {
				score = b.score(0)
			}
		}
	})
	if err != nil {
		return 0, fwk.AsStatus(err)
	}
	return score, v.status()
}
