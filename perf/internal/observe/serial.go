package observe

import (
	"runtime"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler"

	"github.com/schedbench/schedbench/internal/hook"
)

// SerialClock adds up the scheduling loop's time that more cores cannot share.
//
// The loop alternates between work of its own and parallel stretches, in which it
// waits for the parallelizer's workers. Its own work is serial. Of a stretch,
// only the time for which a guest's lock is held is, since that admits one worker.
// So is a queue sort's time while the loop waits for its next pod.
type SerialClock struct {
	// lockHeld returns the total time for which the guests' locks have been held.
	lockHeld func() time.Duration

	// taken is when the loop took its latest pod. Only the loop uses it.
	taken time.Time

	mu sync.Mutex
	// loop identifies the scheduling loop's goroutine; see [goroutineRoot].
	loop  uintptr
	total time.Duration
	// waiting is set while the loop has no pod.
	waiting bool
	// depth counts the stretches under way. A worker may start one inside another.
	depth int
	// began and heldBefore were read when the outermost one began.
	began      time.Time
	heldBefore time.Duration
}

// NewSerialClock hooks into a scheduler that has not started.
func NewSerialClock(sched *scheduler.Scheduler, lockHeld func() time.Duration) *SerialClock {
	c := &SerialClock{lockHeld: lockHeld}
	hook.Loop{Waiting: c.loopWaits, Took: c.loopTook}.Listen(sched)
	hook.Stretches{Begin: c.beginStretch, End: c.endStretch}.Listen()
	return c
}

// Compared notes that the queue sort has ended a comparison, which it began at start.
func (c *SerialClock) Compared(start time.Time) {
	took := time.Since(start)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting {
		c.total += took
	}
}

// Take returns the serial time since it was last called. The loop must be waiting for a pod.
func (c *SerialClock) Take() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := c.total
	c.total = 0
	return total
}

func (c *SerialClock) loopTook(*v1.Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = false
	c.taken = time.Now()
}

// loopWaits adds all the time since the loop took its pod.
func (c *SerialClock) loopWaits() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = true
	if c.taken.IsZero() {
		c.loop = goroutineRoot()
	} else {
		c.total += time.Since(c.taken)
	}
}

// loopWaitsFor reports whether the calling goroutine's stretch holds up the loop.
func (c *SerialClock) loopWaitsFor(inCycle bool) bool { return inCycle || goroutineRoot() == c.loop }

func (c *SerialClock) beginStretch(inCycle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.loopWaitsFor(inCycle) {
		return
	}
	c.depth++
	if c.depth == 1 {
		c.heldBefore = c.lockHeld()
		c.began = time.Now()
	}
}

// endStretch takes the shared part of a stretch off again.
func (c *SerialClock) endStretch(inCycle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.loopWaitsFor(inCycle) {
		return
	}
	c.depth--
	if c.depth == 0 {
		shared := time.Since(c.began) - (c.lockHeld() - c.heldBefore)
		// On several cores, two guests can hold their locks at once.
		c.total -= max(shared, 0)
	}
}

// goroutineRoot returns the place in its first function at which the calling goroutine is.
func goroutineRoot() uintptr {
	var stack [64]uintptr
	// The last frame is the runtime's own.
	return stack[runtime.Callers(0, stack[:])-2]
}
