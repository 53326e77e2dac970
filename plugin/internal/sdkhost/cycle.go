package sdkhost

import (
	"fmt"
	"runtime"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// cycle is the plugin's entry in a CycleState.
//
// The framework does not say when a cycle is over. One that reaches Reserve is
// ended by PostBind or Unreserve, and any other by the next PreFilter. That rule
// does not hold in a pod group, whose cycles overlap, or in a profile that does not
// call PreFilter or Reserve. There a cycle ends when its CycleState is garbage-collected.
type cycle struct {
	guest *Guest
	refs  *cycleRefs
	// root is the cycle that the framework began: this one, or the one of which it is a clone.
	root *cycle
	// inGroup is set for a member of a pod group.
	inGroup bool
	// noPreFilter is set if no PreFilter has synced the table with the snapshot for this cycle.
	noPreFilter bool

	// PreFilter sets these, and they do not change. They are the key to the table's answers.
	state *framework.CycleState
	pod   *v1.Pod
	table *table
	epoch epoch
	// noWindows is set if each node needs a Filter call of its own.
	noWindows atomic.Bool

	// The rest is under Guest.mu.
	endsOnGC bool
	// fault ends the cycle: all its later calls give the same error.
	fault error
	// nodeNames are the nodes to which the guest's PreFilter has narrowed the cycle. nil is all.
	nodeNames sets.Set[string]
	// changes are the calls since PreFilter that have changed the guest's state.
	changes []podChange
	// filtered counts the nodes that windows and single Filter calls have covered.
	filtered int
	scored   bool
	// scoredNodes are those that PreScore was given.
	scoredNodes []fwk.NodeInfo
	// source is set for a clone that still shares the guest's state with the cycle that it
	// was cloned from. That cycle lists it among its sharers.
	source  *cycle
	sharers []*cycle
}

// cycleRefs is what a cycle holds in an instance: its number, and its pods. It has no
// pointer to the cycle, so that it can be released once the cycle has been collected.
type cycleRefs struct {
	// instance is nil until the cycle's first call.
	instance *instance
	id       uint32
	pod      *v1.Pod
	// objects are the cycle's pods; objects[podAt] is pod.
	objects         []objectID
	podAt           int
	reserved, ended bool
}

// podID returns the number of the cycle's pod, which from Reserve on is a copy with a node name.
func (refs *cycleRefs) podID(pod *v1.Pod) objectID {
	if pod != refs.pod {
		refs.pod, refs.podAt = pod, len(refs.objects)
		refs.hold(pod)
	}
	return refs.objects[refs.podAt]
}

func (refs *cycleRefs) hold(pod *v1.Pod) objectID {
	id := refs.instance.objects.hold(pod)
	refs.objects = append(refs.objects, id)
	return id
}

func (refs *cycleRefs) open(in *instance) { refs.instance, refs.id = in, in.cycles.take() }

func (refs *cycleRefs) end() {
	if in := refs.instance; in != nil {
		for _, id := range refs.objects {
			in.objects.release(id)
		}
		delete(in.reserved, refs)
		in.cycles.give(refs.id)
		in.ended = append(in.ended, refs.id)
	}
	*refs = cycleRefs{ended: true}
}

// begin starts a scheduling cycle on nodes. The caller holds g.mu.
func (g *Guest) begin(state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *cycle {
	for _, refs := range g.endAtNextCycle {
		if !refs.reserved {
			refs.end()
		}
	}
	clear(g.endAtNextCycle)
	g.endAtNextCycle = g.endAtNextCycle[:0]

	c := g.newCycle(state, g.ops&abi.Choosing == 0)
	g.track(c, c.inGroup || g.ops&abi.Binding != 0 && !g.seesReserve)
	var in *instance
	if c.fault == nil {
		in, c.fault = g.live()
	}
	if c.fault != nil || c.noPreFilter {
		return c
	}
	c.noWindows.Store(g.noWindows)
	if last := in.nodes.table; last != nil && g.ops.Has(abi.Filter) {
		g.scans.observe(last)
	}
	c.table = in.syncTable(nodes)
	c.state, _ = state.(*framework.CycleState)
	c.pod, c.epoch = pod, c.table.nextEpoch()
	g.current.Store(c)
	return c
}

// newCycle puts a new cycle in the state. During a back-off it has failed from the start.
func (g *Guest) newCycle(state fwk.CycleState, noPreFilter bool) *cycle {
	c := &cycle{guest: g, refs: &cycleRefs{}, inGroup: state.IsPodGroupSchedulingCycle(), noPreFilter: noPreFilter, fault: g.admitCycle()}
	c.root = c
	state.Write(g.key, c)
	return c
}

// track arranges for the cycle to end: at the next PreFilter, or when it is collected.
func (g *Guest) track(c *cycle, endsOnGC bool) {
	if c.endsOnGC = endsOnGC; endsOnGC {
		g.endWhenCollected(c)
	} else {
		g.endAtNextCycle = append(g.endAtNextCycle, c.refs)
	}
}

func (g *Guest) endWhenCollected(c *cycle) {
	runtime.AddCleanup(c, func(refs *cycleRefs) {
		g.mu.Lock()
		defer g.mu.Unlock()
		refs.end()
	}, c.refs)
}

// currentCycle returns the cycle whose answers are in the table if the call belongs to it, and else nil.
func (g *Guest) currentCycle(state fwk.CycleState, pod *v1.Pod) *cycle {
	c := g.current.Load()
	if s, ok := state.(*framework.CycleState); ok && c != nil && c.state == s && c.pod == pod {
		return c
	}
	return nil
}

// cycleOf returns the state's cycle, and makes one if PreFilter has not. The caller holds g.mu.
func (g *Guest) cycleOf(state fwk.CycleState) *cycle {
	if c := g.current.Load(); c != nil && state == fwk.CycleState(c.state) {
		return c
	}
	if data, err := state.Read(g.key); err == nil {
		return data.(*cycle)
	}
	c := g.newCycle(state, true)
	g.track(c, true)
	return c
}

// Fault returns the error that has ended the state's cycle, or nil.
func (g *Guest) Fault(state fwk.CycleState) error {
	data, err := state.Read(g.key)
	if err != nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return data.(*cycle).fault
}

// dropAnswers stops the table from serving c, before a call that may change the guest's state for it.
func (g *Guest) dropAnswers(c *cycle) { g.current.CompareAndSwap(c, nil) }

// ready returns the instance that holds the cycle's state, for a call.
func (c *cycle) ready(call *call) (*instance, error) {
	g := c.guest
	refs := c.refs
	lost := refs.instance != nil && refs.instance.Dead() && !g.closed
	switch {
	case c.fault != nil:
		return nil, c.fault
	case refs.ended:
		return nil, fmt.Errorf("guest %q was asked for %s after the pod's cycle had ended", g.module.Name(), call.op)
	case lost && refs.instance.lostToWindowOf == c.root:
		c.fault = c.rebuild(call.ctx)
	case lost:
		c.fault = fmt.Errorf("guest %q lost the pod's state before %s, to a fault in another call: %w", g.module.Name(), call.op, refs.instance.Fault())
	}
	if c.fault != nil {
		return nil, c.fault
	}
	in, err := g.live()
	c.fault = err
	if err == nil && refs.instance == nil {
		refs.open(in)
	}
	return in, err
}

// invoke makes a call, in the instance that holds its cycle if it has one. The caller holds g.mu.
func (g *Guest) invoke(call *call, arguments func(*abi.Encoder), results func(*abi.Decoder)) error {
	c := call.cycle
	if c == nil {
		// The queue keeps a pod whose PreEnqueue fails until some event, so that call does not wait for a back-off.
		if err := g.backoff.Check(); err != nil && call.op != abi.PreEnqueue {
			return err
		}
		in, err := g.live()
		if err == nil {
			err = in.catchUp()
		}
		if err != nil {
			return err
		}
		return in.invoke(call, arguments, results)
	}
	if call.op != abi.Clone {
		c.unshare()
	}
	in, err := c.ready(call)
	if err != nil {
		return err
	}
	if err := in.catchUp(); err != nil {
		c.fault = err
		return err
	}
	if c.noPreFilter && len(call.nodes)+len(call.list) > 0 {
		in.syncWithSnapshot()
	}
	c.fault = in.invoke(call, arguments, results)
	return c.fault
}
