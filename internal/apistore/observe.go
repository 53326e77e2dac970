package apistore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Route is one of the ways in which clients reach a store.
type Route int

// The routes are named after the methods of [Store] that give them.
const (
	ViaClient Route = iota
	ViaDynamic
	ViaConfig
)

// Verb says what a client did to an object.
type Verb string

const (
	Create Verb = "create"
	// Update is also a patch or an apply, and the start of a deletion that waits for finalizers.
	Update Verb = "update"
	// Bind gives a pod its node.
	Bind Verb = "bind"
	// Delete is also a pod's eviction, and the removal of a deleted object's last finalizer.
	Delete Verb = "delete"
)

// Write is a change that a client has made. Its objects are shared, and must not be changed.
type Write struct {
	Verb     Verb
	Route    Route
	Resource schema.GroupVersionResource
	// Old is nil for Create, and New for Delete.
	Old, New Object
}

// OnWrite has observe called for each change that a client makes, in order. Put and Remove are not reported.
// The store is locked meanwhile, so observe must not use it or its clients. It is called before any watch is told,
// so New does not have its resourceVersion yet.
func (s *Store) OnWrite(observe func(Write)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observers = append(s.observers, observe)
}

type read struct {
	route    Route
	resource schema.GroupVersionResource
}

func (s *Store) noteRead(r request) {
	s.reads[read{r.route, r.resource}] = struct{}{}
}

// Reads returns, in order, the resources that clients have tried to get, list or watch by the given routes,
// or by any if none is given.
func (s *Store) Reads(routes ...Route) []schema.GroupVersionResource {
	s.mu.Lock()
	defer s.mu.Unlock()
	var resources []schema.GroupVersionResource
	for r := range s.reads {
		if len(routes) == 0 || slices.Contains(routes, r.route) {
			resources = append(resources, r.resource)
		}
	}
	return sortResources(resources)
}

// Missing returns, in order, the resources that clients have asked for through [Store.Config] and that the store
// still does not know. It may explain why a plugin fails or waits. A client that gave up when discovery
// did not have the API group is listed with an empty Resource.
func (s *Store) Missing() []schema.GroupVersionResource {
	s.mu.Lock()
	defer s.mu.Unlock()
	var resources []schema.GroupVersionResource
	for resource := range s.missing {
		_, known := s.kindAt(resource)
		if resource.Resource == "" {
			known = len(s.resourcesOf(resource.GroupVersion())) > 0
		}
		if !known {
			resources = append(resources, resource)
		}
	}
	return sortResources(resources)
}

func sortResources(resources []schema.GroupVersionResource) []schema.GroupVersionResource {
	slices.SortFunc(resources, func(a, b schema.GroupVersionResource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(resources)
}

// Watches returns the number of open watches of a resource.
func (s *Store) Watches(resource schema.GroupResource) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tables[resource]
	if t == nil {
		return 0
	}
	return len(t.watchers)
}

// Settled reports whether [Store.Settle] would return at once.
func (s *Store) Settled() bool {
	_, found := s.lagging()
	return !found
}

// settleInterval is how often Settle looks. Being told instead would add to the cost of every event.
const settleInterval = 100 * time.Microsecond

// Settle returns once the client of every open watch has taken all its events, and every informer
// that has listed has begun to watch. It waits until ctx ends for a client that has stopped reading.
//
// An informer takes an event on one goroutine, puts it in its cache on a second and calls each handler
// on a third. Settle sees only the first, so a lister or a handler may still be a moment behind.
// Nor does it know of an informer that has made no request yet.
func (s *Store) Settle(ctx context.Context) error {
	var resource schema.GroupResource
	err := wait.PollUntilContextCancel(ctx, settleInterval, true, func(context.Context) (bool, error) {
		var found bool
		resource, found = s.lagging()
		return !found, nil
	})
	if err != nil {
		return fmt.Errorf("a watch of %s has not taken its events: %w", resource, err)
	}
	return nil
}

// lagging returns a resource with a client that has events to take.
func (s *Store) lagging() (resource schema.GroupResource, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return schema.GroupResource{}, false
	}
	for resource, t := range s.tables {
		if t.history.awaitsInformer() || slices.ContainsFunc(t.watchers, func(w *watcher) bool { return !w.caughtUp() }) {
			return resource, true
		}
	}
	return schema.GroupResource{}, false
}
