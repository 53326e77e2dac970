package upstream

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/callstats"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// buildsState are the calls that are made again to give an instance a cycle's state.
const buildsState abi.Ops = 1<<abi.PreFilter | 1<<abi.AddPod | 1<<abi.RemovePod | 1<<abi.PreScore

// cycle is the plugin's entry in a CycleState.
type cycle struct {
	guest *Guest
	claim *claim

	// mu makes the cycle's calls take turns, since its state is in one instance.
	// That of a clone is not timed: clones have instances of their own, and run side by side.
	mu      callstats.Mutex
	history []call
	// fault ends the cycle: all its later calls give the same error.
	fault error
}

// Clone gives a clone of the CycleState a guest state of its own, on its first call.
func (c *cycle) Clone() fwk.StateData {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &cycle{guest: c.guest, claim: &claim{}, history: slices.Clip(c.history), fault: c.fault}
}

// begin starts a cycle. Unless the caller is about to call prefilter, that is left for the first call.
func (g *Guest) begin(state fwk.CycleState, pod *v1.Pod, callsPreFilter bool) *cycle {
	if g.handle != nil && g.handle.SnapshotSharedLister() != nil {
		nodes, _ := g.handle.SnapshotSharedLister().NodeInfos().List() // Without them, fewer encodings are kept.
		g.encodings.resize(len(nodes))
	}
	c := &cycle{guest: g, claim: &claim{}, fault: g.backoff.BeginCycle()}
	c.mu.Held = &g.totals.LockHeld
	if g.exported.Has(abi.PreFilter) && !callsPreFilter {
		c.history = []call{{op: abi.PreFilter, pod: pod}}
	}
	g.pool.schedule(c.claim)
	state.Write(g.key, c)
	return c
}

// cycleOf returns the state's cycle, and begins one if the profile calls no PreFilter.
func (g *Guest) cycleOf(state fwk.CycleState, pod *v1.Pod) *cycle {
	if data, err := state.Read(g.key); err == nil {
		return data.(*cycle)
	}
	g.beginning.Lock()
	defer g.beginning.Unlock()
	if data, err := state.Read(g.key); err == nil {
		return data.(*cycle)
	}
	return g.begin(state, pod, false)
}

// Fault returns the error that has ended the state's cycle, or nil.
func (g *Guest) Fault(state fwk.CycleState) error {
	data, err := state.Read(g.key)
	if err != nil {
		return nil
	}
	c := data.(*cycle)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fault
}

// invoke makes a call in an instance that has the cycle's state. read, which may
// be nil, takes what else it needs of the results, and can find them wrong.
func (c *cycle) invoke(call *call, read func(reply, *results) error) reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	var o reply
	if c.fault == nil {
		o, c.fault = c.inInstance(call, read)
		if sandbox.IsFault(c.fault) {
			c.guest.backoff.Failed(call.op, c.fault)
		}
	}
	if c.fault != nil {
		return reply{status: fwk.AsStatus(c.fault)}
	}
	if buildsState.Has(call.op) {
		c.history = append(c.history, *call)
	}
	return o
}

func (c *cycle) inInstance(call *call, read func(reply, *results) error) (reply, error) {
	pool := &c.guest.pool
	in, kept, err := pool.acquire(call.ctx, c.claim)
	if err != nil {
		return reply{}, err
	}
	defer pool.release(in)
	call.seesSnapshot = abi.SeeSnapshot.Has(call.op)
	if !kept {
		for _, past := range c.history {
			past.ctx = call.ctx
			past.replayed = true
			past.seesSnapshot = call.seesSnapshot
			if _, err := in.invoke(&past); err != nil {
				return reply{}, err
			}
		}
	}
	o, err := in.invoke(call)
	if err == nil && read != nil {
		if err := read(o, &in.results); err != nil {
			return reply{}, in.Fail(call.op, err)
		}
	}
	return o, err
}
