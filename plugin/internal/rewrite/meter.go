package rewrite

import (
	"bytes"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file makes a module add up the fuel that it really burns: one unit for each instruction
// that runs. Every basic block starts by adding its own cost to a new global. That slows a guest
// too much for the time limit, which therefore pays in advance for the longest path (fuel.go).

// MeterName is the export of a metered module that has the fuel burnt so far. It is a global of type i64.
const MeterName = "schedbench/burnt"

// meterWriter writes functions whose blocks count themselves.
type meterWriter struct {
	wasmbin.Writer
	// burnt and length are the new globals. length holds a bulk instruction's operand while it is counted.
	burnt, length uint32
}

func meter(m *wasmbin.Module) error {
	// The code is read before the globals exist, so that none of it can refer to them.
	w := meterWriter{burnt: m.NumGlobals(), length: m.NumGlobals() + 1}
	err := eachFunction(m, func(i int, code []wasmbin.Instruction) {
		w.Bytes = w.Bytes[:0]
		w.function(code)
		m.Functions[i].Code = bytes.Clone(w.Bytes)
	})
	m.AddGlobal(wasmbin.I64)
	m.AddGlobal(wasmbin.I32)
	m.Exports = append(m.Exports, wasmbin.Export{Name: MeterName, Kind: wasmbin.KindGlobal, Index: w.burnt})
	return err
}

func (w *meterWriter) function(code []wasmbin.Instruction) {
	start := 0
	for at, in := range code {
		if endsBlock(in.Op) {
			w.block(code[start : at+1])
			start = at + 1
		}
	}
}

// block writes instructions that all run if the first does.
func (w *meterWriter) block(code []wasmbin.Instruction) {
	var cost int64
	for _, in := range code {
		if !isFree(in.Op) {
			cost++
		}
	}
	if cost > 0 {
		w.I64Const(cost)
		w.add()
	}
	for _, in := range code {
		if isBulk(in.Op) {
			w.addLength()
		}
		w.Copy(in)
	}
}

// addLength counts the length that is on top of the stack, and leaves it there.
func (w *meterWriter) addLength() {
	w.Op(wasmbin.GlobalSet, w.length)
	w.Op(wasmbin.GlobalGet, w.length)
	w.Op(wasmbin.GlobalGet, w.length)
	w.I32Const(bulkShift)
	w.Op(wasmbin.I32ShrU)
	w.Op(wasmbin.I64ExtendU)
	w.add()
}

// add takes an amount from the stack.
func (w *meterWriter) add() {
	w.Op(wasmbin.GlobalGet, w.burnt)
	w.Op(wasmbin.I64Add)
	w.Op(wasmbin.GlobalSet, w.burnt)
}

// endsBlock reports whether the instruction after one can be skipped, or reached in another way.
func endsBlock(op wasmbin.Opcode) bool {
	switch op {
	case wasmbin.Loop, wasmbin.If, wasmbin.Else, wasmbin.End, wasmbin.Br, wasmbin.BrIf, wasmbin.BrTable, wasmbin.Return, wasmbin.Unreachable:
		return true
	}
	return false
}

// isFree reports whether an instruction only gives the code its structure, and compiles to nothing.
func isFree(op wasmbin.Opcode) bool {
	switch op {
	case wasmbin.Block, wasmbin.Loop, wasmbin.Else, wasmbin.End, wasmbin.Nop, wasmbin.Drop:
		return true
	}
	return false
}
