package pacing

import (
	"runtime"
	"runtime/debug"
)

// A real scheduler's heap is mostly its cluster's pods. These describe such a heap.
const (
	// realHeap is about 55,000 small pods.
	realHeap = 250 << 20
	// realScanned is the part of it that the collector has to scan for pointers, as measured on decoded pods.
	realScanned = 0.89 * realHeap
)

// Pacer has a process with a small heap collect so often that a byte of garbage
// costs it what it would cost with a real scheduler's heap beside its own.
//
// A collection costs in proportion to the bytes that it scans, and Go allows as much
// garbage between two as is live. A guest's module adds more to the second than to the
// first. On a small heap that makes all garbage a fifth cheaper, and on a real one hardly at all.
type Pacer struct {
	// percent is GOGC as the process started with it, and negative if collection is off.
	percent int64
}

// NewPacer returns the process's pacer. GOGC must not have been changed yet.
func NewPacer() Pacer { return Pacer{percent: gogc()} }

// Collect runs a collection, and returns how many bytes may be allocated until the next, or 0 for any number.
func (p Pacer) Collect() (room uint64) {
	runtime.GC()
	if p.percent < 0 {
		return 0
	}
	return max(uint64(roomFor(float64(PacedBytes()), float64(scannedBytes()))*float64(p.percent)/100), leastRoom)
}

// leastRoom keeps a GOGC near 0 from collecting without end.
const leastRoom = 1 << 20

// roomFor is the room for garbage, at GOGC=100, of a heap with that many live and scanned bytes.
func roomFor(live, scanned float64) float64 {
	scannedPerByteOfGarbage := (realScanned + scanned) / (realHeap + live)
	return scanned / scannedPerByteOfGarbage
}

// SetRoom has the runtime collect whenever that many bytes have been allocated. For 0 it changes nothing.
func SetRoom(room uint64) {
	if room > 0 {
		paced := PacedBytes()
		debug.SetGCPercent(int(max((100*room+paced/2)/paced, 1)))
	}
}
