package upstream

import (
	"cmp"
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
	// maxIdleCycles is for how many cycles an instance is kept unused. After that, the
	// many that a large gang needed are freed.
	maxIdleCycles = 4096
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
	scheduling *claim
	// clock counts the calls, and cycles the scheduling cycles.
	clock, cycles uint64
	// failed counts the instances that have failed and have not been replaced.
	failed int
	closed bool
	// changed, if somebody waits, is closed when an instance may have become free.
	changed chan struct{}
}

// claim is a cycle's hold on an instance, under pool.mu. It has no pointer to the
// cycle, so that it can be released once the cycle has been collected.
type claim struct {
	instance *instance
	// pinned is set from Reserve to the end of the binding, whose calls cannot be made again.
	pinned bool
	// over is set once the binding has ended.
	over bool
}

// acquire makes an instance busy for c, and reports whether it still holds c's state.
func (p *pool) acquire(ctx context.Context, c *claim) (in *instance, kept bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var deadline <-chan time.Time
	for !p.closed {
		in = c.instance
		if in != nil {
			in.busy = true
			return in, true, nil
		}
		if in, err = p.find(c); err != nil {
			return nil, false, err
		}
		if in != nil {
			if in.holder != nil {
				in.holder.instance = nil
			}
			in.holder = c
			in.busy = true
			c.instance = in
			return in, false, nil
		}
		if deadline == nil {
			deadline = time.After(maxWait)
		}
		if !p.wait(ctx.Done(), deadline) {
			return nil, false, p.errFull()
		}
	}
	return nil, false, sandbox.ErrClosed
}

// isFull reports whether one more instance would be too many, or too large.
func (p *pool) isFull() bool {
	count := len(p.instances) + p.starting
	return count >= p.limit || count > 0 && !p.guest.module.HasRoomFor(count+1)
}

func (p *pool) errFull() error {
	module := p.guest.module
	held := fmt.Sprintf("maxInstances, %d,", p.limit)
	if len(p.instances)+p.starting < p.limit {
		held = fmt.Sprintf("all that fit in maxTotalMemoryMiB, %d,", module.MaxTotalMemoryMiB())
	}
	return fmt.Errorf("guest %q has no free instance: %s are held by pods that wait or are being bound", module.Name(), held)
}

// find returns an instance that c can take, or nil if it must wait.
func (p *pool) find(c *claim) (*instance, error) {
	var reusable, scheduling *instance
	spare := 0
	for _, in := range p.instances {
		switch {
		case in.busy || in.holder != nil && in.holder.pinned:
		case in.holder == nil || in.holder.over:
			return in, nil
		case in.holder == p.scheduling:
			scheduling = in
		case c == p.scheduling:
			// A new cycle outranks earlier ones and their clones. It takes the first of
			// their instances, not the oldest, so that those it does not need go idle.
			reusable = cmp.Or(reusable, in)
		default:
			spare++
			if reusable == nil || in.lastUsed < reusable.lastUsed {
				reusable = in
			}
		}
	}
	full := p.isFull()
	switch {
	case reusable != nil && (c == p.scheduling || spare >= cloneInstances || full):
		return reusable, nil
	case full:
		return scheduling, nil
	}
	return p.start()
}

func (p *pool) start() (*instance, error) {
	if p.failed > 0 {
		p.failed--
		p.guest.totals.Restarts.Add(1)
	}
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
	in.busy = false
	in.lastUsed = p.clock
	in.lastCycle = p.cycles
	if in.Dead() {
		p.failed++
		p.remove(in)
	}
	p.notify()
}

func (p *pool) remove(in *instance) {
	if in.holder != nil {
		in.holder.instance = nil
	}
	p.instances = slices.DeleteFunc(p.instances, func(other *instance) bool { return other == in })
}

// schedule makes c the cycle that is choosing a node, and frees an instance that has long been idle.
func (p *pool) schedule(c *claim) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scheduling = c
	p.cycles++
	// find prefers the front of the list, so the idle instances gather at its end.
	if last := len(p.instances) - 1; last > 0 {
		if in := p.instances[last]; !in.busy && (in.holder == nil || !in.holder.pinned) && p.cycles-in.lastCycle > maxIdleCycles {
			in.Discard()
			p.remove(in)
		}
	}
}

// pin keeps c's instance from other cycles, or frees it for the first that needs one.
func (p *pool) pin(c *claim, pinned bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.pinned = pinned
	c.over = !pinned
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
