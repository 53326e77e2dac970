package cluster

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// ballast is what an arm's guests keep on the Go heap. The runtime lets the heap
// grow in proportion to what is live, so in a cluster of its own that arm would
// have the API server's garbage collected less often, and look faster for it.
type ballast struct {
	bytes atomic.Int64
	// percent is GOGC as the process started with it.
	percent int64
}

func newBallast() *ballast { return &ballast{percent: int64(readMetric("/gc/gogc:percent"))} }

// weigh adds what build leaves on the heap.
func (b *ballast) weigh(build func()) {
	before := liveHeap()
	build()
	b.bytes.Add(max(liveHeap()-before, 0))
}

func liveHeap() int64 {
	// A sync.Pool takes two collections to let go.
	runtime.GC()
	runtime.GC()
	return int64(readMetric("/gc/heap/live:bytes"))
}

// offset lowers GOGC so that as much can be allocated between two collections as
// without the ballast. It has to be called again as the heap grows.
func (b *ballast) offset() {
	if bytes, paced := b.bytes.Load(), int64(pacedBytes()); b.percent > 0 && bytes > 0 && bytes < paced {
		debug.SetGCPercent(int((b.percent*(paced-bytes) + paced/2) / paced))
	}
}
