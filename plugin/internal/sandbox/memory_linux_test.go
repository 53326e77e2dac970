package sandbox_test

import (
	"runtime"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

func residentMiB(t *testing.T) int {
	self, err := procfs.Self()
	check(t, err)
	stat, err := self.Stat()
	check(t, err)
	return stat.ResidentMemory() >> 20
}

func TestAFullGuestTakesItsLimitAndGivesItBack(t *testing.T) {
	// It grows by a page at a time and fills each, until that fails.
	m := assemble("", w.Code(w.Loop, w.I32Const(1), w.MemoryGrow, w.LocalTee(0), w.I32Const(1), w.I32Add, w.If,
		w.LocalGet(0), w.I32Const(1<<16), w.I32Mul, w.I32Const(1), w.I32Const(1<<16), w.MemoryFill, w.Br(1), w.End, w.End))
	const limit, slack = 128, 16
	g := start(t, sandbox.Config{MaxMemoryMiB: limit}, m)
	var heapBefore, heapAfter runtime.MemStats
	runtime.ReadMemStats(&heapBefore)
	before := residentMiB(t)
	_, err := g.run(0)
	check(t, err)
	runtime.ReadMemStats(&heapAfter)
	full := residentMiB(t)
	if size, onHeap := g.module.LinearMemory.Load(), heapAfter.TotalAlloc-heapBefore.TotalAlloc; size != limit<<20 || onHeap > 1<<20 || full-before > limit+slack {
		t.Errorf("a memory of %d bytes took %d bytes of the Go heap, and the process from %d to %d MiB", size, onHeap, before, full)
	}

	view := g.MustRead(limit<<20-1, 1)
	g.Discard()
	if after := residentMiB(t); full-after < limit-slack {
		t.Errorf("discarding it took the process from %d to %d MiB", full, after)
	}
	runtime.GC()
	if view[0] != 0 { // Reading it must not crash.
		t.Error("the memory of a discarded instance is still there")
	}
	runtime.KeepAlive(g)
}

func TestATableCannotTakeTheHostsMemory(t *testing.T) {
	g := start(t, sandbox.Config{}, assemble("", w.Code(w.NullFunc, w.LocalGet(0), w.TableGrow, w.Return)))
	for entries, fits := range map[uint64]bool{1000: true, 5 << 20: false} {
		if result, err := g.run(entries); err != nil || (result >= 0) != fits {
			t.Errorf("growing by %d entries gave %d, %v", entries, result, err)
		}
	}
}
