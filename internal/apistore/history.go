package apistore

import (
	"slices"
	"time"
)

const (
	// historyLimit is how many changes are kept for a list that no watch may ever follow.
	historyLimit = 1024
	// informerPatience is how long after an informer's list its watch is expected. It may have been stopped in between.
	informerPatience = 10 * time.Second
)

// change is one write to a table. old is nil for a creation, and next for a deletion.
type change struct {
	version   uint64
	old, next Object
}

// history keeps a table's changes between a list and the watch that follows it. At other times
// it keeps none, since they hold old objects on the heap. A watch from a version that is no longer
// covered is told that it has expired, as by an API server, and its client lists again.
type history struct {
	// changes has all those after the version since.
	changes []change
	since   uint64
	// lists counts the lists that no watch has followed yet, and informers those of them that informers made.
	lists, informers int
	lastInformer     time.Time
}

func (h *history) listed(byInformer bool) {
	h.lists++
	if byInformer {
		h.informers++
		h.lastInformer = time.Now()
	}
}

// awaitsInformer reports whether an informer has listed and is about to watch.
func (h *history) awaitsInformer() bool {
	return h.informers > 0 && time.Since(h.lastInformer) < informerPatience
}

func (h *history) record(c change) {
	if h.lists > 0 && (len(h.changes) < historyLimit || h.awaitsInformer()) {
		h.changes = append(h.changes, c)
		return
	}
	*h = history{since: c.version}
}

// resume returns the changes after a version for a watch that starts there, and whether they are all known.
func (h *history) resume(version uint64) ([]change, bool) {
	if version < h.since {
		return nil, false
	}
	missed := slices.DeleteFunc(slices.Clone(h.changes), func(c change) bool { return c.version <= version })
	h.lists = max(h.lists-1, 0)
	h.informers = max(h.informers-1, 0)
	if h.lists == 0 && len(h.changes) > 0 {
		*h = history{since: h.changes[len(h.changes)-1].version}
	}
	return missed, true
}
