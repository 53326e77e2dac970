package clusterstate

import (
	"cmp"
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// serve puts the nodes and pods in the store, and keeps them there from now on. It is called when a
// plugin first gets the means to read them. Most plugins need only the snapshot, and for
// those a change to the cluster then does no work that could disturb their timing.
func (w *State) serve() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.served {
		return
	}
	w.served = true
	for _, node := range w.nodes {
		publish(w, node)
	}
	for _, pod := range w.pods {
		publish(w, pod)
	}
}

// Served reports whether a plugin can read nodes and pods other than through the snapshot.
func (w *State) Served() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.served
}

// publish puts a node or pod in the store, if that has them. The caller holds the lock.
func publish[T v1.Node | v1.Pod, P interface {
	*T
	apiobjects.Object
}](w *State, object P) {
	if !w.served {
		return
	}
	// The store sets the resourceVersion, and other states share the object.
	own := *object
	w.fail(errors.Join(w.store.Put(P(&own)), w.changed(object)))
}

// withdraw undoes publish.
func (w *State) withdraw(object apiobjects.Object) {
	if w.served {
		w.fail(errors.Join(w.store.Remove(object), w.changed(object)))
	}
}

// fail keeps an error for [State.Update]. The caller holds the lock.
func (w *State) fail(err error) { w.failure = cmp.Or(w.failure, err) }

// changed notes that the informers of an object's resource, if there are any, have a change to take in.
func (w *State) changed(object apiobjects.Object) error {
	resource, err := w.ResourceOf(object)
	if err == nil && w.store.Watches(resource.GroupResource()) > 0 {
		w.unsettled.Store(true)
	}
	return err
}

// ResourceOf returns the resource under which an object is served.
func (w *State) ResourceOf(object apiobjects.Object) (schema.GroupVersionResource, error) {
	return w.store.ResourceOf(object)
}
