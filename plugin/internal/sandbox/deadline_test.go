package sandbox_test

import (
	"encoding/binary"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

func TestTheLimitStopsEveryKindOfLongCall(t *testing.T) {
	const helper = firstFunction + 1
	fill := w.Code(w.I32Const(0), w.I32Const(1), w.I32Const(32<<20), w.MemoryFill)
	for name, m := range map[string]w.Module{
		"a loop":           assemble("", w.Forever),
		"a tree of calls":  assemble("", w.Call(helper), w.CallTree(helper, 60)...),
		"filling memory":   assemble("", w.Code(w.I32Const(512), w.MemoryGrow, w.Drop, w.Loop, fill, w.Br(0), w.End)),
		"calling the host": assemble("", w.Code(w.Loop, w.Call(callHost, 0), w.Br(0), w.End)),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := start(t, sandbox.Config{CallTimeout: 10 * time.Millisecond}, m).run(0)
			wantError(t, err, "it ran for longer than callTimeout, 10ms")
		})
	}
}

// The guest spins until another goroutine, on the only thread, has collected garbage and said so.
func TestTheHostRunsWhileAGuestSpins(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	g := start(t, sandbox.Config{CallTimeout: time.Minute}, assemble("", w.Code(w.Call(callHost, 0), w.Loop, w.I32Const(0), w.I32Load, w.I32Eqz, w.BrIf(0), w.End)))
	g.host = func(uint64) {
		flag := g.MustRead(0, 1)
		go func() {
			runtime.GC()
			flag[0] = 1
		}()
	}
	_, err := g.run(0)
	check(t, err)
}

// The tests below run on synctest's clock, which moves only while the guest or its host function sleeps.

// hostLoop calls the host as many times as its argument says.
var hostLoop = w.Code(w.Loop, w.Call(callHost, 0), w.LocalGet(0), w.I32Const(1), w.I32Sub, w.LocalTee(0), w.BrIf(0), w.End)

// wantStopped checks that call fails after the limit, give or take the 32 host calls, of a millisecond each, between two checks.
func wantStopped(t *testing.T, limit time.Duration, call func() error) {
	t.Helper()
	began := time.Now()
	wantError(t, call(), "it ran for longer than callTimeout")
	if took := time.Since(began); took < limit || took > limit+2*32*time.Millisecond {
		t.Errorf("it was stopped after %s, want %s", took, limit)
	}
}

func (g *guest) runForever() error {
	_, err := g.run(math.MaxUint32)
	return err
}

func takeAMillisecond(uint64) { time.Sleep(time.Millisecond) }

func TestEachCallHasItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, sandbox.Config{CallTimeout: time.Second}, assemble("", hostLoop))
		g.host = takeAMillisecond
		for range 3 {
			_, err := g.run(990)
			check(t, err)
		}
		wantStopped(t, time.Second, g.runForever)
	})
}

func TestANestedCallDoesNotResetTheOuterOnesTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, sandbox.Config{CallTimeout: time.Second}, assemble("", hostLoop, w.Function{Name: "nested"}))
		g.host = func(uint64) {
			takeAMillisecond(0)
			check(t, g.Call(g.Function("nested"), nil))
		}
		wantStopped(t, time.Second, g.runForever)
	})
}

func TestACallCanEarnAnyGraceButSaveOnlyFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := start(t, sandbox.Config{CallTimeout: 10 * time.Millisecond}, assemble("", hostLoop))
		g.host = func(uint64) {
			takeAMillisecond(0)
			g.AddGrace(sandbox.ItemGrace)
		}
		_, err := g.run(20_000)
		check(t, err)

		g.host = func(uint64) {
			g.AddGrace(time.Hour)
			g.host = takeAMillisecond
		}
		wantStopped(t, 5010*time.Millisecond, g.runForever)
	})
}

func TestStartUpGetsFiveSecondsMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := sandbox.Config{CallTimeout: time.Second}
		forever := w.Code(w.Call(firstFunction, -1), w.Drop)
		withStartSection := assemble("", hostLoop, w.Function{Body: forever})
		withStartSection.Start = new(firstFunction + 1)
		for _, m := range []w.Module{withStartSection, assemble("", hostLoop, w.Function{Name: "_initialize", Body: forever})} {
			g := newGuest(load(t.Context(), t, config, m), takeAMillisecond)
			wantStopped(t, 6*time.Second, func() error { return g.Fail(callName("start-up"), g.Start()) })
		}

		g := start(t, config, assemble("", hostLoop))
		g.host = takeAMillisecond
		g.SetGrace(sandbox.MaxGrace)
		_, err := g.run(5900)
		check(t, err)
		g.SetGrace(0)
		wantStopped(t, time.Second, g.runForever)
	})
}

func TestSleepEndsAtTheLimit(t *testing.T) {
	// WASI's subscription to a clock has the timeout at byte 24.
	subscription := binary.LittleEndian.AppendUint64(make([]byte, 24), uint64(time.Hour))
	m := assemble(string(subscription), w.Code(w.Call(pollOneoff, 0, 64, 1, 128), w.Return))
	synctest.Test(t, func(t *testing.T) {
		wantStopped(t, time.Second, start(t, sandbox.Config{CallTimeout: time.Second}, m).runForever)
		for _, ample := range []time.Duration{0, 2 * time.Hour, math.MaxInt64} {
			began := time.Now()
			if errno, err := start(t, sandbox.Config{CallTimeout: ample}, m).run(0); errno != 0 || err != nil || time.Since(began) != time.Hour {
				t.Errorf("with a limit of %s, an hour's sleep took %s and gave %d, %v", ample, time.Since(began), errno, err)
			}
		}
	})
}
