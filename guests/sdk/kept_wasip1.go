package sdk

import (
	"runtime"
	"strconv"
	"syscall"
)

// This file keeps decoded objects from filling the guest's memory. The first that come are kept, and
// the rest only briefly. For a plugin that goes through all pods in each cycle, no other choice does better.

const (
	// Once the heap has passed checkPercent of the collector's limit, garbage included, it is
	// collected. If more than fullPercent is still in use then, no more objects are kept.
	checkPercent = 55
	fullPercent  = 45
	// checkEvery is how many objects are decoded between two looks at the heap, and checkFullEvery the same while it is full.
	checkEvery     = 1 << 7
	checkFullEvery = 1 << 16
)

// kept is the state of that choice.
var kept struct {
	decodes int
	full    bool
	// recent is a ring of the objects that are kept only briefly. It spares a plugin
	// that reads several fields of a pod, or goes through a node's pods twice, from decoding again.
	recent [256]*Object
	next   int
}

// limitKept is for an object that has just been decoded.
func limitKept(o *Object) {
	kept.decodes++
	if kept.decodes%checkEvery == 0 && (!kept.full || kept.decodes%checkFullEvery == 0) {
		full := heapIsFull()
		if full && !kept.full {
			host{}.Log(SeverityWarning, "Decoded objects have filled their share of maxMemoryMiB, so the rest are decoded at each use, which is slow. "+
				"Read running pods with k8s.PodField, or with the SDK's own methods.")
		}
		kept.full = full
	}
	if !kept.full {
		return
	}
	if oldest := kept.recent[kept.next]; oldest != nil {
		oldest.decoded.whole = nil
	}
	kept.recent[kept.next] = o
	kept.next = (kept.next + 1) % len(kept.recent)
}

func heapIsFull() bool {
	setting, _ := syscall.Getenv("GOMEMLIMIT")
	limit, err := strconv.ParseUint(setting, 10, 64)
	if err != nil || readMemStats().HeapAlloc < limit/100*checkPercent {
		return false
	}
	runtime.GC()
	return readMemStats().HeapAlloc > limit/100*fullPercent
}
