package pacing

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
)

func TestBallastDoesNotPutCollectionsOff(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	headroom := func() float64 {
		runtime.GC()
		return float64(readMetric("/gc/heap/goal:bytes") - readMetric("/gc/heap/live:bytes"))
	}
	rest := make([]byte, 40<<20)
	without := headroom()

	b := NewBallast()
	var guest []byte
	b.Weigh(func() { guest = make([]byte, 20<<20) })
	with := headroom()
	if with < without+19<<20 {
		t.Fatalf("20 MiB of ballast took the room for garbage only from %g to %g bytes", without, with)
	}
	b.Offset()
	offset := headroom()
	if math.Abs(offset/without-1) > 0.02 {
		t.Errorf("there is room for %g bytes of garbage, and without the ballast for %g", offset, without)
	}
	runtime.KeepAlive(rest)
	runtime.KeepAlive(guest)
}

func TestBallastLeavesCollectionOff(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	b := NewBallast()
	b.bytes.Add(1 << 10)
	b.Offset()
	if gogc() >= 0 {
		t.Errorf("GOGC is %d", gogc())
	}
}

func TestNoBallastLeavesGOGCAlone(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	b := NewBallast()
	debug.SetGCPercent(400)
	b.Offset()
	if gogc() != 400 {
		t.Errorf("GOGC went from 400 to %d", gogc())
	}
}
