package sdkhost

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	"github.com/schedbench/schedbench/plugin/internal/watch"
)

// The guest has its own copy of each watched resource. The host brings that up to date before
// every call, so the guest sees what a compiled plugin's lister would, without asking.

const (
	// idleDelay is how long a change waits for a call to go with, before it gets one of its own.
	idleDelay = 5 * time.Millisecond
	// changesPerCall bounds a message, and with it the guest's inbox.
	changesPerCall = 512
)

// openResources can be watched without being allowed, since every guest sees most of them anyway.
var openResources = []schema.GroupVersionResource{
	v1.SchemeGroupVersion.WithResource("pods"), v1.SchemeGroupVersion.WithResource("nodes"), v1.SchemeGroupVersion.WithResource("namespaces"),
}

type watchRequest struct {
	resource schema.GroupVersionResource
	// pendingOnly leaves out the pods that have a node.
	pendingOnly bool
}

// watches are a guest's feeds, in the order of its requests.
type watches struct {
	feeds []*watch.Feed
	// behind is set if a feed has changes, and timerSet while a timer is on its way to deliver them.
	behind, timerSet atomic.Bool
	stopInformers    context.CancelFunc
}

// watchedName is an object of the feed with that index.
type watchedName struct {
	feed int
	cache.ObjectName
}

// watchedChange is a change that the guest is yet to get.
type watchedChange struct {
	watchedName
	// object is nil if it is gone.
	object runtime.Object
}

// Watched returns the names of the resources that the guest watches.
func (g *Guest) Watched() (names []string) {
	for _, request := range g.wishes.watches {
		names = append(names, watch.Name(request.resource))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Unlisted returns those of the watched resources that the guest may not read.
func (g *Guest) Unlisted() (names []string) {
	for _, request := range g.wishes.watches {
		if !g.mayRead(request.resource) {
			names = append(names, watch.Name(request.resource))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *Guest) mayRead(resource schema.GroupVersionResource) bool {
	return slices.Contains(openResources, resource) || slices.Contains(g.readable, resource)
}

func (g *Guest) startWatches() error {
	if unlisted := g.Unlisted(); len(unlisted) > 0 {
		return fmt.Errorf("it reads resources that the argument watch does not name; to allow that, add %s to it", strings.Join(unlisted, ","))
	}
	ctx, cancel := context.WithCancel(g.module.Context())
	g.watches.stopInformers = cancel
	informers := watch.NewInformers(ctx, g.handle)
	for _, request := range g.wishes.watches {
		informer, err := informers.For(request.resource)
		if err != nil {
			return err
		}
		feed, err := watch.NewFeed(informer, g.fallBehind)
		if err != nil {
			return err
		}
		g.watches.feeds = append(g.watches.feeds, feed)
	}
	return nil
}

func (w *watches) close() {
	for _, feed := range w.feeds {
		feed.Close()
	}
	if w.stopInformers != nil {
		w.stopInformers()
	}
}

// fallBehind notes that a feed has a change. It takes no lock.
func (g *Guest) fallBehind() {
	g.watches.behind.Store(true)
	if g.watches.timerSet.CompareAndSwap(false, true) {
		time.AfterFunc(idleDelay, g.catchUpWhileIdle)
	}
}

// catchUpWhileIdle leaves an instance that has failed for the next call to replace.
// Otherwise an object on which the guest always fails would keep it restarting.
func (g *Guest) catchUpWhileIdle() {
	g.watches.timerSet.Store(false)
	if !g.watches.behind.Load() {
		return
	}
	g.mu.Lock()
	defer g.unlockAndActivate()
	in := g.instance
	switch {
	case in.Dead():
	case in.depth > 0:
		g.fallBehind()
	default:
		_ = in.catchUp() // A fault is logged and counted, and no pod waits for this.
	}
}

// catchUp gives the guest the changes so far. It does not while PostFilter
// waits for the framework, as that call may be holding the objects that would go.
func (in *instance) catchUp() error {
	g := in.guest
	if !g.watches.behind.Load() || in.depth > 0 {
		return nil
	}
	g.watches.behind.Store(false)
	for changes := range slices.Chunk(in.takeChanges(), changesPerCall) {
		if err := in.callChanged(changes); err != nil {
			return err
		}
	}
	return nil
}

// takeChanges leaves out the changes that the guest would not notice.
func (in *instance) takeChanges() (changes []watchedChange) {
	g := in.guest
	for i, feed := range g.watches.feeds {
		for _, change := range feed.Take() {
			name := watchedName{i, change.Name}
			held := in.objects.held[in.watched[name]].object
			now := g.wishes.watches[i].filter(change.Object)
			last := g.wishes.watches[i].filter(change.Last)
			// An event handler sees what an object was when it went, such as a pod's node, and so does the guest.
			if change.Object == nil && held != nil && last != nil && last != held {
				changes = append(changes, watchedChange{name, last})
			}
			if now != held {
				changes = append(changes, watchedChange{name, now})
			}
		}
	}
	return changes
}

// filter returns the object, or nil if the watch leaves it out.
func (w watchRequest) filter(object runtime.Object) runtime.Object {
	if pod, isPod := object.(*v1.Pod); isPod && w.pendingOnly && pod.Spec.NodeName != "" {
		return nil
	}
	return object
}

func (in *instance) callChanged(changes []watchedChange) error {
	return in.invoke(&call{ctx: in.guest.module.Context(), op: abi.Changed}, func(e *abi.Encoder) {
		in.SetGrace(min(time.Duration(len(changes))*sandbox.ItemGrace, sandbox.MaxGrace))
		e.Len(len(changes))
		for _, change := range changes {
			name := change.watchedName
			if before, ok := in.watched[name]; ok {
				in.running().lent = append(in.running().lent, before)
				delete(in.watched, name)
			}
			if change.object != nil {
				in.watched[name] = in.objects.hold(change.object)
			}
			e.Len(name.feed)
			e.Text(name.Namespace, name.Name)
			e.Uint(uint64(kindOf(change.object)))
			e.Uint(uint64(in.watched[name]))
		}
	}, nil)
}
