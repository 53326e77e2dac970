package scheduler

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/pacing"
)

// ownCollections is how many times its room a heap is allowed before the runtime
// collects by itself, so that no single turn can exhaust the memory.
const ownCollections = 4

// collector is an arm's garbage collector during the turns that count, at the pace of a [pacing.Pacer].
//
// On several cores it is the runtime's, and runs beside the scheduler. On one core it
// could only interrupt the scheduler, which would count as serial time, and a round would end
// with a whole collection more or less. So there it runs between turns, when the coordinator asks.
type collector struct {
	pacer pacing.Pacer
	// room is how much may be allocated between two collections. It is 0 unless they are run between turns.
	room uint64
}

// begin collects, and sets the pace.
func (c *collector) begin() {
	if runtime.GOMAXPROCS(0) == 1 {
		c.collect()
		return
	}
	room := c.pacer.Collect()
	pacing.SetRoom(room)
	scatter(room)
}

// collect runs a collection between turns, and returns how long it took.
func (c *collector) collect() time.Duration {
	took := machine.Time(func() { c.room = c.pacer.Collect() })
	pacing.SetRoom(ownCollections * c.room)
	return took
}

// end returns the time of one more collection, or 0 if they are not run between turns.
func (c *collector) end() time.Duration {
	if c.room == 0 {
		return 0
	}
	return c.collect()
}

// due returns how many collections between turns it takes to pay for some bytes
// of garbage, if the runtime has meanwhile run some of its own.
func (c *collector) due(bytes, ran uint64) float64 {
	if c.room == 0 {
		return 0
	}
	return float64(bytes)/float64(c.room) - float64(ran)
}

// scatter puts the runtime's collector at a random place in its cycle. An arm
// allocates the same in every round, so it would otherwise always end one just
// before or just after a collection, and the rounds would all be off alike.
func scatter(room uint64) {
	const piece = 16 << 10
	for range rand.Uint64N(room/piece + 1) {
		garbage = make([]byte, piece)
	}
	runtime.KeepAlive(garbage)
}

// garbage makes scatter's allocations real.
var garbage []byte
