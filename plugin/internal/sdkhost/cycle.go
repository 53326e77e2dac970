package sdkhost

import (
	"fmt"
	"runtime"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// cycle is the plugin's entry in a CycleState.
//
// The framework does not say when a cycle is over. One that reaches Reserve is
// ended by PostBind or Unreserve, and any other by the next PreFilter. Where
// that rule does not hold, a cycle lingers: it ends when its CycleState is
// collected. That is so in a pod group, whose cycles overlap, and in a profile
// that does not call PreFilter or Reserve.
type cycle struct {
	guest *Guest
	lease *lease
	// inGroup is set for a member of a pod group.
	inGroup bool
	// ownsNoTable is set when no PreFilter has brought the table up to date.
	ownsNoTable bool

	// PreFilter sets these, and they do not change. They are the key to the table's answers.
	state *framework.CycleState
	pod   *v1.Pod
	table *table
	stamp uint32

	// The rest is under Guest.mu.
	lingers bool
	// fault ends the cycle: all its later calls give the same error.
	fault error
	// filtered counts the nodes that the guest has filtered, and expected is how many it probably will.
	filtered, expected int
	scored             bool
}

// lease is what a cycle holds in an instance. It does not refer to the cycle,
// so that it can be ended once that has been collected.
type lease struct {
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
func (l *lease) podID(pod *v1.Pod) objectID {
	if pod != l.pod {
		l.pod, l.podAt = pod, len(l.objects)
		l.hold(pod)
	}
	return l.objects[l.podAt]
}

func (l *lease) hold(pod *v1.Pod) objectID {
	id := l.instance.objects.hold(pod)
	l.objects = append(l.objects, id)
	return id
}

func (l *lease) open(in *instance) { l.instance, l.id = in, in.cycles.take() }

func (l *lease) end() {
	if in := l.instance; in != nil {
		for _, id := range l.objects {
			in.objects.release(id)
		}
		in.cycles.give(l.id)
		in.ended = append(in.ended, l.id)
	}
	*l = lease{ended: true}
}

// begin starts a scheduling cycle on nodes. The caller holds g.mu.
func (g *Guest) begin(state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *cycle {
	for _, l := range g.passing {
		if !l.reserved {
			l.end()
		}
	}
	clear(g.passing)
	g.passing = g.passing[:0]

	c := &cycle{guest: g, lease: &lease{}, inGroup: state.IsPodGroupSchedulingCycle(), ownsNoTable: g.ops&abi.Choosing == 0}
	g.track(c, c.inGroup || g.ops&abi.Binding != 0 && !g.seesReserve)
	state.Write(g.key, c)
	in, err := g.live()
	if c.fault = err; err != nil || c.ownsNoTable {
		return c
	}
	c.table = in.follow(nodes)
	c.state, _ = state.(*framework.CycleState)
	c.pod, c.stamp = pod, c.table.nextStamp()
	c.expected, g.scanned = g.scanned, 0
	g.current.Store(c)
	return c
}

func (g *Guest) track(c *cycle, lingers bool) {
	if c.lingers = lingers; lingers {
		g.endWhenCollected(c)
	} else {
		g.passing = append(g.passing, c.lease)
	}
}

func (g *Guest) endWhenCollected(c *cycle) {
	runtime.AddCleanup(c, func(l *lease) {
		g.mu.Lock()
		defer g.mu.Unlock()
		l.end()
	}, c.lease)
}

// cycleOf returns the state's cycle, and makes one if PreFilter has not. The caller holds g.mu.
func (g *Guest) cycleOf(state fwk.CycleState) *cycle {
	if c := g.current.Load(); c != nil && state == fwk.CycleState(c.state) {
		return c
	}
	if data, err := state.Read(g.key); err == nil {
		return data.(*cycle)
	}
	c := &cycle{guest: g, lease: &lease{}, inGroup: state.IsPodGroupSchedulingCycle(), ownsNoTable: true}
	g.track(c, true)
	state.Write(g.key, c)
	return c
}

// dropAnswers is for when the guest may have changed its mind about c's nodes.
func (g *Guest) dropAnswers(c *cycle) { g.current.CompareAndSwap(c, nil) }

// ready returns the instance that holds the cycle's state.
func (c *cycle) ready(op abi.Op) (*instance, error) {
	g, l := c.guest, c.lease
	switch {
	case c.fault != nil:
		return nil, c.fault
	case l.ended:
		return nil, fmt.Errorf("guest %q was asked for %s after the pod's cycle had ended", g.module.Name(), op)
	case l.instance != nil && l.instance.Dead() && !g.closed:
		return nil, fmt.Errorf("guest %q lost the pod's state before %s, to a fault in another call", g.module.Name(), op)
	}
	in, err := g.live()
	if c.fault = err; err == nil && l.instance == nil {
		l.open(in)
	}
	return in, err
}

// invoke makes a call, in the instance that holds its cycle if it has one. The caller holds g.mu.
func (g *Guest) invoke(call *call, arguments func(*abi.Encoder), results func(*abi.Decoder)) error {
	c := call.cycle
	if c == nil {
		in, err := g.live()
		if err != nil {
			return err
		}
		return in.invoke(call, arguments, results)
	}
	in, err := c.ready(call.op)
	if err != nil {
		return err
	}
	if c.ownsNoTable && len(call.nodes)+len(call.list) > 0 {
		in.followSnapshot()
	}
	c.fault = in.invoke(call, arguments, results)
	return c.fault
}

// Clone gives a clone of the CycleState a guest state of its own.
func (c *cycle) Clone() fwk.StateData {
	g := c.guest
	g.mu.Lock()
	defer g.mu.Unlock()
	clone := &cycle{guest: g, lease: &lease{ended: c.lease.ended}, inGroup: c.inGroup, ownsNoTable: c.ownsNoTable, fault: c.fault}
	g.track(clone, c.lingers || c.lease.reserved)
	from, to := c.lease, clone.lease
	if from.instance == nil {
		return clone
	}
	clone.fault = g.invoke(&call{ctx: g.module.Context(), cycle: c, op: abi.Clone, pod: from.pod}, func(e *abi.Encoder) {
		to.open(from.instance)
		to.pod, to.podAt = from.pod, from.podAt
		for _, id := range from.objects {
			from.instance.objects.share(id)
			to.objects = append(to.objects, id)
		}
		e.Uint(uint64(to.id))
	}, nil)
	return clone
}
