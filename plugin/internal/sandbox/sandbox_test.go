package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero/api"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%q is not in the error %v", part, err)
	}
}

// The imports of every test guest, and the index of its first own function.
const (
	callHost = iota
	fdWrite
	pollOneoff
	procExit
	firstFunction
)

// guest is an instance, and the owner that its host function gets.
type guest struct {
	*sandbox.Instance
	module *sandbox.Module
	// host is what the import callHost does.
	host func(argument uint64)
}

// assemble returns a module that exports "run", whose i32 result is 0 unless body returns another.
func assemble(data string, body []byte, more ...w.Function) w.Module {
	const wasi = "wasi_snapshot_preview1"
	return w.Module{Data: data, Functions: append([]w.Function{
		callHost:      {Module: "test", Name: "host", Params: 1},
		fdWrite:       {Module: wasi, Name: "fd_write", Params: 4, Result: w.I32},
		pollOneoff:    {Module: wasi, Name: "poll_oneoff", Params: 4, Result: w.I32},
		procExit:      {Module: wasi, Name: "proc_exit", Params: 1},
		firstFunction: {Name: "run", Params: 1, Result: w.I32, Body: w.Code(body, w.I32Const(0))},
	}, more...)}
}

func load(ctx context.Context, t *testing.T, config sandbox.Config, m w.Module) *sandbox.Module {
	t.Helper()
	config.Name = "Guest"
	if config.MaxMemoryMiB == 0 {
		config.MaxMemoryMiB = 64
	}
	module, err := sandbox.Compile(ctx, m.Encode(), config)
	check(t, err)
	t.Cleanup(func() { check(t, module.Close()) })
	check(t, sandbox.Link(module, []sandbox.Import[*guest]{{Module: "test", Name: "host", Signature: sandbox.Signature{Params: 1},
		Func: func(g *guest, stack []uint64) { g.host(uint64(api.DecodeU32(stack[0]))) }}}, nil))
	return module
}

func newGuest(module *sandbox.Module, host func(uint64)) *guest {
	g := &guest{module: module, host: host}
	g.Instance = module.NewInstance(g)
	return g
}

func start(t *testing.T, config sandbox.Config, m w.Module) *guest {
	t.Helper()
	g := newGuest(load(t.Context(), t, config, m), func(uint64) {})
	check(t, g.Start())
	return g
}

type callName string

func (n callName) String() string { return string(n) }

func (g *guest) run(argument uint64) (int32, error) {
	stack := []uint64{argument}
	if err := g.Call(g.Function("run"), stack); err != nil {
		return 0, g.Fail(callName("run"), err)
	}
	return api.DecodeI32(stack[0]), nil
}

// printing returns data and code that write text to standard error.
func printing(text string) (data string, code []byte) {
	vector := []byte{16, 0, 0, 0, byte(len(text)), byte(len(text) >> 8), 0, 0}
	return string(vector) + strings.Repeat("\x00", 8) + text, w.Code(w.Call(fdWrite, 2, 0, 1, 8), w.Drop)
}

func TestAFaultSaysWhatHappened(t *testing.T) {
	crash := "panic: boom\n\t/go/src/runtime/panic.go:1 +0x1\n\t/m/guests/sdk/serve.go:2 +0x1\n\t/m/mine.go:3 +0x1\n"
	for _, c := range []struct {
		printed string
		code    []byte
		want    string
	}{
		{"", w.Unreachable, `guest "Guest" failed in run: wasm error: unreachable`},
		{"", w.Call(procExit, 7), "it exited with code 7"},
		{"", w.Code(w.I32Const(-1), w.I32Load, w.Drop), "out of bounds memory access"},
		{"", w.Code(w.Call(firstFunction, 0), w.Drop), "stack overflow"},
		{"", w.Call(callHost, 65535), "2 bytes at address 65535 are outside its memory"},
		{"fatal error: out of memory", w.Unreachable, "it ran out of memory; maxMemoryMiB is 64"},
		{crash, w.Unreachable, "run: panic: boom, at /m/mine.go:3; it printed"},
		{strings.Repeat("x", 5000), w.Unreachable, `it printed "` + strings.Repeat("x", 1024) + `"`},
	} {
		data, printIt := printing(c.printed)
		g := start(t, sandbox.Config{CallTimeout: time.Minute}, assemble(data, w.Code(printIt, c.code)))
		g.host = func(address uint64) { g.MustRead(address, 2) }
		_, err := g.run(0)
		details := *g.module.LastFault.Load()
		if !strings.Contains(details, c.want) || !strings.HasPrefix(details, err.Error()) {
			t.Errorf("the fault is %q with the details %q, which should have %q", err, details, c.want)
		}
		if m := g.module; !g.Dead() || m.Faults.Load() != 1 || m.Instances.Load() != 0 || m.LinearMemory.Load() != 0 {
			t.Errorf("after %v the instance is alive, or the counters are wrong", err)
		}
	}
}

