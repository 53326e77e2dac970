package sdkhost

import (
	"context"
	"encoding/binary"
	"reflect"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultbinder"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file has the extension points that are one call each.

// askForStatus makes a call whose reply is a status and then, for rest, something
// more. The caller holds g.mu.
func (g *Guest) askForStatus(call *call, arguments func(*abi.Encoder), rest func(*abi.Decoder)) *fwk.Status {
	var v *verdict
	err := g.invoke(call, arguments, func(d *abi.Decoder) {
		if v = readVerdict(d); rest != nil {
			rest(d)
		}
	})
	if err != nil {
		return fwk.AsStatus(err)
	}
	return v.status()
}

// askForQueue is askForStatus for a call that belongs to no cycle.
func (g *Guest) askForQueue(call *call, arguments func(*abi.Encoder), rest func(*abi.Decoder)) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.askForStatus(call, arguments, rest)
}

// PreEnqueue calls the guest's PreEnqueue.
func (g *Guest) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	return g.askForQueue(&call{ctx: ctx, op: abi.PreEnqueue, pod: pod}, nil, nil)
}

// SignPod calls the guest's SignPod.
func (g *Guest) SignPod(ctx context.Context, pod *v1.Pod) (fragments []fwk.SignFragment, status *fwk.Status) {
	status = g.askForQueue(&call{ctx: ctx, op: abi.SignPod, pod: pod}, nil, func(d *abi.Decoder) { fragments = readFragments(d) })
	return fragments, status
}

func (g *Guest) hint(event int) fwk.QueueingHintFn {
	return func(logger klog.Logger, pod *v1.Pod, before, after any) (fwk.QueueingHint, error) {
		var queue bool
		status := g.askForQueue(&call{ctx: klog.NewContext(context.Background(), logger), op: abi.Hint, pod: pod}, func(e *abi.Encoder) {
			e.Len(event)
			g.instance.writeHinted(e, before)
			g.instance.writeHinted(e, after)
		}, func(d *abi.Decoder) { queue = d.Bool() })
		if queue || !status.IsSuccess() {
			return fwk.Queue, status.AsError()
		}
		return fwk.QueueSkip, nil
	}
}

func (in *instance) writeHinted(e *abi.Encoder, object any) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	kind, id := abi.KindNone, objectID(0)
	if m, ok := object.(message); ok && !reflect.ValueOf(m).IsZero() {
		switch id = in.lend(m); m.(type) {
		case *v1.Pod:
			kind = abi.KindPod
		case *v1.Node:
			kind = abi.KindNode
		default:
			kind = abi.KindOther
		}
	}
	e.Uint(uint64(kind))
	e.Uint(uint64(id))
}

// PreFilter begins a cycle, and calls the guest's PreFilter if it has one.
func (g *Guest) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (result *fwk.PreFilterResult, status *fwk.Status) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.begin(state, pod, nodes)
	if !g.ops.Has(abi.PreFilter) {
		return nil, fwk.AsStatus(c.fault)
	}
	status = g.askForStatus(&call{ctx: ctx, cycle: c, op: abi.PreFilter, state: state, pod: pod, list: nodes},
		func(e *abi.Encoder) { e.Len(len(nodes)) }, func(d *abi.Decoder) { result = readNarrowing(d) })
	return result, status
}

// ChangePods calls the guest's AddPod or RemovePod.
func (g *Guest) ChangePods(ctx context.Context, op abi.Op, state fwk.CycleState, pod, other *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.cycleOf(state)
	g.dropAnswers(c)
	return g.askForStatus(&call{ctx: ctx, cycle: c, op: op, state: state, pod: pod, nodes: []fwk.NodeInfo{node}},
		func(e *abi.Encoder) { e.Uint(uint64(c.lease.hold(other))) }, nil)
}

// PostFilter calls the guest's PostFilter with the snapshot's nodes that were found unfit.
func (g *Guest) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (result *fwk.PostFilterResult, status *fwk.Status) {
	nodes, err := g.handle.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return nil, fwk.AsStatus(err)
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n fwk.NodeInfo) bool { return statuses.Get(n.Node().Name).IsSuccess() })
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.cycleOf(state)
	g.dropAnswers(c)
	status = g.askForStatus(&call{ctx: ctx, cycle: c, op: abi.PostFilter, state: state, pod: pod, nodes: nodes}, func(e *abi.Encoder) {
		var last *fwk.Status
		for _, node := range nodes {
			s := statuses.Get(node.Node().Name)
			differs := last == nil || s.Code() != last.Code() || !slices.Equal(s.Reasons(), last.Reasons())
			if e.Bool(differs); differs {
				writeStatus(e, s)
			}
			last = s
		}
	}, func(d *abi.Decoder) { result = readNomination(d) })
	return result, status
}

// NormalizeScore calls the guest's NormalizeScore. The scores change only on success.
func (g *Guest) NormalizeScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	var normalized []byte
	status := g.askForStatus(&call{ctx: ctx, cycle: g.cycleOf(state), op: abi.NormalizeScore, state: state, pod: pod}, func(e *abi.Encoder) {
		e.Len(len(scores))
		for _, s := range scores {
			e.Text(s.Name)
			e.Int(s.Score)
		}
	}, func(d *abi.Decoder) { normalized = readScores(d, len(scores)) })
	if status.IsSuccess() {
		for i := range scores {
			scores[i].Score = int64(binary.LittleEndian.Uint64(normalized[8*i:]))
		}
	}
	return status
}

// AtNode makes one of the calls that follow the choice of a node. It also
// returns the timeout of Permit, and what PreBindPreFlight allows.
func (g *Guest) AtNode(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node string) (status *fwk.Status, timeout time.Duration, parallel bool) {
	status = g.whileBinding(&call{ctx: ctx, op: op, state: state, pod: pod}, node, func(d *abi.Decoder) {
		switch op {
		case abi.Permit:
			timeout = time.Duration(d.Int())
		case abi.PreBindPreFlight:
			parallel = d.Bool()
		}
	})
	if op == abi.Bind && status.IsSuccess() {
		status = g.bind(ctx, state, pod, node)
	}
	return status, timeout, parallel
}

func (g *Guest) whileBinding(call *call, node string, rest func(*abi.Decoder)) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.cycleOf(call.state)
	g.dropAnswers(c)
	switch l := c.lease; {
	case call.op == abi.Reserve:
		g.seesReserve = true
		if l.reserved = true; !c.lingers {
			g.endWhenCollected(c) // In case the profile calls no PostBind.
		}
	case call.op == abi.Unreserve && l.ended:
		return nil // It has already been called.
	case call.op == abi.Unreserve && l.reserved:
		if l.reserved = false; !c.inGroup && !c.ownsNoTable {
			g.passing = append(g.passing, l)
		}
	case call.op == abi.PostBind:
		defer l.end()
	}
	if !g.ops.Has(call.op) {
		return nil
	}
	call.cycle = c
	return g.askForStatus(call, func(e *abi.Encoder) { e.Text(node) }, rest)
}

// bind does for the guest what it cannot do itself.
func (g *Guest) bind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	binder, err := defaultbinder.New(ctx, nil, g.handle)
	if err != nil {
		return fwk.AsStatus(err)
	}
	return binder.(fwk.BindPlugin).Bind(ctx, state, pod, node)
}
