// Package apistore keeps a cluster's objects in memory, and serves them to a scheduler
// and its plugins where there is no API server.
//
// The harness sets the cluster up with [Store.Put] and [Store.Remove]. Clients reach the same
// objects through [Store.Client], [Store.Dynamic] or [Store.Config]. [Store.OnWrite] and
// [Store.Reads] tell what they did, and [Store.Settle] waits for their watches.
//
// It replaces the store of client-go's fake, which panics when a watch falls behind, and would
// put a second copy of every object on the heap that is being measured. Here an object never
// changes once it is stored, and is shared with the informers of Client and Dynamic.
//
// There is no validation, admission or garbage collection, and a namespace need not exist.
package apistore

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
)

// Object is an API object. Those of Kubernetes' own kinds have their types from k8s.io/api.
// Custom resources and CustomResourceDefinitions are *unstructured.Unstructured.
type Object interface {
	runtime.Object
	metav1.Object
}

// Store holds the objects of one cluster. It is safe for concurrent use.
type Store struct {
	builtIn *catalog
	client  kubernetes.Interface

	mu    sync.Mutex
	ended bool
	// version is the resourceVersion of the latest change to any object.
	version   uint64
	custom    *catalog
	tables    map[schema.GroupResource]*table
	reads     map[read]struct{}
	missing   map[schema.GroupVersionResource]struct{}
	observers []func(Write)
}

// table holds the objects of one resource, each in the API version in which it was written.
type table struct {
	objects map[types.NamespacedName]Object
	// managers has the managedFields of objects that clients have applied. They are kept
	// apart because the scheduler's informer clears them in place, in an object that is shared.
	managers map[types.NamespacedName][]metav1.ManagedFieldsEntry
	watchers []*watcher
	history  history
}

// New returns an empty store. When ctx ends so do all watches, and no goroutine is left.
func New(ctx context.Context) (*Store, error) {
	builtIn, err := builtInKinds()
	if err != nil {
		return nil, err
	}
	s := &Store{
		builtIn: builtIn,
		// To a watch, the version 0 means "any".
		version: 1,
		custom:  newCatalog(),
		tables:  map[schema.GroupResource]*table{},
		reads:   map[read]struct{}{},
		missing: map[schema.GroupVersionResource]struct{}{},
	}
	s.custom.add(definitionKind)
	s.client = s.newClientset()
	context.AfterFunc(ctx, s.end)
	return s, nil
}

func (s *Store) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	for _, t := range s.tables {
		for _, w := range t.watchers {
			w.close()
		}
		t.watchers = nil
	}
}

// Put creates or replaces an object, status included. It sets the object's resourceVersion, and
// its UID if it has none. The object then belongs to the store: the caller must not change it,
// and must copy it to put it again, here or in another store.
//
// The plural and scope of a custom kind are those of its CustomResourceDefinition if that was put.
// Otherwise the plural is guessed, and the kind is namespaced if its first object has a namespace.
func (s *Store) Put(o Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.kindOf(o)
	if err != nil {
		return err
	}
	if o.GetName() == "" {
		return fmt.Errorf("a %s has no name", k.Kind)
	}
	o, err = k.adopt(o)
	if err != nil {
		return err
	}
	if err := s.learn(k, o); err != nil {
		return err
	}
	if !k.namespaced {
		o.SetNamespace("")
	}
	o.SetManagedFields(nil)
	t := s.table(k)
	old := t.objects[nameOf(o)]
	switch {
	case o.GetUID() != "":
	case old != nil:
		o.SetUID(old.GetUID())
	default:
		o.SetUID(uuid.NewUUID())
	}
	delete(t.managers, nameOf(o))
	s.commit(t, old, o)
	return nil
}

// Remove deletes the object with the kind, namespace and name of like, if there is one.
// It does not wait for finalizers.
func (s *Store) Remove(like Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.kindOf(like)
	if err != nil {
		return err
	}
	t := s.table(k)
	old := t.objects[k.key(like.GetNamespace(), like.GetName())]
	if old != nil {
		s.commit(t, old, nil)
	}
	return nil
}

// Get returns the stored object with the kind, namespace and name of like. The caller must not change it.
func (s *Store) Get(like Object) (Object, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.kindOf(like)
	if err != nil {
		return nil, false
	}
	stored, err := s.find(k, like.GetNamespace(), like.GetName())
	return stored, err == nil
}

// List returns the stored objects with the kind of like, in order of namespace and name.
// The caller must not change them.
func (s *Store) List(like Object) ([]Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.kindOf(like)
	if err != nil {
		return nil, err
	}
	return s.selected(k, everything)
}

// ResourceOf returns the resource under which the object is served, or would be if it were put.
func (s *Store) ResourceOf(o Object) (schema.GroupVersionResource, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, err := s.kindOf(o)
	if err != nil {
		return schema.GroupVersionResource{}, err
	}
	return k.resource, nil
}

func nameOf(o Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func formatVersion(version uint64) string {
	return strconv.FormatUint(version, 10)
}

func (s *Store) table(k *kind) *table {
	t := s.tables[k.resource.GroupResource()]
	if t == nil {
		t = &table{
			objects:  map[types.NamespacedName]Object{},
			managers: map[types.NamespacedName][]metav1.ManagedFieldsEntry{},
		}
		s.tables[k.resource.GroupResource()] = t
	}
	return t
}

// commit replaces old by next and tells the watches. old is nil for a creation, and next for a deletion.
func (s *Store) commit(t *table, old, next Object) {
	s.version++
	if next == nil {
		delete(t.objects, nameOf(old))
		delete(t.managers, nameOf(old))
	} else {
		next.SetResourceVersion(formatVersion(s.version))
		t.objects[nameOf(next)] = next
	}
	c := change{version: s.version, old: old, next: next}
	t.history.record(c)
	for _, w := range t.watchers {
		w.tell(c)
	}
}
