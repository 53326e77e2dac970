// Command gang is a gang scheduler: it binds a group of pods together or not at all.
//
// A pod joins a gang with the label example.schedbench.dev/gang, which names a Gang in its namespace:
//
//	apiVersion: example.schedbench.dev/v1
//	kind: Gang
//	metadata: {name: trainers}
//	spec: {size: 8, timeoutSeconds: 60}
//
// Each member waits at Permit, holding its room on a node, until that many have room. If one of
// them fails or times out, all give their room back, and the gang pauses so that others can use it.
//
// To deploy it, create the definition in workloads/templates/gang-definition.yaml, put
// gangs.v1.example.schedbench.dev in the argument watch, and disable PrioritySort.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// ExampleGang is the plugin.
type ExampleGang struct {
	config  config
	handle  sdk.Handle
	cluster sdk.Cluster
	gangs   *sdk.Store
	// members is an index of the pods that are not terminating: by gang, and then by UID.
	members map[gangKey]map[string]*sdk.Pod
	// stages has the members that have reached Permit, by UID.
	stages map[string]stage
	// pauses has the gangs that have failed, each with the seconds until it is tried again.
	pauses map[gangKey]int
}

type config struct {
	// PauseSeconds is how long a gang that has failed is kept off the nodes.
	PauseSeconds int `json:"pauseSeconds"`
}

var (
	_ sdk.QueueSortPlugin   = (*ExampleGang)(nil)
	_ sdk.EnqueueExtensions = (*ExampleGang)(nil)
	_ sdk.SignPlugin        = (*ExampleGang)(nil)
	_ sdk.PreFilterPlugin   = (*ExampleGang)(nil)
	_ sdk.ReservePlugin     = (*ExampleGang)(nil)
	_ sdk.PermitPlugin      = (*ExampleGang)(nil)
	_ sdk.PeriodicPlugin    = (*ExampleGang)(nil)
)

// New returns the plugin.
func New(configText []byte, handle sdk.Handle) (*ExampleGang, error) {
	p := &ExampleGang{
		config:  config{PauseSeconds: 30},
		handle:  handle,
		cluster: handle.(sdk.Cluster),
		members: map[gangKey]map[string]*sdk.Pod{},
		stages:  map[string]stage{},
		pauses:  map[gangKey]int{},
	}
	if len(configText) > 0 {
		if err := json.Unmarshal(configText, &p.config); err != nil {
			return nil, fmt.Errorf(`ExampleGang takes a configuration like {"pauseSeconds": 30}: %w`, err)
		}
	}
	p.gangs = p.cluster.Watch(gangResource)
	p.gangs.OnChange(p.gangChanged)
	p.cluster.Watch("pods").OnChange(p.podChanged)
	return p, nil
}

// Less puts the higher priority first, and then what has waited longer. All members
// of a gang count as waiting since it was created, so no other pod comes between them.
func (p *ExampleGang) Less(a, b *sdk.QueuedPod) bool {
	if a.Priority != b.Priority {
		return a.Priority > b.Priority
	}
	keyA, keyB := keyOf(a.Pod), keyOf(b.Pod)
	return cmp.Or(
		p.waitingSince(a, keyA).Compare(p.waitingSince(b, keyB)),
		cmp.Compare(keyA.namespace, keyB.namespace),
		cmp.Compare(keyA.name, keyB.name),
		cmp.Compare(a.QueuedUnixNano, b.QueuedUnixNano),
	) < 0
}

func (p *ExampleGang) waitingSince(entry *sdk.QueuedPod, key gangKey) time.Time {
	if gang := p.gangs.Get(key.namespace, key.name); gang != nil {
		return gang.CreationTime()
	}
	return time.Unix(0, entry.QueuedUnixNano)
}

// EventsToRegister has a rejected pod tried again when its Gang appears or its spec changes.
func (p *ExampleGang) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{{Resource: gangResource, Actions: sdk.Add | sdk.Update, Hint: isOwnGangChanged}}
}

func isOwnGangChanged(pod *sdk.Pod, change sdk.Change) (bool, error) {
	if keyOf(pod) != (gangKey{namespacePath.Of(change.New), namePath.Of(change.New)}) {
		return false, nil
	}
	return change.Old == nil || specPath.Of(change.Old) != specPath.Of(change.New), nil
}

// SignPod tells the scheduler that the members of one gang get the same answers, so it may batch them.
func (*ExampleGang) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	key := keyOf(pod)
	return []sdk.SignFragment{sdk.SignStrings(gangLabel, []string{key.namespace, key.name})}, nil
}

// PreFilter keeps a gang that cannot be completed from taking any room.
func (p *ExampleGang) PreFilter(_ *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	key := keyOf(pod)
	if key == noGang {
		return nil, sdk.NewStatus(sdk.Skip)
	}
	_, status := p.check(key)
	return nil, status
}

// Permit holds a member back, unless it completes its gang. It then lets the others go too.
func (p *ExampleGang) Permit(_ *sdk.CycleState, pod *sdk.Pod, _ string) (*sdk.Status, time.Duration) {
	key := keyOf(pod)
	if key == noGang {
		return nil, 0
	}
	spec, status := p.check(key) // Things may have changed since PreFilter.
	if !status.IsSuccess() {
		return status, 0
	}
	p.stages[pod.UID()] = allowed // This counts it, and keeps it from being activated.
	if p.countPlaced(key) >= spec.size {
		p.allowWaiting(key)
		return nil, 0
	}
	if len(p.membersAt(key, waiting)) == 0 {
		// The gang holds room from now on, so the others should not sit out a back-off.
		p.activatePending(key)
	}
	p.stages[pod.UID()] = waiting
	return sdk.NewStatus(sdk.Wait), spec.timeout
}

// Reserve is here only because Unreserve comes with it.
func (*ExampleGang) Reserve(*sdk.CycleState, *sdk.Pod, string) *sdk.Status { return nil }

// Unreserve runs for a member that has timed out, was deleted or preempted while it waited, or failed to bind.
func (p *ExampleGang) Unreserve(_ *sdk.CycleState, pod *sdk.Pod, _ string) {
	key := keyOf(pod)
	if key == noGang {
		return
	}
	delete(p.stages, pod.UID())
	p.rejectWaiting(key, "another member of the gang has failed")
	p.pauses[key] = p.config.PauseSeconds
}

// Period implements sdk.PeriodicPlugin.
func (*ExampleGang) Period() time.Duration { return time.Second }

// Tick ends the pauses. No event in the cluster marks that moment, so the queue would keep the members for minutes.
func (p *ExampleGang) Tick() {
	for key := range p.pauses {
		p.pauses[key]--
		if p.pauses[key] <= 0 {
			delete(p.pauses, key)
			p.advance(key)
		}
	}
}
