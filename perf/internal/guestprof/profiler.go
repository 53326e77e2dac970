// Package guestprof divides a wasm guest's time among its own functions.
//
// Go's profiler cannot see into compiled guest code, so this one traces: wazero
// reports each call and return, and the time between two such events goes to the
// function that was running. Load the guest with [Profiler.Context], call it
// between [Profiler.Start] and [Profiler.Stop], and take the [Profiler.Profile].
//
// # What the numbers mean
//
// A profile has three values for each call stack:
//
//   - calls: how often the function was called.
//   - traced: the wall time between its events, without that of its callees.
//   - time: traced, less what the events themselves cost. This is the default.
//
// An event costs many times what a small function does, so traced mostly counts
// calls. That cost is measured while the profile is taken, by tracing a module
// whose functions do nothing, and is subtracted. What remains is good for a
// function that works for a microsecond or more between calls. Tracing also
// evicts caches and stops the processor from overlapping one call with the next,
// so each call can keep an error of up to about 100 ns. Judge smaller functions
// by their order and their calls, and take totals from an untraced benchmark.
//
// A function that the guest's compiler inlined is part of its caller. Host
// functions appear under their module's name if they were compiled with the
// profiler's context, and are otherwise part of their caller too. A rare pause that
// is far longer than a function otherwise runs is taken for the operating
// system's, and left out of time.
//
// # Guests
//
// Any guest can be profiled; without a name section its functions are numbered.
// Code from the standard Go toolchain leaves the wasm stack to grow its own or to
// switch goroutines, and is later resumed one frame at a time. Such a frame
// stays under its original caller, and is not counted as another call.
package guestprof

import (
	"context"
	"sync"
	"time"

	"github.com/tetratelabs/wazero/experimental"
)

// Profiler profiles the guests that were compiled with its context. It is safe
// for concurrent use, but makes the guests take turns at each event.
type Profiler struct {
	guests     *tracer
	calibrator *calibrator

	mu       sync.Mutex
	started  time.Time
	duration time.Duration
	// failure is why the cost of an event could not be measured.
	failure error
}

// New returns a profiler that is stopped.
func New() *Profiler {
	epoch := time.Now()
	return withClock(func() time.Duration { return time.Since(epoch) })
}

func withClock(now func() time.Duration) *Profiler {
	p := &Profiler{guests: newTracer(now), calibrator: &calibrator{tracer: newTracer(now)}}
	// The machine's speed drifts, so the cost is measured all along.
	p.guests.atIntervals = p.calibrator.measure
	return p
}

// Context returns a context under which wazero compiles modules for profiling.
// They run many times slower, also while the profiler is stopped.
//
// A compilation cache keeps a module together with its first profiler for as
// long as the module is open, so two profilers cannot share one.
func (p *Profiler) Context(ctx context.Context) context.Context {
	return experimental.WithFunctionListenerFactory(ctx, p.guests)
}

// Start begins to record, adding to what was recorded before.
func (p *Profiler) Start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.guests.on.Load() {
		return
	}
	p.failure = p.calibrator.open()
	for range 3 { // So that even a short profile has a median.
		p.calibrator.measure()
	}
	p.started = time.Now()
	p.guests.on.Store(true)
}

// Stop ends recording.
func (p *Profiler) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.guests.on.Swap(false) {
		return
	}
	p.duration += time.Since(p.started)
	p.guests.forgetInstances()
	p.calibrator.close()
}
