package rewrite_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

// The locals of a random function. The first two are Go's.
const (
	pcLocal = iota
	spLocal
	visitsLocal
	pointerLocal
	firstWideLocal
	wideLocals = 3
)

const (
	pageSize = 1 << 16
	// playground is the memory that random code mostly stays in. It is small, so that accesses overlap.
	playground = 2048
	i64Load    = 0x29
	i64Store   = 0x37
)

// program writes random code that loads, stores, copies and fills through addresses of every form.
type program struct {
	*rand.Rand
	// usesStack is set for a function that follows Go's rules.
	usesStack bool
}

func (p program) wide() int { return firstWideLocal + p.IntN(wideLocals) }

// place is now and then so near the memory's end that some accesses fit and others do not.
func (p program) place() int64 {
	if p.IntN(150) == 0 {
		return pageSize - p.Int64N(200)
	}
	return p.Int64N(playground / 2)
}

func (p program) address() []byte {
	forms := [][]byte{
		w.I32Const(p.place()),
		w.Code(w.I64Const(p.place()), w.I32Wrap),
		w.LocalGet(pointerLocal),
		w.Code(w.I32Const(p.place()), w.LocalTee(pointerLocal)),
		w.Code(w.LocalGet(pointerLocal), w.I32Const(p.Int64N(64)), w.I32Add),
		w.Code(w.LocalGet(p.wide()), w.I32Wrap),
		w.Code(w.LocalGet(p.wide()), w.I32Wrap),
		w.Code(w.I64Const(p.place()), w.LocalTee(p.wide()), w.I32Wrap),
	}
	if p.usesStack {
		forms = append(forms, w.LocalGet(spLocal), w.Code(w.LocalGet(spLocal), w.I64ExtendU, w.I64Const(p.Int64N(200)), w.I64Add, w.I32Wrap))
	}
	return forms[p.IntN(len(forms))]
}

// value is an i64.
func (p program) value() []byte {
	loads := []byte{i64Load, 0x30, 0x31, 0x32, 0x33, 0x34, 0x35}
	load := w.Code(p.address(), w.Access(loads[p.IntN(len(loads))], p.IntN(100)))
	if p.usesStack && p.IntN(8) == 0 {
		return w.Code(load, w.LocalGet(spLocal), w.I64ExtendU, w.I64Add)
	}
	return w.Code(load, w.I64Const(p.Int64()), w.I64Add)
}

func (p program) condition() []byte {
	bit := w.Code(p.value(), w.I32Wrap, w.I32Const(1), w.I32And)
	if p.IntN(2) == 0 {
		return w.Code(bit, w.I64ExtendU, w.I64Eqz, w.I32Eqz)
	}
	return bit
}

// length lies on both sides of each limit in bulk.go.
func (p program) length() []byte {
	lengths := []int64{0, 1, 15, 16, 17, 31, 32, 33, 40, 127, 128, 129, 511, 512, 513}
	length := w.I32Const(lengths[p.IntN(len(lengths))])
	if p.IntN(3) == 0 {
		return w.Code(length, w.I32Const(0), w.I32Add)
	}
	return length
}

func (p program) statements(depth int) (code []byte) {
	for range p.IntN(5) {
		code = append(code, p.statement(depth)...)
	}
	return code
}

func (p program) statement(depth int) []byte {
	stores := []byte{i64Store, 0x3c, 0x3d, 0x3e}
	switch kind := p.IntN(14); {
	case kind == 0:
		return w.Code(p.address(), p.address(), p.length(), w.MemoryCopy)
	case kind == 1:
		return w.Code(p.address(), w.I32Const(p.Int64N(3)/2), p.length(), w.MemoryFill)
	case kind == 2 || kind == 3:
		return w.Code(w.I64Const(p.place()), w.LocalSet(p.wide()))
	case kind == 4 && depth > 0:
		return w.Code(p.condition(), w.If, p.statements(depth-1), w.End)
	case kind == 5 && depth > 0:
		return w.Code(p.condition(), w.If, p.statements(depth-1), w.Else, p.statements(depth-1), w.End)
	case kind == 6 && depth > 0:
		return w.Code(w.Block, p.statements(depth-1), p.condition(), w.BrIf(0), p.statements(depth-1), w.End)
	case kind == 7 && depth > 0 && !p.usesStack:
		return w.Code(w.Loop, p.statements(depth-1), countVisit(), w.I32Eqz, w.BrIf(0), w.End)
	case kind == 8 && depth > 0 && !p.usesStack:
		return w.Code(w.Block, w.Block, p.statements(depth-1), p.condition(), w.BrTable(0, 1), w.End, p.statements(depth-1), w.End)
	}
	return w.Code(p.address(), p.value(), w.Access(stores[p.IntN(len(stores))], p.IntN(100)))
}

