package clusterstate

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/schedbench/schedbench/internal/apistore"
)

// effects is what plugins have used and done through their handle. Its zero value is ready.
type effects struct {
	usedPodGroups, listedWaiting, ranNoPlugins atomic.Bool

	mu                 sync.Mutex
	recordsActivations bool
	activated          []activation
	// written has the pods that plugins have changed through a client, and for each whether they deleted it.
	written map[cache.ObjectName]bool
	// decided are the waiting pods that have been allowed or rejected.
	decided sets.Set[types.UID]
}

// Uses is what the plugins have asked of their handle so far, besides the snapshot and nominations.
type Uses struct {
	// Resources are those that they have read, through any informer or client.
	Resources []schema.GroupResource
	// WaitingPods is set if they went through the pods that wait at Permit.
	WaitingPods bool
	// OtherPlugins is set if they ran the other plugins in a cycle that has none.
	OtherPlugins bool
}

// Uses returns what the plugins have asked for so far.
func (w *State) Uses() Uses {
	uses := Uses{WaitingPods: w.effects.listedWaiting.Load(), OtherPlugins: w.effects.ranNoPlugins.Load()}
	for _, resource := range w.store.Reads() {
		uses.Resources = append(uses.Resources, resource.GroupResource())
	}
	uses.Resources = slices.Compact(uses.Resources)
	podGroups := schedulingv1beta1.Resource("podgroups")
	if w.effects.usedPodGroups.Load() && !slices.Contains(uses.Resources, podGroups) {
		uses.Resources = append(uses.Resources, podGroups)
	}
	return uses
}

// activation is a pod, and the goroutine on which a plugin activated it.
type activation struct {
	pod       *v1.Pod
	goroutine string
}

// goroutine tells the caller's goroutine from others. A trace begins with its number, as in "goroutine 7 [running]".
func goroutine() string {
	var trace [32]byte
	number, _, _ := strings.Cut(string(trace[:runtime.Stack(trace[:], false)]), "[")
	return number
}

func (e *effects) activate(pods map[string]*v1.Pod) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.recordsActivations {
		return
	}
	on := goroutine()
	for _, pod := range pods {
		e.activated = append(e.activated, activation{pod, on})
	}
}

// RecordActivations turns [State.TakeActivated] on. That adds to what an activation costs.
func (w *State) RecordActivations() {
	w.effects.mu.Lock()
	defer w.effects.mu.Unlock()
	w.effects.recordsActivations = true
}

// TakeActivated returns the pods that have been activated since it was last called: in the calls
// that the caller's goroutine made to the plugins, and aside from those, as by an event handler or a timer.
func (w *State) TakeActivated() (inCalls, aside []*v1.Pod) {
	w.effects.mu.Lock()
	activated := w.effects.activated
	w.effects.activated = nil
	w.effects.mu.Unlock()
	if len(activated) == 0 {
		return nil, nil
	}
	own := goroutine()
	for _, a := range activated {
		if a.goroutine == own {
			inCalls = append(inCalls, a.pod)
		} else {
			aside = append(aside, a.pod)
		}
	}
	return inCalls, aside
}

func (w *State) noteWrite(write apistore.Write) {
	w.unsettled.Store(true)
	pod, isPod := write.Old.(*v1.Pod)
	if !isPod {
		return
	}
	changed, _ := write.New.(*v1.Pod)
	e := &w.effects
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.written == nil {
		e.written = map[cache.ObjectName]bool{}
	}
	deleted := changed == nil || changed.DeletionTimestamp != nil && pod.DeletionTimestamp == nil
	e.written[cache.MetaObjectToName(pod)] = e.written[cache.MetaObjectToName(pod)] || deleted
}

// UndoEvictions returns the pods that plugins have deleted since it was last called, in no order. It lists them
// again, and undoes the plugins' other changes to pods too. The snapshot has never had any of those changes.
func (w *State) UndoEvictions() (evicted []*v1.Pod) {
	w.effects.mu.Lock()
	written := w.effects.written
	w.effects.written = nil
	w.effects.mu.Unlock()

	w.mu.Lock()
	defer w.mu.Unlock()
	for name, deleted := range written {
		pod := w.pods[name]
		if pod == nil {
			continue
		}
		publish(w, pod)
		if deleted {
			evicted = append(evicted, pod)
		}
	}
	return evicted
}
