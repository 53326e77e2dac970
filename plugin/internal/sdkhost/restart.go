package sdkhost

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// This file is what follows a fault. All of it runs under Guest.mu.

// live returns the instance, and starts a fresh one after a fault.
func (g *Guest) live() (*instance, error) {
	if g.closed {
		return nil, sandbox.ErrClosed
	}
	if g.instance.Dead() {
		g.allocatedBefore += g.instance.allocated
		g.totals.Restarts.Add(1)
		if _, err := g.startInstance(); err != nil {
			return nil, err
		}
		if !g.instance.wishes.equal(g.wishes) {
			return nil, g.instance.fail(&call{op: abi.Init}, errors.New("it asked for other watches, nominations or preemption than when it first started"))
		}
		for _, feed := range g.watches.feeds {
			feed.Rewind()
		}
	}
	return g.instance, nil
}

// fail ends the instance for a fault in a call, and returns the error to report.
func (in *instance) fail(during *call, cause error) error {
	g := in.guest
	if in.Dead() { // A nested call has failed first.
		return in.Fail(during.op, cause)
	}
	g.current.Store(nil)
	var fault error
	if during.isWindow {
		in.lostToWindowOf = during.cycle
		fault = in.Fail(inWindow, cause)
	} else {
		fault = in.Fail(during.op, cause)
		g.backoff.Failed(during.op, fault)
	}
	for _, uid := range in.reserved {
		g.forgotten = append(g.forgotten, forgottenPod{uid, fault})
	}
	g.sendBackForgotten()
	return fault
}

// faultPlace says where a fault happened, if no [abi.Op] does.
type faultPlace string

const (
	inWindow    faultPlace = "Filter, ahead of the scheduler"
	inGoroutine faultPlace = "a goroutine"
)

func (p faultPlace) String() string { return string(p) }

// forgottenPod is a pod whose reservation went with an instance.
type forgottenPod struct {
	uid   types.UID
	fault error
}

// sendBackForgotten has those of the forgotten pods that wait at Permit scheduled again, whichever
// plugin holds them. Otherwise they would be bound beside the pods that the fresh instance admits in their place.
func (g *Guest) sendBackForgotten() {
	if g.handle == nil {
		return
	}
	for _, pod := range g.forgotten {
		if waiting := g.handle.GetWaitingPod(pod.uid); waiting != nil {
			// Reject would leave the pod waiting for a cluster event that need not come.
			waiting.Preempt(g.module.Name(), fmt.Sprintf("the pod's reservation was lost to a fault: %v", pod.fault))
		}
	}
}

// admitCycle runs before each new scheduling cycle. Its error is that of the back-off.
func (g *Guest) admitCycle() error {
	// The last cycle's pod may have begun to wait only after the fault.
	g.sendBackForgotten()
	g.forgotten = nil
	if in := g.instance; in.followsWindow && !in.Dead() && !g.noWindows {
		g.noWindows = true
		klog.FromContext(g.module.Context()).Info("The guest's Filter fails on nodes that the scheduler does not ask about, so from now on it gets one node at a time, which is slower. "+
			"Have Filter return a status for every node.", "plugin", g.module.Name(), "severity", "warning")
	}
	return g.backoff.BeginCycle()
}

// A window has nodes that the scheduler may never ask about, and a plugin can be right and still
// fail on those: it may rely on a label that an earlier filter demands. So a fault in a window is
// not the pod's. Its cycle gets its state back in a fresh instance, and goes on one node at a time.
// If that ends well, the window alone was to blame, and the guest gets no more of them.

// podChange is a call of AddPod or RemovePod.
type podChange struct {
	op    abi.Op
	other *v1.Pod
	node  fwk.NodeInfo
}

// rebuild makes the calls that built the cycle's state again, in the instance that is alive.
func (c *cycle) rebuild(ctx context.Context) error {
	g := c.guest
	root := c.root
	in, err := g.live()
	if err != nil {
		return err
	}
	in.followsWindow = true
	*c.refs = cycleRefs{}
	c.refs.open(in)
	c.refs.podID(root.pod)
	in.syncTable(root.table.list)

	_, status := g.callPreFilter(ctx, c, root.pod, root.table.list)
	for _, change := range c.changes {
		if status.IsSuccess() {
			status = g.callChangePods(ctx, c, root.pod, change)
		}
	}
	if c.fault == nil && !status.IsSuccess() {
		return fmt.Errorf("guest %q no longer accepts the pod, since it was restarted: %s", g.module.Name(), status.Message())
	}
	return c.fault
}
