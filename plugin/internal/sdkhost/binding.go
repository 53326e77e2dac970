package sdkhost

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultbinder"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file has the calls that follow the choice of a node.

const (
	// minAskAgain keeps a guest that asks again at once from taking the lock all the time.
	minAskAgain = time.Millisecond
	// maxBindingWait is how long one call can go on asking. It is the framework's limit for Permit.
	maxBindingWait = 15 * time.Minute
)

// AtNode makes one of the calls that follow the choice of a node. It also
// returns the timeout of Permit, and what PreBindPreFlight allows.
func (g *Guest) AtNode(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node string) (status *fwk.Status, timeout time.Duration, parallel bool) {
	call := &call{ctx: ctx, op: op, pod: pod}
	switch op {
	case abi.Permit:
		status = g.callAtNode(call, state, node, func(d *abi.Decoder) { timeout = time.Duration(d.Int()) })
	case abi.PreBindPreFlight:
		status = g.callAtNode(call, state, node, func(d *abi.Decoder) { parallel = d.Bool() })
	case abi.PreBind, abi.Bind:
		status = g.callUntilAnswered(call, state, node)
	default:
		status = g.callAtNode(call, state, node, nil)
	}
	if op == abi.Bind && status.IsSuccess() {
		status = g.bind(ctx, state, pod, node)
	}
	return status, timeout, parallel
}

// callUntilAnswered makes a call for as long as the guest asks for it again, and waits without the lock in between.
func (g *Guest) callUntilAnswered(call *call, state fwk.CycleState, node string) *fwk.Status {
	var delay time.Duration
	call.askAgain = &delay
	deadline := time.Now().Add(maxBindingWait)
	for {
		delay = 0
		status := g.callAtNode(call, state, node, nil)
		if !status.IsWait() || delay == 0 {
			return status
		}
		if delay > time.Until(deadline) {
			return fwk.AsStatus(fmt.Errorf("guest %q would have kept the pod waiting in %s for more than %s", g.module.Name(), call.op, maxBindingWait))
		}
		select {
		case <-time.After(delay):
		case <-call.ctx.Done(): // The pod is being preempted, or the scheduler is stopping.
			return fwk.AsStatus(context.Cause(call.ctx))
		}
	}
}

// setAskAgain serves the request AskAgain.
func (c *call) setAskAgain(delay time.Duration) error {
	if c.askAgain == nil {
		return errors.New("it asked to be called again, which can be done only from PreBind and Bind")
	}
	*c.askAgain = max(delay, minAskAgain)
	return nil
}

// callAtNode makes the call, and keeps the cycle alive from Reserve to the end of its binding.
func (g *Guest) callAtNode(call *call, state fwk.CycleState, node string, rest func(*abi.Decoder)) (status *fwk.Status) {
	if abi.SeeSnapshot.Has(call.op) {
		g.lockFor(state)
	} else {
		g.mu.Lock()
	}
	defer g.unlockAndActivate()
	c := g.cycleOf(state)
	refs := c.refs
	g.dropAnswers(c)
	c.unshare() // From here on the cycle may end before its clones or its source do, or after them.
	switch {
	case call.op == abi.Reserve:
		g.seesReserve = true
		refs.reserved = true
		if !c.endsOnGC {
			g.endWhenCollected(c) // In case the profile calls no PostBind.
		}
	case call.op == abi.Unreserve && refs.ended:
		return nil // It has already been called.
	case call.op == abi.Unreserve && refs.reserved:
		refs.reserved = false
		if !c.inGroup && !c.noPreFilter {
			g.endAtNextCycle = append(g.endAtNextCycle, refs)
		}
	}
	if g.ops.Has(call.op) {
		call.cycle = c
		status = g.callForStatus(call, func(e *abi.Encoder) { e.Text(node) }, rest)
	}
	if in := refs.instance; in != nil && !in.Dead() && c.fault == nil {
		switch call.op {
		case abi.Reserve, abi.Permit:
			in.reserved[refs] = call.pod.UID
		case abi.PostBind:
			g.backoff.Bound()
		}
	}
	if call.op == abi.PostBind {
		refs.end()
	}
	return status
}

// bind sends the binding to the API server, which a guest cannot reach.
func (g *Guest) bind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	binder, err := defaultbinder.New(ctx, nil, g.handle)
	if err != nil {
		return fwk.AsStatus(err)
	}
	return binder.(fwk.BindPlugin).Bind(ctx, state, pod, node)
}
