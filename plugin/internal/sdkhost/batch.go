package sdkhost

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file has the calls that Filter and Score share: the guest takes a batch of nodes in both.

// callForNodes makes a Filter or Score call for the current cycle, and stores the answers in
// the table's rows. It returns the statuses that the rows then index, or nil if the guest has
// declined a window. The caller holds g.mu.
func (g *Guest) callForNodes(call *call) (statuses []*guestStatus, err error) {
	c := call.cycle
	err = g.invoke(call, nil, func(d *abi.Decoder) {
		if call.isWindow && readDeclined(d) {
			return
		}
		b, ok := readBatch(d, call.op, len(call.nodes))
		if !ok {
			return
		}
		statuses = b.statuses
		rows, epoch, scores := c.table.rows, c.epoch, call.op == abi.Score
		for i, position := range c.refs.instance.nodes.positions[:len(call.nodes)] {
			switch index := b.statusIndex(d, i); {
			case position < 0:
			case scores:
				r := &rows[position]
				r.score, r.scoreStatus, r.scoreEpoch = b.score(i), index, epoch
			default:
				rows[position].filterStatus = index
			}
		}
	})
	return statuses, err
}

// callForNode makes a Filter or Score call for one node, and does not keep the answer.
func (g *Guest) callForNode(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (score int64, status *fwk.Status) {
	g.lockFor(state)
	defer g.unlockAndActivate()
	c := g.cycleOf(state)
	if op == abi.Filter {
		if answer, ok := c.sharedAnswer(pod, node); ok {
			return 0, answer.status()
		}
		c.filtered++
	}
	g.window = append(g.window[:0], node)
	call := &call{ctx: ctx, op: op, pod: pod, cycle: c, nodes: g.window}
	var answer *guestStatus
	err := g.invoke(call, nil, func(d *abi.Decoder) {
		if b, ok := readBatch(d, op, 1); ok {
			if answer = b.statuses[b.statusIndex(d, 0)]; op == abi.Score {
				score = b.score(0)
			}
		}
	})
	if err != nil {
		return 0, fwk.AsStatus(err)
	}
	return score, answer.status()
}
