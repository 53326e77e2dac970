package sdkhost

import (
	"context"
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

// This file has the extension points other than filtering and scoring.

// callForStatus makes a call whose reply starts with a status. rest, which may be
// nil, reads what follows that. The caller holds g.mu.
func (g *Guest) callForStatus(call *call, arguments func(*abi.Encoder), rest func(*abi.Decoder)) *fwk.Status {
	var v *guestStatus
	err := g.invoke(call, arguments, func(d *abi.Decoder) {
		if v = readStatus(d); rest != nil {
			rest(d)
		}
	})
	if err != nil {
		return fwk.AsStatus(err)
	}
	return v.status()
}

// callFromQueue is callForStatus for a call that belongs to no cycle.
func (g *Guest) callFromQueue(call *call, arguments func(*abi.Encoder), rest func(*abi.Decoder)) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.callForStatus(call, arguments, rest)
}

// PreEnqueue calls the guest's PreEnqueue.
func (g *Guest) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	return g.callFromQueue(&call{ctx: ctx, op: abi.PreEnqueue, pod: pod}, nil, nil)
}

// SignPod calls the guest's SignPod.
func (g *Guest) SignPod(ctx context.Context, pod *v1.Pod) (fragments []fwk.SignFragment, status *fwk.Status) {
	status = g.callFromQueue(&call{ctx: ctx, op: abi.SignPod, pod: pod}, nil, func(d *abi.Decoder) { fragments = readFragments(d) })
	return fragments, status
}

func (g *Guest) hint(event int) fwk.QueueingHintFn {
	return func(logger klog.Logger, pod *v1.Pod, before, after any) (fwk.QueueingHint, error) {
		var queue bool
		status := g.callFromQueue(&call{ctx: klog.NewContext(context.Background(), logger), op: abi.Hint, pod: pod}, func(e *abi.Encoder) {
			e.Len(event)
			g.instance.writeEventObject(e, before)
			g.instance.writeEventObject(e, after)
		}, func(d *abi.Decoder) { queue = d.Bool() })
		if queue || !status.IsSuccess() {
			return fwk.Queue, status.AsError()
		}
		return fwk.QueueSkip, nil
	}
}

// writeEventObject lends the guest the old or new object of a cluster event.
func (in *instance) writeEventObject(e *abi.Encoder, object any) {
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

// ChangePods calls the guest's AddPod or RemovePod.
func (g *Guest) ChangePods(ctx context.Context, op abi.Op, state fwk.CycleState, pod, other *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.cycleOf(state)
	g.dropAnswers(c)
	return g.callForStatus(&call{ctx: ctx, cycle: c, op: op, state: state, pod: pod, nodes: []fwk.NodeInfo{node}},
		func(e *abi.Encoder) { e.Uint(uint64(c.refs.hold(other))) }, nil)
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
	status = g.callForStatus(&call{ctx: ctx, cycle: c, op: abi.PostFilter, state: state, pod: pod, nodes: nodes}, func(e *abi.Encoder) {
		var last *fwk.Status
		for _, node := range nodes {
			s := statuses.Get(node.Node().Name)
			differs := last == nil || s.Code() != last.Code() || !slices.Equal(s.Reasons(), last.Reasons())
			if e.Bool(differs); differs {
				writeStatus(e, s)
			}
			last = s
		}
	}, func(d *abi.Decoder) { result = readPostFilterResult(d) })
	return result, status
}

// AtNode makes one of the calls that follow the choice of a node. It also
// returns the timeout of Permit, and what PreBindPreFlight allows.
func (g *Guest) AtNode(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node string) (status *fwk.Status, timeout time.Duration, parallel bool) {
	status = g.callAtNode(&call{ctx: ctx, op: op, state: state, pod: pod}, node, func(d *abi.Decoder) {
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

// callAtNode makes the call, and keeps the cycle alive from Reserve to the end of its binding.
func (g *Guest) callAtNode(call *call, node string, rest func(*abi.Decoder)) *fwk.Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.cycleOf(call.state)
	g.dropAnswers(c)
	c.unshare() // From here on the cycle may end before its clones or its source do, or after them.
	switch refs := c.refs; {
	case call.op == abi.Reserve:
		g.seesReserve = true
		if refs.reserved = true; !c.endsOnGC {
			g.endWhenCollected(c) // In case the profile calls no PostBind.
		}
	case call.op == abi.Unreserve && refs.ended:
		return nil // It has already been called.
	case call.op == abi.Unreserve && refs.reserved:
		if refs.reserved = false; !c.inGroup && !c.noPreFilter {
			g.endAtNextCycle = append(g.endAtNextCycle, refs)
		}
	case call.op == abi.PostBind:
		defer refs.end()
	}
	if !g.ops.Has(call.op) {
		return nil
	}
	call.cycle = c
	return g.callForStatus(call, func(e *abi.Encoder) { e.Text(node) }, rest)
}

// bind sends the binding to the API server, which a guest cannot reach.
func (g *Guest) bind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	binder, err := defaultbinder.New(ctx, nil, g.handle)
	if err != nil {
		return fwk.AsStatus(err)
	}
	return binder.(fwk.BindPlugin).Bind(ctx, state, pod, node)
}
