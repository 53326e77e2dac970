package scheduler

import (
	"runtime"
	"runtime/metrics"
)

// mostLooks bounds a rest, for a plugin whose goroutine never blocks and for a collection on another core.
const mostLooks = 10_000

// rest returns once every other goroutine of the process is blocked. All informers, a plugin's own
// too, have then handled the events so far. On one core that is certain, and on several very likely.
func rest() { restUnless(func() bool { return false }) }

// restUnless is a [rest] that ends early if busy reports work that it should not spin for. It then returns false.
func restUnless(busy func() bool) (rested bool) {
	goroutines := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}, {Name: "/sched/goroutines/running:goroutines"}}
	// The runtime counts one core after another, so a single look can miss a goroutine that moves.
	const quietLooks = 2
	quiet := 0
	for looks := 0; looks < mostLooks && quiet < quietLooks; looks++ {
		if busy() {
			return false
		}
		metrics.Read(goroutines)
		runnable := goroutines[0].Value.Uint64()
		running := goroutines[1].Value.Uint64()
		switch {
		case runnable > 0:
			quiet = 0
			runtime.Gosched()
		case running > 1:
			quiet = 0
		default:
			quiet++
		}
	}
	return !busy()
}
