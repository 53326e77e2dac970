package pacing

import (
	"runtime/debug"
	"sync/atomic"
)

// Ballast is what an arm keeps on the Go heap beyond the others, such as a guest's
// module. The runtime lets the heap grow in proportion to what is live, so that arm would
// have the rest of its process's garbage collected less often, and look faster for it.
type Ballast struct {
	bytes atomic.Int64
	// percent is GOGC as the process started with it, and negative if collection is off.
	percent int64
}

// NewBallast returns an empty one. GOGC must not have been changed yet.
func NewBallast() *Ballast { return &Ballast{percent: gogc()} }

func gogc() int64 { return int64(readMetric("/gc/gogc:percent")) }

// Add counts that many more bytes, if they are positive.
func (b *Ballast) Add(bytes int64) { b.bytes.Add(max(bytes, 0)) }

// Weigh adds what build leaves on the heap.
func (b *Ballast) Weigh(build func()) {
	before := LiveHeap()
	build()
	b.Add(LiveHeap() - before)
}

// Offset lowers GOGC so that as much can be allocated between two collections as without
// the ballast. It has to be called again as the heap grows, and may wait for a collection to end.
func (b *Ballast) Offset() {
	bytes, paced := b.bytes.Load(), int64(PacedBytes())
	if b.percent <= 0 || bytes == 0 || bytes >= paced {
		return
	}
	// Setting it stops the world.
	if percent := max((b.percent*(paced-bytes)+paced/2)/paced, 1); percent != gogc() {
		debug.SetGCPercent(int(percent))
	}
}

// Withheld is the memory that garbage would take up but for [Ballast.Offset].
func (b *Ballast) Withheld() uint64 { return uint64(b.bytes.Load() * max(b.percent, 0) / 100) }
