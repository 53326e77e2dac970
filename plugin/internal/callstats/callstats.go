// Package callstats counts and times the calls into a guest, by extension point.
// The two hosts, sdkhost and upstream, write the totals, and package plugin
// reads them when the scheduler's metrics are scraped.
package callstats

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
)

// NumOps is the number of calls that an [abi.Ops] has room for.
const NumOps = 32

// sampleRate is how many calls one timed call stands for in [StartSampled].
const sampleRate = 16

// origin lets a timer read only the monotonic clock; time.Now reads the wall clock too.
var origin = time.Now()

// Totals are one guest's. They can be read at any time.
type Totals struct {
	ops [NumOps]struct{ calls, nanoseconds atomic.Int64 }
	// Restarts counts the instances that were started to replace a failed one.
	Restarts atomic.Uint64
	// LockHeld is the nanoseconds for which the guest's calls had to take turns; see [Mutex].
	LockHeld atomic.Int64
	// Longest is the nanoseconds of the longest timed call since it was last set to 0.
	Longest atomic.Int64
}

// Timer is a call in progress. Give it to [Totals.Stop].
type Timer struct {
	start time.Duration
	// weight is the number of calls that this one's duration stands for. It is 0 if the call is not timed.
	weight int64
}

// Start times a call.
func Start() Timer { return Timer{start: time.Since(origin), weight: 1} }

// StartSampled is Start for a call that is made for every node, where reading the
// clock twice would be a visible share of the call. It times a random sample of
// the calls, weighted so that the total is an unbiased estimate.
func StartSampled() Timer {
	if rand.Uint32()%sampleRate != 0 {
		return Timer{}
	}
	return Timer{start: time.Since(origin), weight: sampleRate}
}

// Stop adds a finished call to the totals.
func (t *Totals) Stop(op abi.Op, timer Timer) {
	total := &t.ops[op]
	total.calls.Add(1)
	if timer.weight == 0 {
		return
	}
	took := int64(time.Since(origin) - timer.start)
	total.nanoseconds.Add(timer.weight * took)
	for longest := t.Longest.Load(); took > longest; longest = t.Longest.Load() {
		t.Longest.CompareAndSwap(longest, took)
	}
}

// Of returns the number of calls of one kind, and the time that they took.
func (t *Totals) Of(op abi.Op) (calls int64, spent time.Duration) {
	return t.ops[op].calls.Load(), time.Duration(t.ops[op].nanoseconds.Load())
}
