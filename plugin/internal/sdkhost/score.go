package sdkhost

import (
	"context"
	"encoding/binary"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// PreScore calls the guest's PreScore, and then has it score all the nodes.
func (g *Guest) PreScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	g.lockFor(state)
	defer g.unlockAndActivate()
	c := g.cycleOf(state)
	if c.scored {
		g.dropAnswers(c)
	}
	c.scored, c.scoredNodes = true, nodes
	if g.ops.Has(abi.PreScore) {
		status := g.callForStatus(&call{ctx: ctx, cycle: c, op: abi.PreScore, pod: pod, list: nodes}, func(e *abi.Encoder) { e.Len(len(nodes)) }, nil)
		if !status.IsSuccess() {
			return status
		}
	}
	// A clone is not scored ahead, because opportunistic batching scores only one node on it.
	if !g.ops.Has(abi.Score) || g.current.Load() != c || c.pod != pod {
		return nil
	}
	var err error
	c.table.scoreStatuses, err = g.callForNodes(&call{ctx: ctx, cycle: c, op: abi.Score, pod: pod, nodes: nodes})
	return fwk.AsStatus(err)
}

// Score looks the node up among the cycle's answers, and calls the guest if it is not there.
func (g *Guest) Score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	info, _ := node.(*framework.NodeInfo)
	if c := g.currentCycle(state, pod); c != nil {
		if position := c.table.find(info); position >= 0 {
			if r := &c.table.rows[position]; r.scoreEpoch == c.epoch && r.isCurrent() {
				return r.score, c.table.scoreStatuses[r.scoreStatus].status()
			}
		}
	}
	return g.callForNode(ctx, abi.Score, state, pod, node)
}

// NormalizeScore calls the guest's NormalizeScore. The scores change only on success.
func (g *Guest) NormalizeScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	g.lockFor(state)
	defer g.unlockAndActivate()
	c := g.cycleOf(state)
	call := &call{ctx: ctx, cycle: c, op: abi.NormalizeScore, pod: pod}
	// Names are slow for a guest to decode, and it has them already.
	if g.ops.Has(abi.NormalizeNodes) && slices.EqualFunc(c.scoredNodes, scores, func(node fwk.NodeInfo, s fwk.NodeScore) bool { return nameOf(node) == s.Name }) {
		call.variant, call.nodes = abi.NormalizeNodes, c.scoredNodes
	}
	var normalized []byte
	status := g.callForStatus(call, func(e *abi.Encoder) { writeScores(e, scores, call.variant != abi.NormalizeNodes) },
		func(d *abi.Decoder) { normalized = readScores(d, len(scores)) })
	if status.IsSuccess() {
		for i := range scores {
			scores[i].Score = int64(binary.LittleEndian.Uint64(normalized[8*i:]))
		}
	}
	return status
}

func writeScores(e *abi.Encoder, scores fwk.NodeScoreList, withNames bool) {
	if !withNames {
		e.Len(8 * len(scores))
		for i := range scores {
			e.Buf = binary.LittleEndian.AppendUint64(e.Buf, uint64(scores[i].Score))
		}
		return
	}
	e.Len(len(scores))
	for _, s := range scores {
		e.Text(s.Name)
		e.Int(s.Score)
	}
}
