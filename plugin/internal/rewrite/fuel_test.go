package rewrite_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

// step adds 1 to the number at address 0, in stepFuel instructions.
var step = w.Code(w.I32Const(0), w.I32Const(0), w.I32Load, w.I32Const(1), w.I32Add, w.I32Store)

const stepFuel = 6

// runaway is a module whose export "f" does not end, and the least fuel that it uses for each step.
type runaway struct {
	functions   []w.Function
	fuelPerStep int
}

func runaways() map[string]runaway {
	f := func(body ...[]byte) w.Function { return w.Function{Name: "f", Body: w.Code(body...)} }
	loop := func(body ...[]byte) w.Function { return f(w.Loop, step, w.Code(body...), w.Br(0), w.End) }
	// branching calls itself twice, by way of call, down to a depth of 60.
	branching := func(call []byte) w.Function {
		down := w.Code(w.LocalGet(0), w.I32Const(1), w.I32Sub, call)
		return w.Function{Params: 1, Body: w.Code(step, w.LocalGet(0), w.If, down, down, w.End)}
	}
	tree := w.CallTree(1, 60)
	tree[60].Body = step
	chain := make([]w.Function, 3000) // Longer than the search through the call graph goes.
	for i := range chain {
		chain[i] = w.Function{Params: 1, Body: w.Code(w.LocalGet(0), w.Call(2+(i+1)%len(chain)))}
	}
	chain[len(chain)-1].Body = w.Code(w.LocalGet(0), w.Call(1))
	fill := func(length []byte) []byte { return w.Code(w.I32Const(8), w.I32Const(0), length, w.MemoryFill) }
	nops := bytes.Repeat([]byte{0x01}, 1000)
	return map[string]runaway{
		"a loop":                  {[]w.Function{loop()}, stepFuel},
		"a loop by br_table":      {[]w.Function{f(w.Loop, step, w.I32Const(5), w.BrTable(1, 0), w.End)}, stepFuel},
		"an inner loop":           {[]w.Function{loop(w.Loop, step, w.Br(0), w.End)}, stepFuel},
		"a loop with a parameter": {[]w.Function{f(w.I32Const(0), []byte{0x03, 1}, step, w.Br(0), w.End), {Params: 1}}, stepFuel},
		"a long loop":             {[]w.Function{loop(nops)}, 1000},
		"a long callee":           {[]w.Function{loop(w.Call(1)), {Body: w.Call(2)}, {Body: nops}}, 1000},
		"an indirect callee":      {[]w.Function{loop(w.CallIndirect(1)), {Body: bytes.Repeat(nops, 3)}}, 3000},
		"recursion":               {[]w.Function{f(w.Call(1, 60)), branching(w.Call(1))}, stepFuel},
		"mutual recursion":        {[]w.Function{f(w.Call(1, 60)), branching(w.Call(2)), branching(w.Call(1))}, stepFuel},
		"recursion by a chain":    {append([]w.Function{f(w.Call(1, 8)), branching(w.Call(2))}, chain...), 3000},
		"a tree of calls":         {append([]w.Function{f(w.Call(1))}, tree...), stepFuel},
		"a constant fill":         {[]w.Function{loop(fill(w.I32Const(8000)))}, 2000},
		"a large constant fill":   {[]w.Function{loop(fill(w.I32Const(60_000)))}, 15_000},
		"a computed fill":         {[]w.Function{loop(fill(w.Code(w.I32Const(60_000), w.I32Const(1), w.I32Mul)))}, 15_000},
		"indirect recursion":      {[]w.Function{f(w.Call(1, 60)), branching(w.CallIndirect(1))}, stepFuel},
	}
}

// Fuel must run out before the work that it stands for is done, but not long before, or refuelling would be slow.
func TestATankOfFuelBoundsTheWork(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfig())
	for name, r := range runaways() {
		m := h.start(t, rewritten(t, w.Module{Functions: r.functions}.Encode(), withFuel))
		h.refuelsLeft = 1 // The tank starts empty.
		_, err := m.ExportedFunction("f").Call(t.Context())
		steps, _ := m.Memory().ReadUint32Le(0)
		most, least := rewrite.Fuel/r.fuelPerStep+1, rewrite.Fuel/r.fuelPerStep/20
		if name == "indirect recursion" { // Each indirect call pays for the dearest callee.
			least = 100
		}
		if !errors.Is(err, errOutOfFuel) || int(steps) > most || int(steps) < least {
			t.Errorf("%s: it took %d steps, want %d to %d; it ended with %.40v", name, steps, least, most, err)
		}
	}
}

