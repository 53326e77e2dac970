package upstream

import (
	"context"
	"runtime"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// PreFilter begins a cycle.
func (g *Guest) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (result *fwk.PreFilterResult, status *fwk.Status) {
	c := g.begin(state, pod, g.ops.Has(abi.PreFilter))
	if !g.ops.Has(abi.PreFilter) {
		return nil, nil
	}
	status = c.invoke(&call{ctx: ctx, op: abi.PreFilter, pod: pod}, func(_ reply, r *results) error {
		if len(r.nodeNames) > 0 {
			result = &fwk.PreFilterResult{NodeNames: sets.New(r.nodeNames...)}
		}
		return nil
	}).status
	return result, status
}

// ChangePods calls addpod or removepod.
func (g *Guest) ChangePods(ctx context.Context, op abi.Op, state fwk.CycleState, pod, other *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	return g.cycleOf(state, pod).invoke(&call{ctx: ctx, op: op, pod: pod, target: other, node: node, nodeName: node.Node().Name}, nil).status
}

// Filter calls filter.
func (g *Guest) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	return g.cycleOf(state, pod).invoke(&call{ctx: ctx, op: abi.Filter, pod: pod, node: node, nodeName: node.Node().Name}, nil).status
}

// PostFilter calls postfilter. Success with no nomination gives no result: it is what a guest answers
// that exports the function and does not implement it, so the caller must let later plugins run.
func (g *Guest) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (result *fwk.PostFilterResult, status *fwk.Status) {
	status = g.cycleOf(state, pod).invoke(&call{ctx: ctx, op: abi.PostFilter, pod: pod, statuses: statuses}, func(o reply, r *results) error {
		if mode := fwk.NominatingMode(o.number); mode != fwk.ModeNoop || !o.status.IsSuccess() {
			result = &fwk.PostFilterResult{NominatingInfo: &fwk.NominatingInfo{NominatedNodeName: r.nominated, NominatingMode: mode}}
		}
		return nil
	}).status
	return result, status
}

// PreScore calls prescore.
func (g *Guest) PreScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	if !g.ops.Has(abi.PreScore) {
		return nil
	}
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Node().Name
	}
	return g.cycleOf(state, pod).invoke(&call{ctx: ctx, op: abi.PreScore, pod: pod, feasible: names}, nil).status
}

// Score calls score.
func (g *Guest) Score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	o := g.cycleOf(state, pod).invoke(&call{ctx: ctx, op: abi.Score, pod: pod, node: node, nodeName: node.Node().Name}, nil)
	return int64(o.number), o.status
}

// NormalizeScore calls normalizescore. The scores change only on success.
func (g *Guest) NormalizeScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	return g.cycleOf(state, pod).invoke(&call{ctx: ctx, op: abi.NormalizeScore, pod: pod, scores: scores}, func(o reply, r *results) error {
		if !o.status.IsSuccess() {
			return nil
		}
		return applyScores(scores, r.scores)
	}).status
}

// AtNode makes one of the calls that follow the choice of a node. It also
// returns the timeout of Permit; the interface has no PreBindPreFlight.
func (g *Guest) AtNode(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node string) (status *fwk.Status, timeout time.Duration, parallel bool) {
	if g.ops&abi.Binding&^g.stubs == 0 {
		return nil, 0, false // No call needs the pod's state, so the pod need not keep an instance.
	}
	c := g.cycleOf(state, pod)
	switch op {
	case abi.Reserve:
		g.pool.pin(c.claim, true)
		// In case the profile calls no PostBind.
		runtime.AddCleanup(c, func(held *claim) { g.pool.pin(held, false) }, c.claim)
	case abi.Unreserve, abi.PostBind:
		defer g.pool.pin(c.claim, false)
	}
	var o reply
	if g.ops.Has(op) {
		o = c.invoke(&call{ctx: ctx, op: op, pod: pod, nodeName: node}, nil)
	}
	if op == abi.PostBind && g.Fault(state) == nil {
		g.backoff.Bound()
	}
	return o.status, time.Duration(o.number) * time.Millisecond, false
}
