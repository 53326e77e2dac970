package watch

import (
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
)

// Feed lists the objects that have changed in an informer's store.
//
// It learns of them through an index function, which the store calls as part of each write. An event
// handler would learn later, perhaps after the scheduler's own. A gang's last pod could then be tried
// before the guest had heard of it, and be rejected with no event left to bring it back.
type Feed struct {
	store cache.Store

	mu sync.Mutex
	// changed are the names in order of their first change, and isChanged the same as a set.
	changed   []cache.ObjectName
	isChanged sets.Set[cache.ObjectName]
	// notify is nil once the feed is closed. An index cannot be removed.
	notify func()
}

// Change is the present state of an object that has changed. Object is nil if it is gone.
type Change struct {
	Name   cache.ObjectName
	Object runtime.Object
}

// NewFeed returns a feed in which all objects so far count as changed.
// notify is called for each change, under the store's lock.
func NewFeed(informer cache.SharedIndexInformer, notify func()) (*Feed, error) {
	f := &Feed{store: informer.GetStore(), isChanged: sets.New[cache.ObjectName](), notify: notify}
	return f, informer.AddIndexers(cache.Indexers{fmt.Sprintf("wasm-feed-%p", f): f.index})
}

// index puts the object in no index.
func (f *Feed) index(object any) ([]string, error) {
	if name, err := cache.ObjectToName(object); err == nil {
		f.mark(name)
	}
	return nil, nil
}

func (f *Feed) mark(name cache.ObjectName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.notify == nil || f.isChanged.Has(name) {
		return
	}
	f.isChanged.Insert(name)
	f.changed = append(f.changed, name)
	f.notify()
}

// Rewind has all objects count as changed, for a reader that has lost them.
func (f *Feed) Rewind() {
	for _, key := range slices.Sorted(slices.Values(f.store.ListKeys())) {
		if name, err := cache.ParseObjectName(key); err == nil {
			f.mark(name)
		}
	}
}

// Take returns the changes since it was last called.
func (f *Feed) Take() []Change {
	f.mu.Lock()
	names := f.changed
	f.changed = nil
	for _, name := range names {
		f.isChanged.Delete(name)
	}
	f.mu.Unlock()

	changes := make([]Change, len(names))
	for i, name := range names {
		// A write that is still under way holds the store's lock, so this waits for it.
		stored, _, _ := f.store.GetByKey(name.String())
		changes[i].Name = name
		changes[i].Object, _ = stored.(runtime.Object)
	}
	return changes
}

// Close ends the feed.
func (f *Feed) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.notify = nil
	f.changed = nil
	clear(f.isChanged)
}