// Each recursion pays for all its levels on the way in. The work comes on the way out.
func TestTheWayOutOfARecursionBurnsFuel(t *testing.T) {
	const depth, fuelPerLevel = 20_000, 2000
	work := w.Code(step, w.I32Const(8), w.I32Const(0), w.I32Const(4*fuelPerLevel), w.MemoryFill)
	descend := func(call []byte) []byte {
		return w.Code(w.LocalGet(0), w.If, w.LocalGet(0), w.I32Const(1), w.I32Sub, call, w.End)
	}
	level := func(body ...[]byte) w.Function { return w.Function{Params: 1, Body: w.Code(body...)} }
	for name, functions := range map[string][]w.Function{
		"a direct call":        {level(descend(w.Call(1)), work)},
		"an indirect call":     {level(descend(w.CallIndirect(1)), work)},
		"a call in a loop":     {level(w.Loop, descend(w.Call(1)), work, w.End)},
		"work after the loop":  {level(w.Loop, descend(w.CallIndirect(1)), w.End, work)},
		"work in another":      {level(descend(w.Call(2))), level(w.LocalGet(0), w.Call(1), work)},
		"an early return":      {level(descend(w.Call(1)), work, w.Block, w.Return, w.End)},
		"a branch out of it":   {level(descend(w.Call(1)), work, w.Block, w.Br(1), w.End)},
		"a result to be given": {{Params: 1, Result: w.I32, Body: w.Code(descend(w.Code(w.Call(1), w.Drop)), work, w.I32Const(1), w.Return)}},
	} {
		entry := w.Function{Name: "f", Result: functions[0].Result, Body: w.Call(1, depth)}
		// The most steps that are taken between two refuellings, or after the last.
		var m api.Module
		var last, most uint32
		count := func() {
			steps, _ := m.Memory().ReadUint32Le(0)
			most = max(most, steps-last)
			last = steps
		}
		runtime := wazero.NewRuntime(t.Context())
		_, err := runtime.NewHostModuleBuilder(rewrite.HostModule).NewFunctionBuilder().WithFunc(func() uint32 {
			count()
			return rewrite.Fuel
		}).Export(rewrite.RefuelName).Instantiate(t.Context())
		check(t, err)
		m, err = runtime.Instantiate(t.Context(), rewritten(t, w.Module{Functions: append([]w.Function{entry}, functions...)}.Encode(), withFuel))
		check(t, err)
		_, err = m.ExportedFunction("f").Call(t.Context())
		check(t, err)
		count()
		if limit := uint32(rewrite.Fuel/fuelPerLevel + 1); last < depth || most > limit {
			t.Errorf("%s: %d of %d steps took one tank, which is enough for %d", name, most, last, limit)
		}
		check(t, runtime.Close(t.Context()))
	}
}

func TestAFunctionThatPaysOnReturnKeepsSeveralResults(t *testing.T) {
	m, err := wasmbin.Decode(w.Module{Functions: []w.Function{{Name: "f"}, {}}}.Encode())
	check(t, err)
	m.Types[0].Results = []wasmbin.ValueType{wasmbin.I32, wasmbin.I64}
	m.Functions[0].Code = w.Code(w.CallIndirect(1), w.I32Const(1), w.I64Const(2), w.Return, w.End)
	h := newHost(t, wazero.NewRuntimeConfig())
	h.refuelsLeft = 1
	results, err := h.start(t, rewritten(t, m.Encode(), withFuel)).ExportedFunction("f").Call(t.Context())
	if err != nil || !slices.Equal(results, []uint64{1, 2}) {
		t.Errorf("got %d and %v", results, err)
	}
}

func TestSmallFunctionsCountNothing(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfig())
	functions := append([]w.Function{{Name: "f", Body: w.Call(1)}}, w.CallTree(1, 5)...)
	// The tank starts empty, so any payment would fail.
	_, err := h.start(t, rewritten(t, w.Module{Functions: functions}.Encode(), withFuel)).ExportedFunction("f").Call(t.Context())
	check(t, err)
}
