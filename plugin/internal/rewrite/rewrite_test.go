package rewrite_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

var (
	withFuel    = rewrite.Options{CountFuel: true, MaxTableEntries: 1 << 16}
	withoutFuel = rewrite.Options{MaxTableEntries: 1 << 16}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rewritten(t testing.TB, binary []byte, options rewrite.Options) []byte {
	t.Helper()
	result, err := rewrite.Module(binary, options)
	check(t, err)
	return result
}

var errOutOfFuel = errors.New("out of fuel")

// host runs modules, and refuels them as often as it is told to.
type host struct {
	wazero.Runtime
	refuelsLeft int
	tank        uint64
}

func newHost(t testing.TB, config wazero.RuntimeConfig) *host {
	ctx := context.Background()
	h := &host{Runtime: wazero.NewRuntimeWithConfig(ctx, config), tank: rewrite.Fuel}
	t.Cleanup(func() { check(t, h.Close(ctx)) })
	_, err := h.NewHostModuleBuilder(rewrite.HostModule).NewFunctionBuilder().WithGoFunction(api.GoFunc(func(_ context.Context, stack []uint64) {
		if h.refuelsLeft--; h.refuelsLeft < 0 {
			panic(errOutOfFuel)
		}
		stack[0] = h.tank
	}), nil, []api.ValueType{api.ValueTypeI32}).Export(rewrite.RefuelName).Instantiate(ctx)
	check(t, err)
	return h
}

var anonymous = wazero.NewModuleConfig().WithName("").WithStartFunctions()

func (h *host) start(t testing.TB, binary []byte) api.Module {
	t.Helper()
	m, err := h.InstantiateWithConfig(t.Context(), binary, anonymous)
	check(t, err)
	return m
}

// outcome calls a function, and describes its trap, or its results and the memory that it leaves.
// A trap ends a guest's instance, so no one sees that it came before some stores.
func outcome(ctx context.Context, m api.Module, name string, arguments ...uint64) (string, error) {
	results, err := m.ExportedFunction(name).Call(ctx, arguments...)
	trap, _, _ := strings.Cut(fmt.Sprint(err), "\n")
	var memory []byte
	if exported := m.ExportedMemory("memory"); exported != nil && err == nil {
		memory, _ = exported.Read(0, exported.Size())
	}
	return fmt.Sprint(results, trap, crc32.ChecksumIEEE(memory)), err
}

// everyReference refers to its own functions in each way that adding an import must follow.
func everyReference() w.Module {
	digit := func(n int64) []byte {
		return w.Code(w.I32Const(0), w.I32Const(0), w.I32Load, w.I32Const(10), w.I32Mul, w.I32Const(n), w.I32Add, w.I32Store)
	}
	tableSet := []byte{0x26, 0}
	return w.Module{Start: new(1), Functions: []w.Function{
		{Name: "f", Result: w.I32, Body: w.Code(w.Call(2), w.CallIndirect(3), w.I32Const(2), w.RefFunc(4), tableSet, w.CallIndirect(2), w.I32Const(0), w.I32Load)},
		{Body: digit(1)}, {Body: digit(2)}, {Body: digit(3)}, {Body: digit(4)},
	}}
}

func TestReferencesFollowTheirFunctions(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfig())
	h.refuelsLeft = 1
	results, err := h.start(t, rewritten(t, everyReference().Encode(), withFuel)).ExportedFunction("f").Call(t.Context())
	if err != nil || results[0] != 1234 {
		t.Errorf("got %d and %v, want 1234", results, err)
	}
}

func TestStackTracesKeepNamesAndNumbers(t *testing.T) {
	binary := w.Module{Functions: []w.Function{{Name: "f", Body: w.Call(1)}, {Body: w.Call(2)}, {Body: w.Unreachable}}}.Encode()
	binary = append(binary, "\x00\x15\x04name\x01\x0e\x02\x00\x05outer\x02\x04trap"...)
	_, err := newHost(t, wazero.NewRuntimeConfig()).start(t, rewritten(t, binary, withFuel)).ExportedFunction("f").Call(t.Context())
	if want := ".trap()\n\t.wasm-function[1]()\n\t.outer()"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %v, want a stack trace of %s", err, want)
	}
}

func TestAGuestCannotReachItsCounter(t *testing.T) {
	body := func(code ...[]byte) w.Module { return w.Module{Functions: []w.Function{{Body: w.Code(code...)}}} }
	exportsGlobal := strings.Replace(string(body().Encode()), "memory\x02\x00", "memory\x03\x01", 1)
	for want, binary := range map[string][]byte{
		"function 0: there is no global 1": body(w.I32Const(1<<30), w.GlobalSet(1)).Encode(),
		"section 7":                        []byte(exportsGlobal),
		"there is no function 1":           body(w.Call(1), w.Drop).Encode(),
		"there is no function 4294967295":  body(w.Call(1<<32-1), w.Drop).Encode(),
		"reserved for the host":            w.Module{Functions: []w.Function{{Module: rewrite.HostModule, Name: rewrite.RefuelName, Result: w.I32}}}.Encode(),
	} {
		if _, err := rewrite.Module(binary, withFuel); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestTablesThatStartTooLargeAreRefused(t *testing.T) {
	_, err := rewrite.Module(everyReference().Encode(), rewrite.Options{MaxTableEntries: 4})
	if want := "its tables start with 5 entries, and the limit is 4"; fmt.Sprint(err) != want {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
