// Package sdkhost runs guests built on the SDK, for package plugin. Package abi has the wire format.
//
// One instance serves all pods, as one value of a native plugin does, and calls
// into it take turns under one lock. It is fast because those calls are few and small:
//
//   - Nodes stay in the guest. The host only tells it which parts have changed (nodes.go).
//   - The guest filters and scores many nodes in one call. The scheduler's workers
//     then read their answers from a table, without the lock (filter.go, score.go).
//
// Whatever the table cannot answer is an ordinary call for one node. That includes
// preemption's copies of a state and a node, if the guest could tell them apart (clone.go).
// After a fault, a fresh instance takes over (restart.go). Other resources stay in the guest as
// nodes do (watches.go), and queue.go says what must happen outside the lock.
package sdkhost

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tetratelabs/wazero/api"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/backoff"
	"github.com/schedbench/schedbench/plugin/internal/callstats"
	"github.com/schedbench/schedbench/plugin/internal/preempt"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// Guest is a running guest.
type Guest struct {
	module  *sandbox.Module
	handle  fwk.Handle
	key     fwk.StateKey
	ops     abi.Ops
	events  []fwk.ClusterEventWithHint
	totals  callstats.Totals
	backoff backoff.Backoff
	signing signing
	// readable are the resources that the argument watch names.
	readable []schema.GroupVersionResource
	// wishes are the first instance's. The next three serve them, and are unset without a scheduler.
	wishes    wishes
	watches   watches
	preemptor *preempt.Preemptor
	ticker    *time.Timer

	// current is the cycle whose answers are in its table, or nil.
	current atomic.Pointer[cycle]

	mu       callstats.Mutex
	instance *instance
	closed   bool
	// endAtNextCycle are the cycles that the next PreFilter ends, unless they have reached Reserve.
	endAtNextCycle []*cycleRefs
	scans          scanPredictor
	// window is the buffer for the nodes of a Filter call.
	window []fwk.NodeInfo
	// nominations are those at the start of the latest cycle.
	nominations nominations
	// toActivate are the pods to activate once the lock is released, by namespace and name.
	toActivate map[string]*v1.Pod
	// listers is set once the guest has asked for WatchSelectors.
	listers *listers
	// seesReserve is set once the profile is known to call Reserve.
	seesReserve bool
	// noWindows is set for good once a window has cost the guest an instance (restart.go).
	noWindows bool
	// hasDeclined is set once the guest has declined a window.
	hasDeclined bool
	// forgotten are the pods that the instances which have failed since the last cycle began had reserved.
	forgotten []forgottenPod
	// allocatedBefore is what discarded instances had allocated when last asked.
	allocatedBefore uint64
}

// Speaks reports whether the module is built on the SDK.
func Speaks(module *sandbox.Module) bool { return module.HasExport(abi.ExportCall) }

// Start links and starts the guest. Only the calls in allowed will be made, and it can watch the resources in readable.
func Start(module *sandbox.Module, handle fwk.Handle, allowed abi.Ops, readable []schema.GroupVersionResource) (*Guest, error) {
	err := sandbox.Link(module, imports, map[string]sandbox.Signature{
		abi.ExportInbox: {Params: 1, Result: api.ValueTypeI32},
		abi.ExportCall:  {Params: 2, Result: api.ValueTypeI64},
	})
	if !module.HasExport(abi.ExportInbox) {
		err = errors.Join(err, fmt.Errorf("it does not export %q", abi.ExportInbox))
	}
	if module.HasExport("_start") && !module.HasExport("_initialize") {
		err = errors.Join(err, errors.New("it is a command, not a library; build it with -buildmode=c-shared"))
	}
	if err != nil {
		return nil, err
	}
	g := &Guest{module: module, handle: handle, readable: readable, key: fwk.StateKey("wasm/" + module.Name())}
	g.mu.Held = &g.totals.LockHeld
	g.mu.Lock()
	defer g.mu.Unlock()
	reply, err := g.startInstance()
	if err != nil {
		return nil, err
	}
	g.ops = reply.ops & allowed
	g.wishes = g.instance.wishes
	for i, event := range reply.events {
		g.events = append(g.events, fwk.ClusterEventWithHint{Event: event.ClusterEvent})
		if event.hasHint {
			g.events[i].QueueingHintFn = g.hint(i, event.Resource)
		}
	}
	if err := g.grantWishes(); err != nil {
		g.shutDown()
		return nil, err
	}
	return g, nil
}

