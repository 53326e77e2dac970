package apistore

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/utils/ptr"
)

// watchBuffer is how far a client may fall behind before its events need a goroutine to deliver them.
const watchBuffer = 1024

// watcher is an open watch. A write never waits for it, and it loses no event however far behind it falls.
type watcher struct {
	store  *Store
	table  *table
	kind   *kind
	route  Route
	chosen selector
	events chan watch.Event
	done   chan struct{}
	// streamed counts the events that the client of a watch over HTTP has finished reading.
	streamed atomic.Int64

	// The store's lock guards the rest.

	sent int64
	// backlog has the events that did not fit in the channel. While it has any, [watcher.drain] is running.
	backlog []watch.Event
	closed  bool
	// release cancels the closing of the watch at the end of its request's context.
	release func() bool
}

// watch opens a watch that lasts until it is stopped, or ctx or the store ends. It ignores
// timeoutSeconds, since an informer whose watch ended might list again in the middle of a measurement.
func (s *Store) watch(ctx context.Context, r request, options metav1.ListOptions) (*watcher, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return nil, apierrors.NewServiceUnavailable("the objects in memory are no longer served")
	}
	s.noteRead(r)
	k, _ := s.kindAt(r.resource)
	chosen, err := newSelector(k, r.namespace, options)
	if err != nil {
		return nil, err
	}
	w := &watcher{
		store:  s,
		table:  s.table(k),
		kind:   k,
		route:  r.route,
		chosen: chosen,
		events: make(chan watch.Event, watchBuffer),
		done:   make(chan struct{}),
	}
	if err := w.catchUp(options); err != nil {
		return nil, err
	}
	w.table.watchers = append(w.table.watchers, w)
	w.release = context.AfterFunc(ctx, w.Stop)
	return w, nil
}

// catchUp sends the events from where the watch asks to start until now.
func (w *watcher) catchUp(options metav1.ListOptions) error {
	anyVersion := options.ResourceVersion == "" || options.ResourceVersion == "0"
	if ptr.Deref(options.SendInitialEvents, anyVersion) {
		for _, o := range w.table.sorted(w.chosen) {
			w.send(watch.Added, o)
		}
		if options.SendInitialEvents != nil && options.AllowWatchBookmarks {
			bookmark := w.kind.empty()
			bookmark.SetResourceVersion(formatVersion(w.store.version))
			bookmark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
			w.send(watch.Bookmark, bookmark)
		}
		return nil
	}
	if anyVersion {
		return nil
	}
	version, err := strconv.ParseUint(options.ResourceVersion, 10, 64)
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", options.ResourceVersion))
	}
	missed, known := w.table.history.resume(version)
	if !known {
		return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", version, w.table.history.since))
	}
	for _, c := range missed {
		w.tell(c)
	}
	return nil
}

// tell sends the event for a change. An object that enters or leaves the selection is added or deleted.
func (w *watcher) tell(c change) {
	was := w.chosen.matches(c.old)
	is := w.chosen.matches(c.next)
	switch {
	case was && is:
		w.send(watch.Modified, c.next)
	case is:
		w.send(watch.Added, c.next)
	case was:
		last := shallowCopy(c.old)
		last.SetResourceVersion(formatVersion(c.version))
		w.send(watch.Deleted, last)
	}
}

func (w *watcher) send(eventType watch.EventType, o Object) {
	o, err := w.kind.inVersion(o)
	if err == nil && w.route == ViaDynamic {
		o, err = w.kind.toUnstructured(o)
	}
	event := watch.Event{Type: eventType, Object: o}
	if err != nil {
		event = watch.Event{Type: watch.Error, Object: responsewriters.ErrorToAPIStatus(apierrors.NewInternalError(err))}
	}
	w.sent++
	if len(w.backlog) == 0 {
		select {
		case w.events <- event:
			return
		default:
			go w.drain()
		}
	}
	w.backlog = append(w.backlog, event)
}

// drain moves the backlog into the channel as the client makes room.
func (w *watcher) drain() {
	mu := &w.store.mu
	mu.Lock()
	defer mu.Unlock()
	for len(w.backlog) > 0 && !w.closed {
		batch := w.backlog
		mu.Unlock()
		for _, event := range batch {
			select {
			case w.events <- event:
			case <-w.done:
			}
			if w.isDone() {
				break
			}
		}
		mu.Lock()
		w.backlog = w.backlog[len(batch):]
	}
	w.backlog = nil
	if w.closed {
		close(w.events)
	}
}

// isDone reports whether the watch is closed, without the store's lock.
func (w *watcher) isDone() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// caughtUp reports whether the client has taken every event.
func (w *watcher) caughtUp() bool {
	if w.route == ViaConfig {
		return w.streamed.Load() == w.sent
	}
	return len(w.events) == 0 && len(w.backlog) == 0
}

// ResultChan implements [watch.Interface].
func (w *watcher) ResultChan() <-chan watch.Event {
	return w.events
}

// Stop implements [watch.Interface].
func (w *watcher) Stop() {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	w.table.watchers = slices.DeleteFunc(w.table.watchers, func(other *watcher) bool { return other == w })
	w.close()
}

func (w *watcher) close() {
	if w.closed {
		return
	}
	w.closed = true
	w.release()
	close(w.done)
	// With a backlog, drain may be sending, and closes the channel itself.
	if len(w.backlog) == 0 {
		close(w.events)
	}
}
