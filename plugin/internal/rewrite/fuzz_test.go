package rewrite_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

// FuzzModule checks that any input is refused or rewritten without a panic, and
// that a valid module stays valid, can be stopped, and gives the same results.
func FuzzModule(f *testing.F) {
	f.Add(everyReference().Encode())
	for seed := range uint64(8) {
		f.Add(randomGoModule(seed, 1).Encode())
		p := program{Rand: rand.New(rand.NewPCG(seed, 0))}
		f.Add(w.Module{Functions: []w.Function{function(0, w.Code(p.statements(2), p.value(), w.I32Wrap))}}.Encode())
	}
	for _, r := range runaways() {
		if binary := (w.Module{Functions: r.functions}).Encode(); len(binary) < 1000 {
			f.Add(binary)
		}
	}
	f.Fuzz(func(t *testing.T, binary []byte) {
		result, err := rewrite.Module(binary, withFuel)
		if err != nil {
			return
		}
		if !bytes.Equal(result, rewritten(t, binary, withFuel)) {
			t.Fatal("a second rewrite gave another module")
		}
		// wazero allocates whatever a damaged name section asks for, so it is given none.
		if bytes.Contains(binary, []byte("name")) {
			return
		}
		h := newHost(t, wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(2).WithDebugInfoEnabled(false))
		original, err := h.CompileModule(t.Context(), binary)
		if err != nil {
			return
		}
		compiled, err := h.CompileModule(t.Context(), result)
		check(t, err)
		// Growing a table fails sooner than in the original, on purpose.
		if !bytes.Contains(binary, w.TableGrow[:2]) {
			compareExports(t, h, original, compiled)
		}
	})
}

// compareExports runs the original only where its rewrite has ended, since nothing could stop it.
func compareExports(t *testing.T, h *host, original, compiled wazero.CompiledModule) {
	h.refuelsLeft, h.tank = 2, 30_000
	after, err := h.InstantiateModule(t.Context(), compiled, anonymous)
	if err != nil {
		return
	}
	before, err := h.InstantiateModule(t.Context(), original, anonymous)
	check(t, err)
	exports := original.ExportedFunctions()
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		// A reference is an address, which differs between instances.
		isReference := func(t api.ValueType) bool { return t < api.ValueTypeF64 }
		if slices.ContainsFunc(slices.Concat(exports[name].ParamTypes(), exports[name].ResultTypes()), isReference) {
			continue
		}
		for argument := range uint64(4) {
			arguments := slices.Repeat([]uint64{argument}, len(exports[name].ParamTypes()))
			got, err := outcome(t.Context(), after, name, arguments...)
			if errors.Is(err, errOutOfFuel) || strings.Contains(got, "stack overflow") {
				return
			}
			want, wantErr := outcome(t.Context(), before, name, arguments...)
			if err != nil && wantErr != nil {
				return // A probe may have trapped before another trap, or before some stores.
			}
			if got != want {
				t.Fatalf("%s%d gave %s, want %s", name, arguments, got, want)
			}
		}
	}
}
