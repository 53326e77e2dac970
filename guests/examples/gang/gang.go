package main

import (
	"fmt"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

// This file keeps track of the gangs and their members.

const (
	gangResource = "gangs.v1.example.schedbench.dev"
	gangLabel    = "example.schedbench.dev/gang"
)

// gangKey names a Gang, which need not exist.
type gangKey struct{ namespace, name string }

// noGang is the key of a pod without the label.
var noGang gangKey

func keyOf(pod *sdk.Pod) gangKey {
	name := pod.Labels()[gangLabel]
	if name == "" {
		return noGang
	}
	return gangKey{pod.Namespace(), name}
}

// gangSpec is a Gang's spec. The resource's definition checks its values, and has a default for the timeout.
type gangSpec struct {
	size    int
	timeout time.Duration
}

// A path converts its field once for each version of an object.
var (
	namespacePath = sdk.NewPath(sdk.Value.Text, "metadata", "namespace")
	namePath      = sdk.NewPath(sdk.Value.Text, "metadata", "name")
	specPath      = sdk.NewPath(func(spec sdk.Value) gangSpec {
		return gangSpec{size: int(spec.Get("size").Int()), timeout: time.Duration(spec.Get("timeoutSeconds").Int()) * time.Second}
	}, "spec")
)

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
func (p *ExampleGang) check(key gangKey) (gangSpec, *sdk.Status) {
	gang := p.gangs.Get(key.namespace, key.name)
	if gang == nil {
		return gangSpec{}, refusal("gang %s does not exist", key.name)
	}
	spec := specPath.Of(gang.Object)
	if members := len(p.members[key]); members < spec.size {
		return gangSpec{}, refusal("gang %s has %d of its %d pods", key.name, members, spec.size)
	}
	if p.pauses[key] > 0 {
		return gangSpec{}, refusal("gang %s pauses after a failed attempt", key.name)
	}
	return spec, nil
}

// refusal is unresolvable, since preemption would not help.
func refusal(format string, values ...any) *sdk.Status {
	return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, fmt.Sprintf(format, values...))
}

// gangChanged acts on a change that the hint also hears of. The hint alone would not do: it is fed by another
// informer, so a pod can be tried, and rejected again, before the change is in this guest's store.
func (p *ExampleGang) gangChanged(before, after *sdk.Item) {
	switch {
	case after == nil:
		p.rejectWaiting(gangKey{before.Namespace, before.Name}, "the gang was deleted")
	case before == nil || specPath.Of(before.Object) != specPath.Of(after.Object):
		p.advance(gangKey{after.Namespace, after.Name})
	}
}

// membership is a pod's place in the index. It is the zero value for a pod that has none.
type membership struct {
	key gangKey
	uid string
}

func membershipOf(item *sdk.Item) membership {
	if item == nil || keyOf(item.Pod) == noGang || item.Pod.Terminating() {
		return membership{}
	}
	return membership{keyOf(item.Pod), item.Pod.UID()}
}

// podChanged keeps the index. It stores each new version of a member, since only the current one can be read.
func (p *ExampleGang) podChanged(before, after *sdk.Item) {
	was, is := membershipOf(before), membershipOf(after)
	if was != is && was.key != noGang {
		delete(p.stages, was.uid)
		delete(p.members[was.key], was.uid)
		if len(p.members[was.key]) == 0 {
			delete(p.members, was.key)
		}
	}
	if is.key == noGang {
		return
	}
	if p.members[is.key] == nil {
		p.members[is.key] = map[string]*sdk.Pod{}
	}
	p.members[is.key][is.uid] = after.Pod
	if was != is {
		p.advance(is.key)
	}
}

// advance follows anything that may have ended a gang's wait.
func (p *ExampleGang) advance(key gangKey) {
	spec, status := p.check(key)
	if !status.IsSuccess() {
		return
	}
	if p.countPlaced(key) >= spec.size {
		p.allowWaiting(key)
	}
	p.activatePending(key)
}

func (p *ExampleGang) membersAt(key gangKey, want stage) (pods []*sdk.Pod) {
	for uid, pod := range p.members[key] {
		at := p.stages[uid]
		if pod.NodeName() != "" { // It may have been bound before this guest started.
			at = allowed
		}
		if at == want {
			pods = append(pods, pod)
		}
	}
	return pods
}

// countPlaced counts the members that have room on a node.
func (p *ExampleGang) countPlaced(key gangKey) int {
	return len(p.members[key]) - len(p.membersAt(key, pending))
}

func (p *ExampleGang) activatePending(key gangKey) {
	if pods := p.membersAt(key, pending); len(pods) > 0 {
		p.cluster.Activate(pods...)
	}
}

func (p *ExampleGang) allowWaiting(key gangKey) {
	for _, pod := range p.membersAt(key, waiting) {
		p.stages[pod.UID()] = allowed
		p.handle.AllowWaitingPod(pod.UID())
	}
}

func (p *ExampleGang) rejectWaiting(key gangKey, message string) {
	for _, pod := range p.membersAt(key, waiting) {
		delete(p.stages, pod.UID())
		p.handle.RejectWaitingPod(pod.UID(), message)
	}
}
