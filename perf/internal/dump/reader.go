package dump

import (
	"errors"
	"fmt"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

var errNoObject = errors.New("this is not a Kubernetes object; give the output of " + howToDump)

// reader takes the decoded pieces in their order, and adds their objects to a collection.
type reader struct {
	decoder    decoder
	collection *collection
	// skipped are the files in folders that gave no object.
	skipped []string

	// The rest is about the current file.
	hasObjects bool
	// waiting has, by their depth, the items whose list has not yet said what kind they are.
	waiting map[int][]*untyped
}

func (r *reader) take(d decoded) error {
	for _, e := range d.entries {
		if err := r.takeEntry(d.file, e); err != nil {
			return fmt.Errorf("%s: %w", d.file, err)
		}
	}
	// A damaged dump must not pass for a stray file.
	stray := d.file.inFolder && !d.file.startsLikeDump && !r.hasObjects
	if d.unreadable != nil && !stray {
		return d.unreadable
	}
	if d.last {
		if d.file.inFolder && !r.hasObjects {
			r.skipped = append(r.skipped, d.file.path)
		}
		r.hasObjects = false
		r.waiting = nil
	}
	return nil
}

func (r *reader) takeEntry(f *file, e entry) error {
	switch {
	case e.fault != nil:
		return e.fault
	case e.object != nil:
		r.hasObjects = true
		return r.collection.add(e.object)
	case e.listEnd != nil:
		r.hasObjects = r.hasObjects || e.listEnd.Kind != ""
		items := r.waiting[e.depth+1]
		delete(r.waiting, e.depth+1)
		return r.takeUntyped(f, items, e.listEnd.ofItems())
	case e.untyped != nil && e.depth == 0:
		return r.takeUntyped(f, []*untyped{e.untyped}, typeMeta{})
	case e.untyped != nil:
		if r.waiting == nil {
			r.waiting = map[int][]*untyped{}
		}
		r.waiting[e.depth] = append(r.waiting[e.depth], e.untyped)
		if len(r.waiting[e.depth]) > imported.MaxPods {
			return errTooMany
		}
	case !f.inFolder:
		return errNoObject
	}
	return nil
}

// takeUntyped takes objects whose type is their list's.
func (r *reader) takeUntyped(f *file, items []*untyped, t typeMeta) error {
	for i, item := range items {
		switch {
		case t.Kind != "":
			o, err := r.decoder.object(item.text, t, item.name)
			if err == nil {
				err = r.collection.add(o)
			}
			if err != nil {
				return err
			}
		case f.inFolder:
			r.collection.leftOut["objects without a kind"]++
		default:
			return fmt.Errorf("the object %s has no kind; give the output of %s", item.name, howToDump)
		}
		items[i] = nil // Its text can go.
	}
	return nil
}

func (r *reader) notes() []string {
	if len(r.skipped) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("files that hold no Kubernetes object in YAML or JSON: %d (%s)", len(r.skipped), human.Names(r.skipped))}
}
