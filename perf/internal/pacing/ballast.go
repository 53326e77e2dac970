package pacing

import "sync/atomic"

// Ballast is what a guest keeps on the Go heap that costs the collector nothing to mark, such
// as its code. The runtime lets the heap grow in proportion to what is live, so the guest's arm
// would have the API server's garbage collected less often, and look faster for it.
type Ballast struct {
	bytes atomic.Int64
	// percent is GOGC as the process started with it, and negative if collection is off.
	percent int64
}

// NewBallast returns an empty one. GOGC must not have been changed yet.
func NewBallast() *Ballast { return &Ballast{percent: gogc()} }

// Weigh adds the ballast that build leaves on the heap.
func (b *Ballast) Weigh(build func()) {
	before := unscannedBytes()
	build()
	b.bytes.Add(max(unscannedBytes()-before, 0))
}

// Offset lowers GOGC so that as much can be allocated between two collections as without
// the ballast. It has to be called again as the heap grows, and may wait for a collection to end.
func (b *Ballast) Offset() {
	bytes := b.bytes.Load()
	paced := int64(pacedBytes())
	if b.percent <= 0 || bytes == 0 || bytes >= paced {
		return
	}
	setRoom(max(uint64(b.percent*(paced-bytes)/100), 1))
}
