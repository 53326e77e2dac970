package testcase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

const (
	// defaultChurnInterval is scheduler_perf's.
	defaultChurnInterval = 500 * time.Millisecond
	// keptByCreate is how many objects from each template the mode create leaves
	// standing, if it has no number. scheduler_perf would let them pile up.
	keptByCreate = 10
	// unpacedUpdates is about how many updates an API server takes from one client in a second.
	unpacedUpdates = 200
)

// addChurn adds Number objects from each template, which come and go. In the
// mode recreate all come and then all go; in the mode create each goes just
// before it comes again.
func (b *objectsBuilder) addChurn(s *maker) error {
	if slices.ContainsFunc(s.templates, func(t objectTemplate) bool { return t.gvk.Kind != "Node" }) {
		if err := b.addNamespace(s.namespace, &v1.Namespace{}); err != nil {
			return err
		}
	}
	number, err := b.churnNumber(s)
	if err != nil {
		return err
	}
	defer b.Borrow()()
	var creations, deletions, replacements []apiobjects.Change
	for range number {
		for t := range s.templates {
			object, err := s.object(t, 0)
			if err == nil {
				err = b.AdmitCustom(object)
			}
			if err != nil {
				return err
			}
			// scheduler_perf carries on when an object cannot be created.
			if b.Identify(apiobjects.KindOf(object).GroupKind().String(), object) == nil {
				creation := apiobjects.Change{Object: object}
				deletion := apiobjects.Change{Object: object, Delete: true}
				creations = append(creations, creation)
				deletions = append(deletions, deletion)
				replacements = append(replacements, deletion, creation)
			}
		}
	}
	interval := cmp.Or(time.Duration(s.IntervalMilliseconds.Value)*time.Millisecond, defaultChurnInterval) / time.Duration(len(s.templates))
	if len(creations) == 0 {
		return nil
	}
	loop := apiobjects.Churn{Changes: replacements, Interval: interval / 2}
	if s.Mode.Value == "recreate" {
		loop = apiobjects.Churn{Changes: slices.Concat(creations, deletions), Interval: interval}
	}
	b.Churn = append(b.Churn, loop)
	if b.replay != nil {
		b.replay.startChurn(loop)
	}
	return nil
}

// churnNumber returns how many objects from each template a churn has at most. If the
// operation does not say, its pods take no more than half of the cluster, to leave room for the measured ones.
func (b *objectsBuilder) churnNumber(s *maker) (int, error) {
	if s.Number.Value > 0 {
		return s.Number.Value, nil
	}
	number := keptByCreate
	for t := range s.templates {
		object, err := s.object(t, 0)
		if err != nil {
			return 0, err
		}
		pod, isPod := object.(*v1.Pod)
		if !isPod {
			continue
		}
		// A pod that fits nowhere takes no room.
		if room := roomFor(pod, b.Nodes); room > 0 {
			number = min(number, max(room/2, 1))
		}
	}
	return number, nil
}

// roomFor returns how many copies of a pod the resources of some empty nodes suffice for.
func roomFor(pod *v1.Pod, nodes []*v1.Node) (room int) {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	for _, node := range nodes {
		fit := node.Status.Allocatable.Pods().Value()
		for name, request := range requests {
			allocatable := node.Status.Allocatable[name]
			if !request.IsZero() {
				fit = min(fit, allocatable.MilliValue()/request.MilliValue())
			}
		}
		room += int(fit)
	}
	return room
}

// addUpdates applies an updateAny. One that comes before the measured pods changes
// the objects for good; a later one is a churn that is then undone.
func (b *objectsBuilder) addUpdates(s *maker) error {
	updates, err := inParallel(s.count, func(i int) (apiobjects.Object, error) { return s.object(0, i) })
	if err != nil {
		return err
	}
	interval := time.Second / time.Duration(cmp.Or(s.UpdatePerSecond.Value, unpacedUpdates))
	slots := b.slots()
	var changes, reversals []apiobjects.Change
	for _, update := range updates {
		slot, exists := slots[keyOf(update)]
		if !exists {
			return fmt.Errorf("no earlier operation makes a %s named %q", strings.ToLower(s.templates[0].gvk.Kind), update.GetName())
		}
		b.DefaultCustom(update)
		update.SetUID(slot.object.GetUID())
		update.SetCreationTimestamp(slot.object.GetCreationTimestamp())
		if b.replay != nil {
			b.replay.update(update, interval)
		}
		switch _, isPod := update.(*v1.Pod); {
		case isPod: // Only a replay has those.
		case len(b.Pods) == 0:
			slot.replace(update)
		default:
			changes = append(changes, apiobjects.Change{Object: update})
			reversals = append(reversals, apiobjects.Change{Object: slot.object})
		}
	}
	if len(changes) > 0 {
		b.Churn = append(b.Churn, apiobjects.Churn{Changes: append(changes, reversals...), Interval: interval})
	}
	return nil
}

// objectKey tells an object from all others.
type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(object apiobjects.Object) objectKey {
	return objectKey{apiobjects.KindOf(object).GroupKind(), object.GetNamespace(), object.GetName()}
}

// slot is an object, and its place in the set.
type slot struct {
	object  apiobjects.Object
	replace func(apiobjects.Object)
}

// slots finds every object so far.
func (b *objectsBuilder) slots() map[objectKey]slot {
	slots := map[objectKey]slot{}
	addSlots(slots, b.Nodes)
	addSlots(slots, b.Namespaces)
	addSlots(slots, b.Others)
	addSlots(slots, b.WarmupPods)
	addSlots(slots, b.PendingPods)
	addSlots(slots, b.Pods)
	return slots
}

func addSlots[T apiobjects.Object](slots map[objectKey]slot, objects []T) {
	for i, object := range objects {
		slots[keyOf(object)] = slot{object, func(update apiobjects.Object) { objects[i] = update.(T) }}
	}
}
