package sdkhost

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/watch"
)

// This file has the extension points other than filtering, scoring and binding.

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
	defer g.unlockInQueue()
	return g.callForStatus(call, arguments, rest)
}

// PreEnqueue calls the guest's PreEnqueue.
func (g *Guest) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	return g.callFromQueue(&call{ctx: ctx, op: abi.PreEnqueue, pod: pod}, nil, nil)
}

// hint returns the function for the guest's event with that index. A guest can name any resource there, Secrets
// too, and the scheduler then watches it as a custom one. So it gets such objects only if it may read them.
func (g *Guest) hint(event int, resource fwk.EventResource) fwk.QueueingHintFn {
	custom, err := watch.ParseResource(string(resource))
	showCustom := err == nil && g.mayRead(custom)
	return func(logger klog.Logger, pod *v1.Pod, before, after any) (fwk.QueueingHint, error) {
		var queue bool
		status := g.callFromQueue(&call{ctx: klog.NewContext(context.Background(), logger), op: abi.Hint, pod: pod}, func(e *abi.Encoder) {
			e.Len(event)
			g.instance.writeEventObject(e, before, showCustom)
			g.instance.writeEventObject(e, after, showCustom)
		}, func(d *abi.Decoder) { queue = d.Bool() })
		if queue || !status.IsSuccess() {
			return fwk.Queue, status.AsError()
		}
		return fwk.QueueSkip, nil
	}
}

// writeEventObject lends the guest the old or new object of a cluster event.
func (in *instance) writeEventObject(e *abi.Encoder, eventObject any, showCustom bool) {
	if tombstone, ok := eventObject.(cache.DeletedFinalStateUnknown); ok {
		eventObject = tombstone.Obj
	}
	object, _ := eventObject.(runtime.Object)
	kind := kindOf(object)
	if kind == abi.KindNone || reflect.ValueOf(object).IsZero() || kind == abi.KindCustom && !showCustom {
		e.Uint(uint64(abi.KindNone))
		e.Uint(0)
		return
	}
	e.Uint(uint64(kind))
	e.Uint(uint64(in.lend(object)))
}

// ChangePods calls the guest's AddPod or RemovePod.
func (g *Guest) ChangePods(ctx context.Context, op abi.Op, state fwk.CycleState, pod, other *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	g.lockFor(state)
	defer g.unlockAndActivate()
	c := g.cycleOf(state)
	g.dropAnswers(c)
	change := podChange{op, other, node}
	status := g.callChangePods(ctx, c, pod, change)
	c.changes = append(c.changes, change)
	return status
}

func (g *Guest) callChangePods(ctx context.Context, c *cycle, pod *v1.Pod, change podChange) *fwk.Status {
	return g.callForStatus(&call{ctx: ctx, cycle: c, op: change.op, pod: pod, nodes: []fwk.NodeInfo{change.node}},
		func(e *abi.Encoder) { e.Uint(uint64(c.refs.hold(change.other))) }, nil)
}

// PostFilter calls the guest's PostFilter with the snapshot's nodes that were found unfit.
func (g *Guest) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (result *fwk.PostFilterResult, status *fwk.Status) {
	nodes, err := g.handle.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return nil, fwk.AsStatus(err)
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n fwk.NodeInfo) bool { return statuses.Get(n.Node().Name).IsSuccess() })
	g.lockFor(state)
	defer g.unlockAndActivate()
	c := g.cycleOf(state)
	g.dropAnswers(c)
	status = g.callForStatus(&call{ctx: ctx, cycle: c, op: abi.PostFilter, state: state, statuses: statuses, pod: pod, nodes: nodes}, func(e *abi.Encoder) {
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