func (g *Guest) startInstance() (initReply, error) {
	in := &instance{guest: g, objects: objects{held: map[objectID]heldObject{}}, reserved: map[*cycleRefs]types.UID{}, watched: map[watchedName]objectID{}}
	in.Instance = g.module.NewInstance(in)
	g.instance = in
	in.calls[0].ctx = g.module.Context()
	first := &call{ctx: g.module.Context(), op: abi.Init}
	if err := in.Start(); err != nil {
		return initReply{}, in.fail(first, err)
	}
	var reply initReply
	err := in.invoke(first, func(e *abi.Encoder) {
		e.Text(g.module.GuestConfig())
		e.Uint(uint64(g.module.LogSeverity()))
	}, func(d *abi.Decoder) { reply = readInitReply(d) })
	if err == nil && reply.refusal != nil {
		err = in.fail(first, errors.New(reply.refusal.status().Message()))
	}
	return reply, err
}

// Implements returns the calls that the guest takes.
func (g *Guest) Implements() abi.Ops { return g.ops }

// Needs returns the calls that the scheduler must make for the guest to work at full speed.
func (g *Guest) Needs() abi.Ops {
	ops := g.ops
	if ops&abi.Choosing != 0 {
		ops |= 1 << abi.PreFilter
	}
	if ops.Has(abi.Score) {
		ops |= 1 << abi.PreScore
	}
	if ops.Has(abi.PostFilter) && g.wishes.preemption {
		ops |= 1 << abi.PreEnqueue
	}
	return ops
}

// Events returns the guest's events, and whether it names any.
func (g *Guest) Events() ([]fwk.ClusterEventWithHint, bool) { return g.events, g.ops.Has(abi.Hint) }

// Totals returns the counts and times of the guest's calls.
func (g *Guest) Totals() *callstats.Totals { return &g.totals }

// Backoff returns the record of the guest's faults.
func (g *Guest) Backoff() *backoff.Backoff { return &g.backoff }

// Allocated returns the bytes that the guest has allocated on its heap.
func (g *Guest) Allocated() (bytes uint64, known bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	in := g.instance
	if !in.Dead() {
		// A failure is counted as a fault, and leaves the last figure.
		in.Uncounted(func() {
			_ = in.invoke(&call{ctx: g.module.Context(), op: abi.Allocated}, nil, func(d *abi.Decoder) {
				in.allocated = max(in.allocated, d.Uint())
			})
		})
	}
	return g.allocatedBefore + in.allocated, true
}

// LiveHeap has the guest collect its garbage, and returns the bytes still in use on its heap.
func (g *Guest) LiveHeap() (bytes uint64, known bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if in := g.instance; g.ops.Has(abi.LiveHeap) && !in.Dead() {
		in.Uncounted(func() {
			known = in.invoke(&call{ctx: g.module.Context(), op: abi.LiveHeap}, nil, func(d *abi.Decoder) { bytes = d.Uint() }) == nil
		})
	}
	return bytes, known
}

// Collector returns how many collections the guest has finished, and the size of its heap by which it means to finish the next.
func (g *Guest) Collector() (collections, goal uint64, known bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	in := g.instance
	if !g.ops.Has(abi.Collector) || in.Dead() {
		return 0, 0, false
	}
	in.Uncounted(func() {
		err := in.invoke(&call{ctx: g.module.Context(), op: abi.Collector}, nil, func(d *abi.Decoder) {
			collections = d.Uint()
			goal = d.Uint()
		})
		known = err == nil
	})
	return collections, goal, known
}

// Close waits for the running call and refuses all later ones.
func (g *Guest) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shutDown()
}

func (g *Guest) shutDown() {
	g.closed = true
	g.endAtNextCycle = nil
	g.watches.close()
	if g.ticker != nil {
		g.ticker.Stop()
	}
	g.current.Store(nil)
	g.instance.Discard()
}
