package rewrite_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/plugin/internal/rewrite"
	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

// randomGoFunction has the form of a Go function, with jumps between any segments.
// It returns a hash of its path and of the program counter, after at most 60 segments.
func randomGoFunction(random *rand.Rand) w.Function {
	const pc, hash, visits = 0, 1, 2
	n := 1 + random.IntN(12)
	var table []int
	for segment := range n {
		table = append(table, slices.Repeat([]int{segment}, 1+random.IntN(2))...)
	}
	if random.IntN(4) == 0 { // Go's are in order and complete, but another compiler's need not be.
		random.Shuffle(len(table), func(i, j int) { table[i], table[j] = table[j], table[i] })
		table[0] = random.IntN(n)
	}
	code := w.Code(w.Block, w.Loop, bytes.Repeat(w.Block, n), w.LocalGet(pc), w.BrTable(table...))
	for segment := range n {
		loop := n - 1 - segment
		jump := func(depth int) []byte {
			return w.Code(w.I32Const(random.Int64N(int64(len(table)+1))), w.LocalSet(pc), w.Br(loop+depth))
		}
		sometimes := func() []byte { return w.Code(w.LocalGet(hash), w.I32Const(1<<random.IntN(8)), w.I32And) }
		code = w.Code(code, w.End,
			w.LocalGet(hash), w.I32Const(31), w.I32Mul, w.I32Const(int64(segment+1)), w.I32Add, w.LocalGet(pc), w.I32Add, w.LocalSet(hash),
			w.LocalGet(visits), w.I32Const(1), w.I32Add, w.LocalTee(visits), w.I32Const(60), w.I32GtU, w.BrIf(loop+1))
		for range random.IntN(3) {
			code = w.Code(code, sometimes(), w.If, jump(1), w.End)
		}
		switch random.IntN(30) {
		case 0, 1, 2, 3, 4, 5, 6, 7:
			code = w.Code(code, jump(0))
		case 8, 9:
			code = w.Code(code, w.LocalGet(visits), w.Return)
		case 10, 11:
			code = w.Code(code, w.Block, sometimes(), w.BrIf(0), sometimes(), w.BrIf(loop+2), jump(1), w.End)
		case 12: // Go writes no such branch.
			code = w.Code(code, sometimes(), w.BrIf(random.IntN(loop+1)))
		}
	}
	return w.Function{Params: 1, Locals: 2, Result: w.I32, Body: w.Code(code, w.End, w.I32Const(-1), w.Return, w.End, w.LocalGet(hash))}
}

func randomGoModule(seed uint64, functions int) (m w.Module) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range functions {
		m.Functions = append(m.Functions, randomGoFunction(random))
		m.Functions[i].Name = fmt.Sprint(i)
	}
	return m
}

// functionsOf returns the code of each of a module's own functions.
func functionsOf(t *testing.T, binary []byte) (functions [][]wasmbin.Instruction) {
	t.Helper()
	m, err := wasmbin.Decode(binary)
	check(t, err)
	for i := range m.Functions {
		code, err := m.Instructions(nil, i)
		check(t, err)
		functions = append(functions, code)
	}
	return functions
}

// jumpsThroughTable counts the functions whose table of program counters is inside a loop.
func jumpsThroughTable(t *testing.T, binary []byte) (count int) {
	for _, code := range functionsOf(t, binary) {
		first := slices.IndexFunc(code, func(in wasmbin.Instruction) bool { return in.Op == wasmbin.BrTable })
		if first > 0 && code[first-1].Op == wasmbin.LocalGet && slices.ContainsFunc(code[:first], func(in wasmbin.Instruction) bool { return in.Op == wasmbin.Loop }) {
			count++
		}
	}
	return count
}

func TestRandomJumpsGoWhereTheyDid(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: compiles many modules")
	}
	const functions = 400
	module := randomGoModule(1, functions)
	h, binary := newHost(t, wazero.NewRuntimeConfig()), module.Encode()
	h.refuelsLeft = math.MaxInt
	original := h.start(t, binary)
	for _, options := range []rewrite.Options{withFuel, withoutFuel} {
		result := rewritten(t, binary, options)
		if left := jumpsThroughTable(t, result); left == 0 || left > functions/2 {
			t.Errorf("%d of %d functions still jump through their table; want some, but not most", left, functions)
		}
		direct := h.start(t, result)
		for _, f := range module.Functions {
			for _, pc := range []uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 15, 17, 19, 23, math.MaxInt32, math.MaxUint32} {
				want, _ := outcome(t.Context(), original, f.Name, pc)
				if got, _ := outcome(t.Context(), direct, f.Name, pc); got != want {
					t.Fatalf("function %s from %d gave %s, want %s", f.Name, pc, got, want)
				}
			}
		}
	}
}

func TestAGoProgramPrintsWhatItDoesNatively(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds a Go program twice, and compiles it")
	}
	want, err := exec.Command("go", "run", "./testdata/workout").CombinedOutput()
	check(t, err)
	binary, err := os.ReadFile(testguest.Build(t, "./testdata/workout", "-buildmode=exe"))
	check(t, err)

	result := rewritten(t, binary, withFuel)
	// This fails, harmlessly but for speed, when Go changes the form of its functions.
	if before, after := jumpsThroughTable(t, binary), jumpsThroughTable(t, result); before < 500 || after > 0 {
		t.Errorf("%d functions jumped through their table, and %d still do", before, after)
	}
	if before, after := ifsWithCalls(t, binary), ifsWithCalls(t, result); before < 1000 || after > 0 {
		t.Errorf("it had %d exits, and %d are left", before, after)
	}
	metered := rewritten(t, binary, rewrite.Options{Meter: true, MaxTableEntries: withFuel.MaxTableEntries}) // Its addresses stay as they are.
	if loadsTwoWords := []byte{0xa7, 0x29, 0, 0, 0x20, 1, 0xa7, 0x29, 0, 0, 0x52}; bytes.Contains(binary, loadsTwoWords) || !bytes.Contains(metered, loadsTwoWords) {
		t.Error("Go's comparison of strings is no longer the one that the rewrite knows")
	}
	h := newHost(t, wazero.NewRuntimeConfig())
	h.refuelsLeft = math.MaxInt
	wasi_snapshot_preview1.MustInstantiate(t.Context(), h)
	var got strings.Builder
	_, err = h.InstantiateWithConfig(t.Context(), result, wazero.NewModuleConfig().WithSysNanotime().WithStderr(&got))
	if err != nil || got.String() != string(want) {
		t.Errorf("it printed\n%s\nand ended with %v; want\n%s", &got, err, want)
	}
}
