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
		live := LiveHeap()
		return float64(int64(readMetric("/gc/heap/goal:bytes")) - live)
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
	if got := float64(b.Withheld()); math.Abs(got/(with-offset)-1) > 0.05 {
		t.Errorf("%g bytes are said to be withheld, and the room shrank by %g", got, with-offset)
	}
	runtime.KeepAlive(rest)
	runtime.KeepAlive(guest)
}

func TestBallastLeavesCollectionOff(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	b := NewBallast()
	b.Add(1 << 10)
	if b.Offset(); gogc() >= 0 || b.Withheld() != 0 {
		t.Errorf("GOGC is %d, and %d bytes are withheld", gogc(), b.Withheld())
	}
}

func TestNoBallastLeavesGOGCAlone(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	b := NewBallast()
	debug.SetGCPercent(400)
	if b.Offset(); gogc() != 400 {
		t.Errorf("GOGC went from 400 to %d", gogc())
	}
}
