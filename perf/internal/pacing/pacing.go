// Package pacing reads how often Go's garbage collector runs, and keeps a guest from
// changing what the rest of its process's garbage costs: with a [Pacer] in the scheduler
// tier, and with a [Ballast] in the cluster tier, whose heap is mostly the API server's.
package pacing

import (
	"runtime"
	"runtime/metrics"
)

// unscannedBytes collects, and returns the bytes left on the heap that hold no pointers.
func unscannedBytes() int64 {
	// A sync.Pool takes two collections to let go.
	runtime.GC()
	runtime.GC()
	return int64(PacedBytes()) - int64(scannedBytes())
}

// scannedBytes is what a collection has to scan for pointers. It is exact only just after one.
func scannedBytes() uint64 { return readMetric("/gc/scan/total:bytes") }

func gogc() int64 { return int64(readMetric("/gc/gogc:percent")) }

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
