package cycle

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageLimit is how much may be allocated between two collections.
const garbageLimit = 32 << 20

// collector runs Go's garbage collector between slices and never within one.
// Most garbage is the harness's own, and a collection that overlapped a slice
// would be billed to whichever arm was running.
type collector struct {
	allocated [1]metrics.Sample
	due       uint64
}

func takeOverCollector() *collector {
	debug.SetGCPercent(-1)
	c := &collector{allocated: [1]metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}}
	c.due = c.total() + garbageLimit
	return c
}

func (c *collector) total() uint64 {
	metrics.Read(c.allocated[:])
	return c.allocated[0].Value.Uint64()
}

func (c *collector) collectIfDue() {
	if c.total() >= c.due {
		c.collect()
	}
}

func (c *collector) collect() {
	runtime.GC()
	c.due = c.total() + garbageLimit
}

// prepare has the system map the pages that slices will allocate from, so that
// no arm pays for touching them first.
func (c *collector) prepare() {
	runtime.GC()
	pages := make([]byte, garbageLimit*3/2)
	const smallestPage = 4096
	for i := 0; i < len(pages); i += smallestPage {
		pages[i] = 1
	}
	runtime.KeepAlive(pages)
	c.collect()
}
