package guestprof

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/schedbench/schedbench/internal/testguest"
)

var guestBinary = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "guestprof")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "guest.wasm")
	if err := testguest.Compile(".", "./testdata/guest", path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// clock advances by eventTime whenever it is read, and by what the guest spends.
type clock struct{ atomic.Int64 }

const eventTime = 70

func (c *clock) now() time.Duration { return time.Duration(c.Add(eventTime)) }

// loadGuest compiles the test guest, and returns a function that makes instances of it.
func loadGuest(ctx context.Context, t testing.TB, c *clock) func() api.Module {
	t.Helper()
	binary, err := guestBinary()
	check(t, err)
	r := wazero.NewRuntime(ctx)
	t.Cleanup(func() { check(t, r.Close(context.Background())) })
	wasi_snapshot_preview1.MustInstantiate(ctx, r)
	// Without the profiler's context, what is spent is the caller's.
	_, err = r.NewHostModuleBuilder("test").NewFunctionBuilder().WithFunc(func(ns int64) {
		if ns < 0 {
			panic("asked to fail")
		}
		c.Add(ns)
	}).Export("spend").Instantiate(context.Background())
	check(t, err)
	compiled, err := r.CompileModule(ctx, binary)
	check(t, err)
	return func() api.Module {
		m, err := r.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize").WithSysNanotime())
		check(t, err)
		return m
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call(t testing.TB, m api.Module, times int, name string, params ...uint64) {
	t.Helper()
	f := m.ExportedFunction(name)
	for range times {
		if _, err := f.Call(context.Background(), params...); err != nil {
			t.Error(err)
		}
	}
}

// totals are a function's own calls, and the times of it with all that it calls.
type totals struct{ calls, traced, time int64 }

func totalsOf(p *profile.Profile, name string) totals {
	var sum totals
	for _, s := range p.Sample {
		at := slices.IndexFunc(s.Location, func(l *profile.Location) bool { return l.Line[0].Function.Name == name })
		if at >= 0 {
			sum.traced += s.Value[1]
			sum.time += s.Value[2]
		}
		if at == 0 {
			sum.calls += s.Value[0]
		}
	}
	return sum
}

func TestGoGuest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds a guest")
	}
	var c clock
	p := withClock(c.now)
	instantiate := loadGuest(p.Context(t.Context()), t, &c)
	record := func(t *testing.T, calls func(m api.Module)) *profile.Profile {
		m := instantiate()
		call(t, m, 1, "mixed") // Not recorded.
		p.guests.root = node{}
		p.Start()
		calls(m)
		p.Stop()
		call(t, m, 1, "mixed")
		var file bytes.Buffer
		check(t, p.Profile().Write(&file))
		read, err := profile.Parse(&file)
		check(t, err)
		return read
	}
	expect := func(t *testing.T, p *profile.Profile, name string, calls, time int64) {
		t.Helper()
		if got := totalsOf(p, name); got.calls != calls || got.time != time {
			t.Errorf("%s: %d calls and %d ns, want %d and %d", name, got.calls, got.time, calls, time)
		}
	}

	t.Run("tracing is not billed to small functions", func(t *testing.T) {
		got := record(t, func(m api.Module) { call(t, m, 10, "mixed") })
		expect(t, got, "main.heavy", 10, 90_000)
		expect(t, got, "main.light", 10, 10_000)
		expect(t, got, "main.(*ledger).tiny", 10_000, 0)
		if traced := totalsOf(got, "main.(*ledger).tiny").traced; traced != 10_000*eventTime {
			t.Errorf("traced %d ns of tiny, want %d", traced, 10_000*eventTime)
		}
		if last := got.SampleType[2]; len(got.SampleType) != 3 || last.Type != "time" || last.Unit != "nanoseconds" {
			t.Errorf("sample types: %v", got.SampleType)
		}
	})
	t.Run("a resumed frame stays under its caller", func(t *testing.T) {
		got := record(t, func(m api.Module) { call(t, m, 10, "switching") })
		expect(t, got, "main.yielding", 10, 3000)
		expect(t, got, "main.switching", 10, 13_000)
	})
	t.Run("an interruption is left out", func(t *testing.T) {
		got := record(t, func(m api.Module) {
			call(t, m, 1, "pausing", uint64(10*time.Millisecond))
			call(t, m, 60, "pausing", 1000)
		})
		expect(t, got, "main.pausing", 61, 61_000)
	})
	t.Run("a function that is slow now and then is not", func(t *testing.T) {
		got := record(t, func(m api.Module) {
			call(t, m, 5, "pausing", uint64(time.Millisecond))
			call(t, m, 200, "pausing", 1000)
		})
		expect(t, got, "main.pausing", 205, 5_200_000)
	})
	t.Run("a function that is always slow is not", func(t *testing.T) {
		got := record(t, func(m api.Module) { call(t, m, 200, "pausing", uint64(time.Millisecond)) })
		expect(t, got, "main.pausing", 200, 200_000_000)
	})
	t.Run("deep recursion is folded, and growing the stack is no call", func(t *testing.T) {
		got := record(t, func(m api.Module) { call(t, m, 1, "recursing", 2000) })
		if calls := totalsOf(got, "main.descend").calls; calls != 2001 {
			t.Errorf("%d calls, want 2001", calls)
		}
		for _, s := range got.Sample {
			if len(s.Location) > maxDepth {
				t.Fatalf("a stack of %d frames", len(s.Location))
			}
		}
	})
	t.Run("a trap leaves no frames behind", func(t *testing.T) {
		got := record(t, func(m api.Module) {
			if _, err := m.ExportedFunction("failing").Call(t.Context()); err == nil {
				t.Error("no trap")
			}
			call(t, m, 1, "mixed")
		})
		expect(t, got, "main.failing", 1, 0)
		expect(t, got, "main.heavy", 1, 9000)
	})
	t.Run("instances run at once", func(t *testing.T) {
		modules := []api.Module{instantiate(), instantiate(), instantiate()}
		got := record(t, func(api.Module) {
			var wg sync.WaitGroup
			for _, m := range modules {
				wg.Go(func() { call(t, m, 20, "mixed") })
			}
			wg.Wait()
		})
		if calls := totalsOf(got, "main.(*ledger).tiny").calls; calls != 60_000 {
			t.Errorf("%d calls, want 60000", calls)
		}
	})
}

func TestInterruptedCalibration(t *testing.T) {
	var c clock
	reads := 0
	p := withClock(func() time.Duration {
		reads++
		if reads == 7 {
			c.Add(int64(10 * time.Millisecond))
		}
		return c.now()
	})
	p.Start()
	p.Stop()
	if got, want := p.calibrator.cost(), (eventCost{ofCall: eventTime, ofReturn: eventTime}); got != want {
		t.Errorf("an event costs %+v, want %+v", got, want)
	}
}

func TestGuestOfAnotherToolchain(t *testing.T) {
	named := func(symbol string) string {
		n := byte(len(symbol))
		return probeModule + string([]byte{0, n + 10}) + "\x04name" + string([]byte{1, n + 3, 1, 0, n}) + symbol
	}
	for name, binary := range map[string]string{
		"f":         probeModule,
		"(*T).Name": named("(*T).Name"),
		// Rust has two ways of mangling names.
		"schedbench_sdk::guest::Guest<P>::cycle": named("_ZN14schedbench_sdk5guest14Guest$LT$P$GT$5cycle17hb95ad490bc5a5cf9E"),
		"std::alloc::rust_oom":                   named("_RNvNtCsljiztaTWNn0_3std5alloc8rust_oom"),
	} {
		p := New()
		r := wazero.NewRuntime(t.Context())
		m, err := r.Instantiate(p.Context(t.Context()), []byte(binary))
		check(t, err)
		p.Start()
		call(t, m, 3, "f", 4)
		p.Stop()
		check(t, r.Close(t.Context()))
		if calls := totalsOf(p.Profile(), name).calls; calls != 15 {
			t.Errorf("%s: %d calls, want 15", name, calls)
		}
	}
}

// BenchmarkAccuracy profiles two functions whose work is as 9 to 1 and many tiny
// calls, on the real clock. It reports what the profile makes of them, and its
// total against the time of the same calls without a profiler.
func BenchmarkAccuracy(b *testing.B) {
	p := New()
	traced := loadGuest(p.Context(b.Context()), b, nil)()
	plain := loadGuest(b.Context(), b, nil)()
	var untraced time.Duration
	p.Start()
	for b.Loop() {
		call(b, traced, 100, "spinning")
		start := time.Now()
		call(b, plain, 100, "spinning")
		untraced += time.Since(start)
	}
	p.Stop()
	got := p.Profile()
	tiny := totalsOf(got, "main.(*ledger).tiny")
	all := totalsOf(got, "main.spinning")
	b.Log(got.Comments[0])
	b.ReportMetric(float64(totalsOf(got, "main.spinLong").time)/float64(totalsOf(got, "main.spinShort").time), "long/short")
	b.ReportMetric(float64(tiny.time)/float64(tiny.calls), "ns/tiny-call")
	b.ReportMetric(float64(all.time)/float64(untraced), "time/untraced")
	b.ReportMetric(float64(all.traced)/float64(untraced), "traced/untraced")
}
