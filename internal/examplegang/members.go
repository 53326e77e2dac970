package examplegang

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"
)

// This file acts on a gang's members. All of it runs under Plugin.mu.

// stage is how far a member has come.
type stage int

const (
	pending stage = iota
	// waiting is held at Permit.
	waiting
	// allowed is bound, or on its way to that.
	allowed
)

// check returns a gang's spec or, if its members should not be scheduled now, the reason.
func (p *Plugin) check(key cache.ObjectName, members []*v1.Pod) (gangSpec, *fwk.Status) {
	gang := p.gang(key)
	switch {
	case gang == nil:
		return gangSpec{}, refusal("gang %s does not exist", key.Name)
	case len(members) < gang.spec.size:
		return gangSpec{}, refusal("gang %s has %d of its %d pods", key.Name, len(members), gang.spec.size)
	case p.pauses[key] > 0:
		return gangSpec{}, refusal("gang %s pauses after a failed attempt", key.Name)
	}
	return gang.spec, nil
}

// refusal is unresolvable, since preemption would not help.
func refusal(format string, values ...any) *fwk.Status {
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, fmt.Sprintf(format, values...))
}

// advance follows anything that may have ended a gang's wait.
func (p *Plugin) advance(key cache.ObjectName) {
	members := p.members(key)
	spec, status := p.check(key, members)
	if !status.IsSuccess() {
		return
	}
	if p.countPlaced(members) >= spec.size {
		p.allowWaiting(members)
	}
	p.activatePending(members)
}

func (p *Plugin) membersAt(members []*v1.Pod, want stage) (pods []*v1.Pod) {
	for _, pod := range members {
		at := p.stages[pod.UID]
		if pod.Spec.NodeName != "" { // It may have been bound before this scheduler started.
			at = allowed
		}
		if at == want {
			pods = append(pods, pod)
		}
	}
	return pods
}

// countPlaced counts the members that have room on a node.
func (p *Plugin) countPlaced(members []*v1.Pod) int {
	return len(members) - len(p.membersAt(members, pending))
}

func (p *Plugin) activatePending(members []*v1.Pod) {
	pods := map[string]*v1.Pod{}
	for _, pod := range p.membersAt(members, pending) {
		pods[cache.MetaObjectToName(pod).String()] = pod
	}
	if len(pods) > 0 {
		p.handle.Activate(p.logger, pods)
	}
}

func (p *Plugin) allowWaiting(members []*v1.Pod) {
	for _, pod := range p.membersAt(members, waiting) {
		p.stages[pod.UID] = allowed
		if held := p.handle.GetWaitingPod(pod.UID); held != nil {
			held.Allow(Name)
		}
	}
}

func (p *Plugin) rejectWaiting(members []*v1.Pod, message string) {
	for _, pod := range p.membersAt(members, waiting) {
		delete(p.stages, pod.UID)
		if held := p.handle.GetWaitingPod(pod.UID); held != nil {
			held.Reject(Name, message)
		}
	}
}
