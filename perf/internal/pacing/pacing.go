// Package pacing reads how often Go's garbage collector runs, and keeps that
// alike in arms that have heaps of their own. The scheduler and cluster tiers use it.
package pacing

import (
	"runtime"
	"runtime/metrics"
)

// LiveHeap collects, and returns the bytes that are left on the heap.
func LiveHeap() int64 {
	// A sync.Pool takes two collections to let go.
	runtime.GC()
	runtime.GC()
	return int64(readMetric("/gc/heap/live:bytes"))
}

// PacedBytes is what GOGC is a percentage of, as of the last collection.
func PacedBytes() uint64 {
	return readMetric("/gc/heap/live:bytes") + readMetric("/gc/scan/stack:bytes") + readMetric("/gc/scan/globals:bytes")
}

// Collections counts those that have ended.
func Collections() uint64 { return readMetric("/gc/cycles/total:gc-cycles") }

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
