package upstream

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

const (
	// cloneInstances is how many clones keep an instance before they take each
	// other's: one for each of the scheduler's workers.
	cloneInstances = 16
	// maxWait is how long a call waits for an instance when all are pinned.
	maxWait = 10 * time.Second
)

// pool lends instances to cycles. The framework does not say when a cycle is
// over, so an instance stays with its cycle until another needs it, unless it is pinned.
type pool struct {
	guest *Guest
	limit int

	mu        sync.Mutex
	instances []*instance
	// starting counts the instances that are not yet in the list.
	starting int
	// scheduling is the cycle that is choosing a node.
	scheduling *tenancy
	clock      uint64
	closed     bool
	// changed, if somebody waits, is closed when an instance may have become free.
	changed chan struct{}
}

// tenancy is a cycle's claim on an instance, under pool.mu. It does not refer to
// the cycle, so that it can be ended once that has been collected.
type tenancy struct {
	instance *instance
	// pinned is set from Reserve to the end of the binding, whose calls cannot be made again.
	pinned bool
	// over is set once the binding has ended.
	over bool
}

// acquire makes an instance busy for t, and reports whether it still holds t's state.
func (p *pool) acquire(ctx context.Context, t *tenancy) (in *instance, kept bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var deadline <-chan time.Time
	for !p.closed {
		if in = t.instance; in != nil {
			in.busy = true
			return in, true, nil
		}
		if in, err = p.find(t); err != nil {
			return nil, false, err
		}
		if in != nil {
			if in.holder != nil {
				in.holder.instance = nil
			}
			in.holder, in.busy, t.instance = t, true, in
			return in, false, nil
		}
		if deadline == nil {
			deadline = time.After(maxWait)
		}
		if !p.wait(ctx.Done(), deadline) {
			return nil, false, fmt.Errorf("guest %q has no free instance: maxInstances, %d, are held by pods that wait or are being bound", p.guest.module.Name(), p.limit)
		}
	}
	return nil, false, sandbox.ErrClosed
}

// find returns an instance that t can take, or nil if it must wait.
func (p *pool) find(t *tenancy) (*instance, error) {
	var oldest, scheduling *instance
	spare := 0
	for _, in := range p.instances {
		switch {
		case in.busy || in.holder != nil && in.holder.pinned:
		case in.holder == nil || in.holder.over:
			return in, nil
		case in.holder == p.scheduling:
			scheduling = in
		default:
			if spare++; oldest == nil || in.lastUsed < oldest.lastUsed {
				oldest = in
			}
		}
	}
	full := len(p.instances)+p.starting >= p.limit
	switch {
	case oldest != nil && (t == p.scheduling || spare >= cloneInstances || full):
		return oldest, nil
	case full:
		return scheduling, nil
	}
	return p.start()
}

func (p *pool) start() (*instance, error) {
	p.starting++
	p.mu.Unlock()
	in, err := p.guest.startInstance()
	p.mu.Lock()
	p.starting--
	p.notify()
	if err == nil {
		p.instances = append(p.instances, in)
	}
	return in, err
}

// wait gives up the lock until something changes, and reports whether that came first.
func (p *pool) wait(cancelled <-chan struct{}, deadline <-chan time.Time) bool {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
		return true
	case <-cancelled:
	case <-deadline:
	}
	return false
}

func (p *pool) notify() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// release ends the call that acquire was for.
func (p *pool) release(in *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clock++
	in.busy, in.lastUsed = false, p.clock
	if in.Dead() {
		in.holder.instance = nil
		p.instances = slices.DeleteFunc(p.instances, func(other *instance) bool { return other == in })
	}
	p.notify()
}

// schedule makes t the cycle that is choosing a node.
func (p *pool) schedule(t *tenancy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scheduling = t
}

// pin keeps t's instance from other cycles, or frees it for the first that needs one.
func (p *pool) pin(t *tenancy, pinned bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.pinned, t.over = pinned, !pinned
	p.notify()
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.notify()
	for p.starting > 0 || slices.ContainsFunc(p.instances, func(in *instance) bool { return in.busy }) {
		p.wait(nil, nil)
	}
	for _, in := range p.instances {
		in.Discard()
	}
	p.instances = nil
}
