package watch

import (
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// Feed lists the objects that have changed in an informer's store.
//
// It learns of them through an index function, which the store calls as part of each write. An event
// handler would learn later, perhaps after the scheduler's own. A gang's last pod could then be tried
// before the guest had heard of it, and be rejected with no event left to bring it back.
//
// An informer that has lost its watch lists all objects again, and calls no index
// function for those that are gone by then. Of these the feed learns through a handler.
type Feed struct {
	informer cache.SharedIndexInformer
	handler  cache.ResourceEventHandlerRegistration

	mu sync.Mutex
	// changed are the names in order of their first change, and latest has the last version seen of each.
	changed []cache.ObjectName
	latest  map[cache.ObjectName]runtime.Object
	// notify is nil once the feed is closed. An index cannot be removed.
	notify func()
}

// Change is the present state of an object that has changed.
type Change struct {
	Name cache.ObjectName
	// Object is nil if it is gone. Last is then the version that it had until that moment.
	Object, Last runtime.Object
}

// NewFeed returns a feed in which all objects so far count as changed.
// notify is called for each change, under the store's lock.
func NewFeed(informer cache.SharedIndexInformer, notify func()) (*Feed, error) {
	f := &Feed{informer: informer, latest: map[cache.ObjectName]runtime.Object{}, notify: notify}
	err := informer.AddIndexers(cache.Indexers{fmt.Sprintf("wasm-feed-%p", f): f.index})
	if err == nil {
		f.handler, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: f.deleted})
	}
	return f, err
}

// index puts the object in no index.
func (f *Feed) index(object any) ([]string, error) {
	f.mark(object)
	return nil, nil
}

func (f *Feed) deleted(object any) {
	if tombstone, missed := object.(cache.DeletedFinalStateUnknown); missed {
		f.mark(tombstone.Obj)
	}
}

func (f *Feed) mark(stored any) {
	object, _ := stored.(runtime.Object)
	name, err := cache.ObjectToName(object)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil || f.notify == nil {
		return
	}
	if f.latest[name] == nil {
		f.changed = append(f.changed, name)
		f.notify()
	}
	f.latest[name] = object
}

// Rewind has all objects count as changed, for a reader that has lost them.
func (f *Feed) Rewind() {
	store := f.informer.GetStore()
	for _, key := range slices.Sorted(slices.Values(store.ListKeys())) {
		if stored, exists, _ := store.GetByKey(key); exists {
			f.mark(stored)
		}
	}
}

// Take returns the changes since it was last called.
func (f *Feed) Take() []Change {
	f.mu.Lock()
	changes := make([]Change, len(f.changed))
	for i, name := range f.changed {
		changes[i] = Change{Name: name, Last: f.latest[name]}
		delete(f.latest, name)
	}
	f.changed = nil
	f.mu.Unlock()

	for i := range changes {
		// A write that is still under way holds the store's lock, so this waits for it.
		stored, _, _ := f.informer.GetStore().GetByKey(changes[i].Name.String())
		changes[i].Object, _ = stored.(runtime.Object)
	}
	return changes
}

// Close ends the feed.
func (f *Feed) Close() {
	_ = f.informer.RemoveEventHandler(f.handler) // It fails only for a handler of another informer.
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notify = nil
	f.changed = nil
	clear(f.latest)
}
