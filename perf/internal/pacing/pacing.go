// Package pacing is the only one that controls Go's garbage collector.
//
// A [Collector] moves collections out of the stretches that are timed. A [Pacer] and a [Ballast]
// keep a guest from changing what the rest of its process's garbage costs: the first in the
// scheduler tier, and the second in the cluster tier, whose heap is mostly the API server's.
package pacing

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// safetyFactor is how many times its room a heap may grow before the runtime
// collects by itself, so that no single turn can exhaust the memory.
const safetyFactor = 4

// setRoom has the runtime collect whenever that many bytes have been allocated. For 0 it changes nothing.
func setRoom(room uint64) {
	if room == 0 {
		return
	}
	paced := pacedBytes()
	percent := max((100*room+paced/2)/paced, 1)
	// Setting it stops the world.
	if int64(percent) != gogc() {
		debug.SetGCPercent(int(percent))
	}
}

// unscannedBytes collects, and returns the bytes left on the heap that hold no pointers.
func unscannedBytes() int64 {
	// A sync.Pool takes two collections to let go.
	runtime.GC()
	runtime.GC()
	return int64(pacedBytes()) - int64(scannedBytes())
}

// scannedBytes is what a collection has to scan for pointers. It is exact only just after one.
func scannedBytes() uint64 { return readMetric("/gc/scan/total:bytes") }

func gogc() int64 { return int64(readMetric("/gc/gogc:percent")) }

// pacedBytes is what GOGC is a percentage of, as of the last collection.
func pacedBytes() uint64 {
	return readMetric("/gc/heap/live:bytes") + readMetric("/gc/scan/stack:bytes") + readMetric("/gc/scan/globals:bytes")
}

// Collections counts those that have ended.
func Collections() uint64 { return readMetric("/gc/cycles/total:gc-cycles") }

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
