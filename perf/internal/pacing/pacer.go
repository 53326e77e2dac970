package pacing

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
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
//
// On several cores the runtime collects, beside the scheduler. On one core it could only
// interrupt the scheduler, which would count as serial time, and a round would end with a whole
// collection more or less. So there the caller runs collections between turns, as they are [Pacer.Due].
type Pacer struct {
	// percent is GOGC as the process started with it, and negative if collection is off.
	percent int64
	// room is how much may be allocated between two collections. It is 0 unless they are run between turns.
	room uint64
}

// NewPacer returns the process's pacer. GOGC must not have been changed yet.
func NewPacer() *Pacer { return &Pacer{percent: gogc()} }

// Begin collects, and sets the pace for the turns that count.
func (p *Pacer) Begin() {
	if runtime.GOMAXPROCS(0) == 1 {
		p.Collect()
		return
	}
	room := p.collect()
	setRoom(room)
	scatter(room)
}

// Due returns how many collections between turns it takes to pay for some bytes
// of garbage, if the runtime has meanwhile run some of its own.
func (p *Pacer) Due(bytes, ran uint64) float64 {
	if p.room == 0 {
		return 0
	}
	return float64(bytes)/float64(p.room) - float64(ran)
}

// Collect runs a collection between turns, and returns how long it took.
func (p *Pacer) Collect() time.Duration {
	took := machine.Time(func() { p.room = p.collect() })
	setRoom(safetyFactor * p.room)
	return took
}

// End returns the time of one more collection, or 0 if they are not run between turns.
func (p *Pacer) End() time.Duration {
	if p.room == 0 {
		return 0
	}
	return p.Collect()
}

// collect runs a collection, and returns how many bytes may be allocated until the next, or 0 for any number.
func (p *Pacer) collect() (room uint64) {
	runtime.GC()
	if p.percent < 0 {
		return 0
	}
	return max(uint64(roomFor(float64(pacedBytes()), float64(scannedBytes()))*float64(p.percent)/100), leastRoom)
}

// leastRoom keeps a GOGC near 0 from collecting without end.
const leastRoom = 1 << 20

// roomFor is the room for garbage, at GOGC=100, of a heap with that many live and scanned bytes.
func roomFor(live, scanned float64) float64 {
	scannedPerByteOfGarbage := (realScanned + scanned) / (realHeap + live)
	return scanned / scannedPerByteOfGarbage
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