func TestAFaultIsOneLineAndTheLogHasTheRest(t *testing.T) {
	for printed, want := range map[string]string{
		"": "wasm error: unreachable",
		"panic: a\x1b[2J\rb\nmore\n\t/m/mine.go:3 +0x1\n":               "panic: a [2J b, at /m/mine.go:3",
		"panic: " + strings.Repeat("x", 3000) + "\n\t/m/mine.go:3 +0x1": "panic: " + strings.Repeat("x", 143) + ", at /m/mine.go:3",
	} {
		var log strings.Builder
		data, printIt := printing(printed)
		g := newGuest(load(logTo(t, &log), t, sandbox.Config{}, assemble(data, w.Code(printIt, w.Unreachable))), nil)
		check(t, g.Start())
		if _, err := g.run(0); err.Error() != `guest "Guest" failed in run: `+want {
			t.Errorf("got %q, want %q", err, want)
		}
		if !strings.Contains(log.String(), "wasm stack trace:") || printed != "" && !strings.Contains(log.String(), "/m/mine.go:3 +0x1") {
			t.Errorf("the log is %q", &log)
		}
	}
}

func TestInstancesShareOneMemoryLimit(t *testing.T) {
	grow := assemble("", w.Code(w.LocalGet(0), w.MemoryGrow, w.I32Const(1), w.I32Add, w.I32Eqz, w.If, w.Unreachable, w.End))
	module := load(t.Context(), t, sandbox.Config{MaxMemoryMiB: 8, MaxTotalMemoryMiB: 10}, grow)
	takeSixMiB := func() (*guest, error) {
		g := newGuest(module, nil)
		check(t, g.Start())
		_, err := g.run(6 * 16)
		return g, err
	}
	first, err := takeSixMiB()
	check(t, err)
	_, err = takeSixMiB()
	wantError(t, err, "its instances together ran out of memory; maxTotalMemoryMiB is 10")
	first.Discard()
	_, err = takeSixMiB()
	check(t, err)
}

func TestCountersCountWhatCrosses(t *testing.T) {
	// The loop refuels several times, which is not a call that the guest made.
	countDown := w.Code(w.Loop, w.LocalGet(0), w.I32Const(1), w.I32Sub, w.LocalTee(0), w.BrIf(0), w.End)
	g := start(t, sandbox.Config{CallTimeout: time.Minute}, assemble("", w.Code(w.Call(callHost, 4), w.Call(callHost, 3), w.I32Const(2), w.MemoryGrow, w.Drop, countDown)))
	g.host = func(limit uint64) { g.Offer(0, limit, []byte("four")) }
	_, err := g.run(2_000_000)
	check(t, err)
	g.Uncounted(func() { _, err = g.run(1) })
	check(t, err)
	m := g.module
	if got, want := fmt.Sprint(m.GuestCalls.Load(), m.HostCalls.Load(), m.BytesCopied.Load(), m.Instances.Load(), m.LinearMemory.Load()), fmt.Sprint(1, 2, 4, 1, 3<<16); got != want {
		t.Errorf("guest calls, host calls, bytes, instances and memory are %s, want %s", got, want)
	}
}

func TestAModuleIsDescribedAsItWasWritten(t *testing.T) {
	m := load(t.Context(), t, sandbox.Config{CallTimeout: time.Minute}, assemble("", nil, w.Function{}))
	want := []string{"test host", "wasi_snapshot_preview1 fd_write", "wasi_snapshot_preview1 poll_oneoff", "wasi_snapshot_preview1 proc_exit"}
	if !slices.Equal(m.Imports(), want) || !slices.Equal(m.Exports(), []string{"run"}) || m.HasNames() {
		t.Errorf("it imports %q and exports %q; it has names: %t", m.Imports(), m.Exports(), m.HasNames())
	}
}

// wazero's validator accepts a select of a typed reference, and its compiler then panics.
func TestAModuleThatBreaksTheCompilerIsAnError(t *testing.T) {
	m := assemble("", w.Code(w.NullFunc, w.NullFunc, w.I32Const(0), []byte{0x1c, 1, 0x63, 0x70}, w.Drop))
	for _, timeout := range []time.Duration{0, time.Second} {
		_, err := sandbox.Compile(t.Context(), m.Encode(), sandbox.Config{MaxMemoryMiB: 1, CallTimeout: timeout})
		wantError(t, err, "it does not compile: function 4: the type 0x63 is not in WebAssembly 2.0")
	}
}

func TestTheCacheKeepsOneEntryWithTheLimitAndOneWithout(t *testing.T) {
	dir := t.TempDir()
	for _, timeout := range []time.Duration{time.Second, 0, time.Minute, 0} {
		start(t, sandbox.Config{CallTimeout: timeout, CacheDir: dir}, assemble("", w.Forever))
	}
	entries, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	check(t, err)
	if len(entries) != 2 {
		t.Fatalf("the cache has %q", entries)
	}
	for _, entry := range entries {
		check(t, os.WriteFile(entry, []byte("damaged"), 0o600))
	}
	_, err = sandbox.Compile(t.Context(), assemble("", w.Forever).Encode(), sandbox.Config{MaxMemoryMiB: 1, CacheDir: dir})
	wantError(t, err, "the compilation cache is damaged; delete "+dir)
}
