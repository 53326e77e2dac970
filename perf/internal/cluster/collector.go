package cluster

import (
	"runtime"
	"runtime/debug"
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
)

// garbagePrice is what collections took, and the allocation that called for
// them. The zero value makes garbage free.
type garbagePrice struct {
	wall, cpu time.Duration
	bytes     uint64
}

// of returns the share of collection that falls on that many allocated bytes.
func (p garbagePrice) of(bytes uint64) (wall, cpu time.Duration) {
	if p.bytes == 0 {
		return 0, 0
	}
	share := float64(bytes) / float64(p.bytes)
	return time.Duration(share * float64(p.wall)), time.Duration(share * float64(p.cpu))
}

// ownCollections is how many times its usual growth the heap is allowed before
// the runtime collects by itself, so that no single turn can exhaust the memory.
const ownCollections = 4

// collector runs Go's garbage collector between turns, about as often as the
// runtime would have. One collection takes as long as a turn or two, so left to
// fall where it may, it would be most of the noise, and would spill into the next arm's turn.
type collector struct {
	// percent is GOGC, which is negative if collection is off.
	percent int
	// due is the total of allocated bytes at which to collect.
	due   uint64
	price garbagePrice
}

func takeOverCollector() *collector {
	c := &collector{percent: debug.SetGCPercent(-1)}
	debug.SetGCPercent(ownCollections * c.percent)
	return c
}

// collectIfDue always collects at its first call, so that there is a price.
func (c *collector) collectIfDue() {
	if c.percent < 0 || observe.ReadProcess().Bytes < c.due {
		return
	}
	start, cpu := time.Now(), machine.CPUTime()
	runtime.GC()
	c.price.wall += time.Since(start)
	c.price.cpu += machine.CPUTime() - cpu
	// The runtime's own rule for how much may be allocated until the next collection.
	allowed := pacing.PacedBytes() * uint64(c.percent) / 100
	c.price.bytes += allowed
	c.due = observe.ReadProcess().Bytes + allowed
}