// countVisit pushes whether the function has run for long enough.
func countVisit() []byte {
	return w.Code(w.LocalGet(visitsLocal), w.I32Const(1), w.I32Add, w.LocalTee(visitsLocal), w.I32Const(12), w.I32GtU)
}

func function(name int, body []byte) w.Function {
	return w.Function{Name: fmt.Sprint(name), Params: 1, Locals: firstWideLocal - 1, WideLocals: wideLocals, Result: w.I32, Body: body}
}

// The callees of a random Go function are the module's first three.
const (
	// movesStack returns with the stack elsewhere, as a call that has grown it may.
	movesStack = iota
	// unwinds and its twin leave a mark in memory, and have the caller return.
	unwinds
)

func goCallees() []w.Function {
	unwind := func(mark int64) w.Function {
		return w.Function{Params: 1, Result: w.I32, Body: w.Code(w.GlobalGet(0), w.I64Const(mark), w.Access(i64Store, 8), w.I32Const(1))}
	}
	move := w.Code(w.GlobalGet(0), w.I32Const(24), w.I32Add, w.I32Const(playground/2-1), w.I32And, w.I32Const(8), w.I32Add, w.GlobalSet(0), w.I32Const(0))
	return []w.Function{{Params: 1, Result: w.I32, Body: move}, unwind(1), unwind(2)}
}

var copyStackPointer = w.Code(w.GlobalGet(0), w.LocalSet(spLocal))

func (p program) goCall(callee, unwindLabel int) []byte {
	return w.Code(w.LocalGet(spLocal), w.I32Const(8), w.I32Sub, w.LocalTee(spLocal), w.GlobalSet(0),
		w.LocalGet(spLocal), w.I64Const(p.Int64()), w.Access(i64Store, 0),
		w.Call(callee, 0), copyStackPointer, w.BrIf(unwindLabel))
}

// goFunction follows Go's rules. It also returns the program counters at which it can be resumed.
func (p program) goFunction() (body []byte, entries []uint64) {
	n := 1 + p.IntN(10)
	var table []int
	for segment := range n {
		table = append(table, segment)
	}
	body = w.Code(copyStackPointer, w.Block, w.Loop, bytes.Repeat(w.Block, n), w.LocalGet(pcLocal), w.BrTable(table...))
	entries = []uint64{0}
	for segment := range n {
		loop := n - 1 - segment
		jump := func(depth int) []byte {
			return w.Code(w.I32Const(p.Int64N(int64(n))), w.LocalSet(pcLocal), w.Br(loop+depth))
		}
		body = append(body, w.End...)
		if p.IntN(10) == 0 { // As that of the deferred functions.
			body = append(body, p.goCall(movesStack, loop+1)...)
			entries = append(entries, uint64(segment), uint64(min(segment+1, n-1)))
			continue
		}
		body = w.Code(body, countVisit(), w.If, w.I32Const(0), w.Return, w.End, p.statements(1))
		if p.IntN(5) == 0 {
			body = w.Code(body, p.condition(), w.If, p.goCall(unwinds+p.IntN(2), loop+2), w.End, p.statements(0))
		}
		for range p.IntN(3) {
			body = w.Code(body, p.condition(), w.If, jump(1), w.End)
		}
		switch p.IntN(4) {
		case 0:
			body = append(body, jump(0)...)
		case 1:
			body = append(body, p.goCall(movesStack, loop+1)...)
			entries = append(entries, uint64(segment+1))
		}
	}
	// Go's last segment is empty, and is never entered.
	entries = slices.DeleteFunc(entries, func(pc uint64) bool { return pc >= uint64(n-1) && pc > 0 })
	return w.Code(body, w.End, w.I32Const(0), w.Return, w.End, w.I32Const(1)), entries
}

