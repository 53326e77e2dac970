package rewrite

import (
	"bytes"
	"fmt"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file makes a module count fuel, about one unit for each instruction, in a
// new global. Code pays in advance for its longest path: at the head of each loop,
// and on entry to the functions that cost.go picks. Some pay again on return. When the fuel
// runs out the module calls the host, where a deadline can be checked and Go can preempt it.

// The import that a module that counts fuel calls when it has run out. Its type
// is () → i32. It returns [Fuel] to let the module go on, or traps.
const (
	HostModule = "schedbench/sandbox"
	RefuelName = "refuel"
)

const (
	// Fuel lasts for up to about a millisecond.
	Fuel = 1 << 21
	// maxPayment leaves a loop enough to go on with after it has refuelled.
	maxPayment = Fuel / 2
	// importFuel is the price of a call to the host, whose work is not counted.
	importFuel = Fuel / 32
	// A bulk instruction costs one unit for each 1<<bulkShift bytes or table entries.
	bulkShift = 2
)

// fuelWriter writes functions with their payments.
type fuelWriter struct {
	wasmbin.Writer
	m *wasmbin.Module
	// onEntry and onReturn are what each function costs at those two moments.
	onEntry, onReturn costs
	// fuel and length are the new globals. length holds a bulk instruction's operand while it pays.
	fuel, length uint32
	// refuel is the new import.
	refuel uint32
}

func countFuel(m *wasmbin.Module) error {
	onEntry, onReturn, err := computeCosts(m)
	if err != nil {
		return err
	}
	// All code has been read by now, so none of it refers to the new globals.
	w := fuelWriter{m: m, onEntry: onEntry, onReturn: onReturn, fuel: m.AddGlobal(wasmbin.I32), length: m.AddGlobal(wasmbin.I32), refuel: m.ImportedFunctions}
	err = eachFunction(m, func(i int, code []wasmbin.Instruction) {
		w.Bytes = w.Bytes[:0]
		w.function(i, code)
		m.Functions[i].Code = bytes.Clone(w.Bytes)
	})
	nameByIndex(m)
	m.AddImport(HostModule, RefuelName, wasmbin.FunctionType{Results: []wasmbin.ValueType{wasmbin.I32}})
	return err
}

// nameByIndex names the functions that have no name and no export after their
// index in the original, which is how a profile or a stack trace should show them.
func nameByIndex(m *wasmbin.Module) {
	exported := map[uint32]bool{}
	for _, e := range m.Exports {
		if e.Kind == wasmbin.KindFunction {
			exported[e.Index] = true
		}
	}
	for i := m.ImportedFunctions; i < m.NumFunctions(); i++ {
		if m.Names[i] == "" && !exported[i] {
			m.Names[i] = fmt.Sprintf("wasm-function[%d]", i)
		}
	}
}

func (w *fuelWriter) function(i int, code []wasmbin.Instruction) {
	if cost := &w.onEntry[i]; cost.paysItself {
		w.pay(cost.fuel)
		w.Op(wasmbin.End)
	}
	cost := &w.onReturn[i]
	if !cost.paysItself {
		w.body(code)
		return
	}
	// The function's own end closes this block, so every way out comes to the payment.
	w.Block(w.m, w.m.Types[w.m.Functions[i].Type].Results)
	w.body(code)
	w.pay(cost.fuel)
	w.Op(wasmbin.End)
	w.Op(wasmbin.End)
}

// body writes a function's code. Each return becomes a branch to its outermost label.
func (w *fuelWriter) body(code []wasmbin.Instruction) {
	loops := w.loopCosts(code)
	var depth uint32
	for at, in := range code {
		switch in.Op {
		case wasmbin.Block, wasmbin.Loop, wasmbin.If:
			depth++
		case wasmbin.End:
			depth--
		}
		switch {
		case in.Op == wasmbin.Return:
			w.Op(wasmbin.Br, depth)
		case in.Op == wasmbin.Call && in.Arg < w.m.ImportedFunctions:
			w.Copy(in)
			w.pay(importFuel)
			w.Op(wasmbin.End)
		case in.Op == wasmbin.Call || in.Op == wasmbin.RefFunc:
			w.Op(in.Op, w.m.ShiftedIndex(in.Arg))
		case in.Op == wasmbin.Loop:
			w.Copy(in)
			w.pay(loops[at])
			if in.Arg == wasmbin.EmptyBlockType {
				// Going round again keeps the slow path from merging into the fast one,
				// where the compiler would reload every register.
				w.Op(wasmbin.Br, 1)
			}
			w.Op(wasmbin.End)
		case paysByLength(code, at):
			w.payByLength()
			w.Copy(in)
		default:
			w.Copy(in)
		}
	}
}

// loopCosts returns the cost of one iteration of each loop, by its position, without that of the loops inside it.
func (w *fuelWriter) loopCosts(code []wasmbin.Instruction) map[int]int64 {
	loops := map[int]int64{}
	eachWithLoop(code, func(at, loop int) {
		if loop == noLoop {
			return
		}
		fuel := instructionFuel(code, at)
		if in := code[at]; in.Op == wasmbin.Call && in.Arg >= w.m.ImportedFunctions {
			fuel += w.onEntry.prepaid(in.Arg - w.m.ImportedFunctions)
		}
		loops[loop] += fuel
	})
	return loops
}

// pay writes a payment. It leaves open the if block that refuels.
func (w *fuelWriter) pay(amount int64) {
	w.Op(wasmbin.GlobalGet, w.fuel)
	w.I32Const(int32(min(amount, maxPayment)))
	w.subtractAndRefuel()
}

// payByLength writes a payment for the length that is on top of the stack, and leaves it there.
func (w *fuelWriter) payByLength() {
	w.Op(wasmbin.GlobalSet, w.length)
	w.Op(wasmbin.GlobalGet, w.length)
	w.Op(wasmbin.GlobalGet, w.fuel)
	w.Op(wasmbin.GlobalGet, w.length)
	w.I32Const(bulkShift)
	w.Op(wasmbin.I32ShrU)
	w.subtractAndRefuel()
	w.Op(wasmbin.End)
}

// subtractAndRefuel takes the fuel and an amount from the stack.
func (w *fuelWriter) subtractAndRefuel() {
	w.Op(wasmbin.I32Sub)
	w.Op(wasmbin.GlobalSet, w.fuel)
	w.Op(wasmbin.GlobalGet, w.fuel)
	w.I32Const(0)
	w.Op(wasmbin.I32LtS)
	w.Op(wasmbin.If, wasmbin.EmptyBlockType)
	w.Op(wasmbin.Call, w.refuel)
	w.Op(wasmbin.GlobalSet, w.fuel)
}
