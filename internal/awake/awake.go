// Package awake is a clock that stands still while the process is suspended: by
// Ctrl-Z, by a signal, with its container or with the machine. Time limits are
// kept by it, so that a pause does not use them up.
//
// A goroutine reads the system's clock ten times a second. A long gap between
// two readings means that the process was not running.
package awake

import (
	"context"
	"sync"
	"time"
)

const (
	beat = 100 * time.Millisecond
	// leastPause is the shortest gap that is taken for a pause. A busy machine causes shorter ones.
	leastPause = 500 * time.Millisecond
)

// clock adds up the gaps between its readings.
type clock struct {
	mu     sync.Mutex
	last   time.Time
	paused time.Duration
}

// read notes a reading of the system's clock, and returns the length of all pauses up to it.
func (c *clock) read(now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	gap := now.Sub(c.last)
	if gap >= leastPause {
		c.paused += gap
	}
	if gap > 0 {
		c.last = now
	}
	return c.paused
}

var process = sync.OnceValue(func() *clock {
	c := &clock{last: time.Now()}
	go func() {
		for range time.Tick(beat) {
			c.read(time.Now())
		}
	}()
	return c
})

// Paused returns how long the process has been suspended since it first used this package.
func Paused() time.Duration { return process().read(time.Now()) }

// Now is [time.Now] less the pauses. Compare it only with other times from this package.
func Now() time.Time {
	now := time.Now()
	return now.Add(-process().read(now))
}

// Since is [time.Since] for a time from [Now].
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is [time.Until] for a time that is based on [Now].
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// WithTimeoutCause is [context.WithTimeoutCause] on this clock.
func WithTimeoutCause(parent context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	deadline := Now().Add(timeout)
	go func() {
		for left := timeout; left > 0; left = Until(deadline) {
			select {
			case <-ctx.Done():
				return
			case <-time.After(left):
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