// compareRuns calls each exported function in the module and in its rewrite, from the same memory and stack.
func compareRuns(t *testing.T, random *rand.Rand, module w.Module, entries map[string][]uint64) {
	h := newHost(t, wazero.NewRuntimeConfig())
	h.refuelsLeft = math.MaxInt
	module.StackPointer = playground / 4
	module.Functions = append(module.Functions, w.Function{Name: "reset", Body: w.Code(w.I32Const(module.StackPointer), w.GlobalSet(0))})
	original := h.start(t, module.Encode())
	result := h.start(t, rewritten(t, module.Encode(), withFuel))
	content := make([]byte, pageSize)
	for i := range content {
		content[i] = byte(random.Uint32())
	}
	run := func(m api.Module, name string, pc uint64) string {
		_, err := m.ExportedFunction("reset").Call(t.Context())
		check(t, err)
		m.Memory().Write(0, content)
		described, _ := outcome(t.Context(), m, name, pc)
		return described
	}
	runs, traps := 0, 0
	for name, pcs := range entries {
		for _, pc := range pcs {
			want, got := run(original, name, pc), run(result, name, pc)
			if got != want {
				t.Fatalf("function %s from %d gave %s, want %s", name, pc, got, want)
			}
			runs++
			if strings.Contains(want, "out of bounds") {
				traps++
			}
		}
	}
	if traps == 0 || traps > runs/2 {
		t.Errorf("%d of %d runs went out of bounds; want some, but not most", traps, runs)
	}
}

func TestRandomAccessesDoWhatTheyDid(t *testing.T) {
	p := program{Rand: rand.New(rand.NewPCG(1, 0))}
	var module w.Module
	entries := map[string][]uint64{}
	for i := range 1500 {
		f := function(i, w.Code(p.statements(3), p.statements(3), p.value(), w.I32Wrap))
		module.Functions = append(module.Functions, f)
		entries[f.Name] = []uint64{0}
	}
	compareRuns(t, p.Rand, module, entries)
}

func TestRandomGoFunctionsDoWhatTheyDid(t *testing.T) {
	p := program{Rand: rand.New(rand.NewPCG(2, 0)), usesStack: true}
	module := w.Module{Functions: goCallees(), StackPointer: 1}
	entries := map[string][]uint64{}
	for i := range 600 {
		body, pcs := p.goFunction()
		f := function(i, body)
		module.Functions = append(module.Functions, f)
		entries[f.Name] = pcs
	}
	if before, after := ifsWithCalls(t, module.Encode()), ifsWithCalls(t, rewritten(t, module.Encode(), withoutFuel)); before == 0 || after > 0 {
		t.Errorf("it had %d exits, and %d are left; were its functions taken for Go's?", before, after)
	}
	compareRuns(t, p.Rand, module, entries)
}

// A tool such as wasm-opt keeps Go's table, and uses the stack pointer's local for other things too.
func TestAFunctionThatBreaksGosRulesCanBeEnteredAnywhere(t *testing.T) {
	body := w.Code(copyStackPointer, w.Loop, w.Block, w.Block, w.LocalGet(pcLocal), w.BrTable(0, 1), w.End,
		w.I32Const(7), w.LocalSet(spLocal), w.End, w.End, w.LocalGet(spLocal))
	module := w.Module{Functions: []w.Function{function(0, body)}, StackPointer: 64}
	m := newHost(t, wazero.NewRuntimeConfig()).start(t, rewritten(t, module.Encode(), withoutFuel))
	for pc, want := range []uint64{7, 64} {
		got, err := m.ExportedFunction("0").Call(t.Context(), uint64(pc))
		if err != nil || got[0] != want {
			t.Errorf("from %d it gave %d and %v, want %d", pc, got, err, want)
		}
	}
}

// ifsWithCalls counts the ifs that end as one of Go's calls does.
func ifsWithCalls(t *testing.T, binary []byte) (count int) {
	for _, code := range functionsOf(t, binary) {
		var open []wasmbin.Opcode
		for at, in := range code[:len(code)-1] {
			switch in.Op {
			case wasmbin.Block, wasmbin.Loop, wasmbin.If:
				open = append(open, in.Op)
			case wasmbin.End:
				if open[len(open)-1] == wasmbin.If && code[at-1].Op == wasmbin.BrIf && code[at-2].Op == wasmbin.LocalSet && code[at-2].Arg == spLocal {
					count++
				}
				open = open[:len(open)-1]
			}
		}
	}
	return count
}
