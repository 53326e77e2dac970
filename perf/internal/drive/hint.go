package drive

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// Event is a change to one object, as the scheduling queue hears of it.
type Event struct {
	// Kinds has an entry for each kind of change, such as of labels and of taints.
	Kinds []fwk.ClusterEvent
	// Old is nil if the object was added, and New if it was deleted.
	Old, New runtime.Object
}

// NodeEvent is the change from one node to another. Either may be nil.
func NodeEvent(old, changed *v1.Node) Event {
	switch {
	case old == nil:
		return Added(fwk.Node, changed)
	case changed == nil:
		return Deleted(fwk.Node, old)
	}
	return Event{framework.NodeSchedulingPropertiesChange(changed, old), old, changed}
}

// PodEvent is the change from one pod to another. A pod that is added or deleted
// is a bound one. A pod that changes is either bound, or the one that waits.
func PodEvent(old, changed *v1.Pod) Event {
	switch {
	case old == nil:
		return Added(fwk.AssignedPod, changed)
	case changed == nil:
		return Deleted(fwk.AssignedPod, old)
	}
	return Event{framework.PodSchedulingPropertiesChange(changed, old, true), old, changed}
}

// PendingPodEvent is the creation, for an old of nil, or a change of a pending pod other than
// the one that waits. It has no kinds if the scheduler would not tell the queue of it.
func PendingPodEvent(old, changed *v1.Pod) Event {
	if old != nil {
		kinds := slices.DeleteFunc(framework.PodSchedulingPropertiesChange(changed, old, false),
			func(kind fwk.ClusterEvent) bool { return kind.ActionType == fwk.Update })
		return Event{kinds, old, changed}
	}
	if utilfeature.DefaultFeatureGate.Enabled(features.GenericWorkload) {
		return Added(fwk.UnscheduledPod, changed)
	}
	return Event{}
}

// Updated is a change to an object that is neither a node nor a pod.
func Updated(resource fwk.EventResource, old, changed runtime.Object) Event {
	return Event{[]fwk.ClusterEvent{{Resource: resource, ActionType: fwk.Update}}, old, changed}
}

// Added is the creation of an object.
func Added(resource fwk.EventResource, object runtime.Object) Event {
	return Event{Kinds: []fwk.ClusterEvent{{Resource: resource, ActionType: fwk.Add}}, New: object}
}

// Deleted is the deletion of an object.
func Deleted(resource fwk.EventResource, object runtime.Object) Event {
	return Event{Kinds: []fwk.ClusterEvent{{Resource: resource, ActionType: fwk.Delete}}, Old: object}
}

// hint is an event for which a plugin registered.
type hint struct {
	fwk.ClusterEventWithHint
	plugin string
}

// Hint reports whether the event would put the cycle's pod back in the queue, had
// the plugins rejected it. It may come at any time in a cycle. The meter runs
// once, and only if there is a hint function to call.
func (c *Cycle) Hint(event Event) (queue bool, err error) {
	matching, err := c.matching(event)
	if err != nil || len(matching) == 0 {
		return false, err
	}
	if matching[0].QueueingHintFn == nil {
		return true, nil
	}
	logger := klog.FromContext(c.ctx)
	c.d.Meter.Start()
	defer c.d.Meter.Stop(point.QueueingHint)
	for _, h := range matching {
		if h.QueueingHintFn == nil {
			return true, nil
		}
		answer, err := h.QueueingHintFn(logger, c.Pod, event.Old, event.New)
		if err != nil {
			return false, fmt.Errorf("%s of %s failed for pod %s on the event %s: %w", point.QueueingHint, h.plugin, c.Pod.Name, h.Event.Label(), err)
		}
		if answer == fwk.Queue {
			return true, nil
		}
	}
	return false, nil
}

// Listens reports whether a plugin registered for any event on the resource. It follows [Cycle.Hint].
func (d *Driver) Listens(resource fwk.EventResource) bool {
	return slices.ContainsFunc(d.hints, func(h hint) bool {
		return framework.MatchClusterEvents(h.Event, fwk.ClusterEvent{Resource: resource, ActionType: h.Event.ActionType})
	})
}

// EventResources returns the resources for whose events the plugins have registered, each once.
func (d *Driver) EventResources(ctx context.Context) (resources []fwk.EventResource, err error) {
	if err := d.register(ctx); err != nil {
		return nil, err
	}
	for _, h := range d.hints {
		events := []fwk.ClusterEventWithHint{h.ClusterEventWithHint}
		if h.Event.Resource == fwk.WildCard {
			events = framework.UnrollWildCardResource()
		}
		for _, e := range events {
			resources = append(resources, e.Event.Resource)
		}
	}
	slices.Sort(resources)
	return slices.Compact(resources), nil
}

// register asks each plugin for its events, once.
func (d *Driver) register(ctx context.Context) (err error) {
	for ; len(d.unregistered) > 0; d.unregistered = d.unregistered[1:] {
		p := d.unregistered[0]
		var events []fwk.ClusterEventWithHint
		switch p := p.(type) {
		case fwk.EnqueueExtensions:
			if events, err = p.EventsToRegister(ctx); err != nil {
				return fmt.Errorf("EventsToRegister of %s failed: %w", p.Name(), err)
			}
		case fwk.PreEnqueuePlugin, fwk.PreFilterPlugin, fwk.FilterPlugin, fwk.ReservePlugin, fwk.PermitPlugin:
			// The framework gives every event to a plugin that can reject pods and names none.
			events = framework.UnrollWildCardResource()
		}
		for _, e := range events {
			d.hints = append(d.hints, hint{e, p.Name()})
		}
	}
	return nil
}

// matching returns the registrations for an event.
func (c *Cycle) matching(event Event) (matching []hint, err error) {
	if err := c.d.register(c.ctx); err != nil {
		return nil, err
	}
	for _, kind := range event.Kinds {
		for _, h := range c.d.hints {
			if framework.MatchClusterEvents(h.Event, kind) {
				matching = append(matching, h)
			}
		}
	}
	return matching, nil
}
