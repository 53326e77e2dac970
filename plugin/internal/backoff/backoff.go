// Package backoff keeps a guest that fails again and again from taking the scheduler's time.
//
// The two hosts, sdkhost and upstream, tell a [Backoff] of each fault, each new
// cycle and each bound pod. Package plugin reads it for the metrics and the health check.
package backoff

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
)

const (
	// failingFrom is the number of faults in a row from which there is a delay.
	failingFrom = 3
	// The delay doubles with each further fault. The longest is half of the scheduler's own
	// longest back-off, so that one pod that always fails leaves time for the others.
	firstDelay = 100 * time.Millisecond
	maxDelay   = 5 * time.Second
	// forgetAfter is the time without a fault that ends a run of them even if no pod comes.
	forgetAfter = time.Minute
)

// Backoff follows one guest's run of faults. The zero value has seen none.
type Backoff struct {
	// faults is the length of the run. While it is 0, nothing takes the lock.
	faults atomic.Int32

	mu sync.Mutex
	// last is the latest fault, and at its time.
	last error
	at   time.Time
	// delay is how long after that the guest is left alone. It is 0 for a short run.
	delay time.Duration
	// inBinding is set if the latest fault came after the choice of a node.
	inBinding bool
	// onTrial is set once a cycle has begun since the latest fault.
	onTrial bool
}

// Failed notes a fault in a call.
func (b *Backoff) Failed(op abi.Op, fault error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.at) >= forgetAfter {
		b.reset()
	}
	b.last = fault
	b.at = time.Now()
	b.inBinding = abi.Binding.Has(op)
	b.onTrial = false
	if b.faults.Add(1) >= failingFrom {
		b.delay = min(max(firstDelay, 2*b.delay), maxDelay)
	}
}

// BeginCycle is [Backoff.Check] for a new scheduling cycle. If the cycle before it got past the stage
// of the latest fault, the run is over. A binding goes on beside later cycles, so that takes [Backoff.Bound].
func (b *Backoff) BeginCycle() error {
	if b.faults.Load() == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.onTrial && !b.inBinding {
		b.reset()
		return nil
	}
	err := b.check()
	b.onTrial = err == nil
	return err
}

// Bound ends the run, as the guest has taken a pod all the way.
func (b *Backoff) Bound() {
	if b.faults.Load() == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reset()
}

func (b *Backoff) reset() {
	b.faults.Store(0)
	b.delay = 0
}

// Check returns an error, which wraps the latest fault, for as long as the guest is to be left alone.
func (b *Backoff) Check() error {
	if b.faults.Load() == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.check()
}

func (b *Backoff) check() error {
	if time.Since(b.at) >= b.delay {
		return nil
	}
	// The text has no count and no time, or the scheduler would write each pod's condition again for every attempt.
	return fmt.Errorf("waiting to restart a guest that keeps failing: %w", b.last)
}

// Delay returns the delay after the latest fault, or 0 for a guest that is in good health.
// Unlike the error of [Backoff.Check], it stays until the guest has shown that it works.
func (b *Backoff) Delay() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.at) >= forgetAfter {
		return 0
	}
	return b.delay
}
