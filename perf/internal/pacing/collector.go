package pacing

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
)

// Collector runs collections between the stretches that are timed. One that overlapped
// a stretch would be billed to whichever arm was running, and would be most of the noise.
type Collector struct {
	// room returns how much may be allocated after a collection. It is nil if collection is off.
	room func() uint64
	// due is the total of allocated bytes at which to collect.
	due   uint64
	price Price
	// sample is kept so that asking whether a collection is due makes no garbage.
	sample [1]metrics.Sample
}

// Every turns the runtime's collector off, and returns one that is due whenever that many bytes
// have been allocated. It suits a process whose garbage is the harness's own.
func Every(bytes uint64) *Collector {
	debug.SetGCPercent(-1)
	c := &Collector{room: func() uint64 { return bytes }}
	c.due = c.allocated() + bytes
	return c
}

// AtRuntimePace returns a collector that is due about as often as the runtime would have
// collected, so that its [Price] is a true one. It is due at once, so that there is a price.
func AtRuntimePace() *Collector {
	percent := gogc()
	if percent < 0 {
		return &Collector{}
	}
	debug.SetGCPercent(safetyFactor * int(percent))
	return &Collector{room: func() uint64 { return pacedBytes() * uint64(percent) / 100 }}
}

// CollectIfDue is to be called between two stretches.
func (c *Collector) CollectIfDue() {
	if c.room != nil && c.allocated() >= c.due {
		c.collect()
	}
}

// allocated is the total of bytes that the process has allocated.
func (c *Collector) allocated() uint64 {
	c.sample[0].Name = "/gc/heap/allocs:bytes"
	metrics.Read(c.sample[:])
	return c.sample[0].Value.Uint64()
}

func (c *Collector) collect() {
	start := time.Now()
	cpu := machine.CPUTime()
	runtime.GC()
	c.price.Wall += time.Since(start)
	c.price.CPU += machine.CPUTime() - cpu
	room := c.room()
	c.price.Bytes += room
	c.due = c.allocated() + room
}

// MapPages has the system map the pages that the stretches will allocate from, so that
// no arm pays for touching them first. The collector must be one from [Every].
func (c *Collector) MapPages() {
	runtime.GC()
	pages := make([]byte, c.room()*3/2)
	const smallestPage = 4096
	for i := 0; i < len(pages); i += smallestPage {
		pages[i] = 1
	}
	runtime.KeepAlive(pages)
	c.collect()
}

// Price returns what the collections so far have cost.
func (c *Collector) Price() Price { return c.price }

// Price is what collections took, and the allocation that called for them. The zero value makes garbage free.
type Price struct {
	Wall, CPU time.Duration
	Bytes     uint64
}

// Of returns the share of collection that falls on that many allocated bytes.
func (p Price) Of(bytes uint64) (wall, cpu time.Duration) {
	if p.Bytes == 0 {
		return 0, 0
	}
	share := float64(bytes) / float64(p.Bytes)
	return time.Duration(share * float64(p.Wall)), time.Duration(share * float64(p.CPU))
}
