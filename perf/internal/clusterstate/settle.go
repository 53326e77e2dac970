package clusterstate

import (
	"context"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A process that is not idle after mostPatience has a goroutine that is always busy.
	// It is then given less and less time, down to leastPatience.
	mostPatience, leastPatience = 500 * time.Millisecond, time.Millisecond
	// watchTimeout is how long a plugin may leave the events of a watch unread.
	watchTimeout = 20 * time.Second
	// napTime is the pause between two looks at the other goroutines.
	napTime = 20 * time.Microsecond
)

// Settle returns once the plugins' informers and their event handlers have
// taken in every change. It costs next to nothing if they watch nothing that has changed.
func (w *State) Settle() error {
	if !w.unsettled.Load() && w.store.Settled() {
		return nil
	}
	return w.Drain()
}

// Drain is [State.Settle] that also waits for whatever else the plugins have left to other goroutines, such as evictions.
//
// A plugin may have informers of its own, and nothing tells when those have caught up. But an event passes
// from goroutine to goroutine with no timer between, so it has arrived when no goroutine has anything to do.
func (w *State) Drain() error {
	w.unsettled.Store(false)
	for {
		patience := time.Duration(w.patience.Load())
		if !awaitIdle(patience) {
			w.patience.Store(int64(max(patience/2, leastPatience)))
		}
		if w.store.Settled() {
			return nil
		}
		ctx, cancel := context.WithTimeout(w.ctx, watchTimeout)
		err := w.store.Settle(ctx)
		cancel()
		if err != nil {
			return err
		}
	}
}

// idleWatch lets one goroutine at a time wait for the others. Two would wait for each other.
var idleWatch sync.Mutex

// awaitIdle waits until the caller's goroutine is the only one that can run. It reports false if the time ran out.
func awaitIdle(limit time.Duration) bool {
	idleWatch.Lock()
	defer idleWatch.Unlock()
	samples := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/goroutines/running:goroutines"}}
	for start := time.Now(); time.Since(start) < limit; {
		metrics.Read(samples)
		runnable := samples[0].Value.Uint64()
		running := samples[1].Value.Uint64()
		switch {
		case runnable > 0:
			runtime.Gosched()
		case running > 1:
			nap()
		default:
			return true
		}
	}
	return false
}

// nap pauses the thread behind the Go scheduler's back. After a time.Sleep
// the scheduler wakes another thread to look for work, which counts as running.
func nap() {
	timeout := unix.NsecToTimeval(napTime.Nanoseconds())
	_, _ = unix.Select(0, nil, nil, nil, &timeout) // A signal only makes it shorter.
}
