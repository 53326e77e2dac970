package rewrite

import "github.com/schedbench/schedbench/plugin/internal/wasmbin"

// This file is the part of checks.go that deals with Go's stack, which is in linear memory and takes
// most of a function's accesses. A function's frame and arguments exist whichever way it goes, so one
// probe covers all of them, until a call, which may move the stack.

// stackBias is how far below the stack pointer its local is kept. A call
// stores its return address there, and an offset cannot be negative.
const stackBias = 8

func (w *checkWriter) probeStack() {
	if !w.stackProbed {
		w.probe(spLocal, w.stackLimit)
		w.stackProbed = true
	}
}

// stackPointer writes a local.get, local.set or local.tee of the stack pointer.
func (w *checkWriter) stackPointer(op wasmbin.Opcode) {
	if op == wasmbin.LocalGet {
		w.Op(wasmbin.LocalGet, spLocal)
		w.I32Const(stackBias)
		w.Op(wasmbin.I32Add)
		return
	}
	if op == wasmbin.LocalTee {
		w.Op(wasmbin.LocalTee, w.local(toLocal))
		w.Op(wasmbin.LocalGet, w.local(toLocal))
	}
	w.I32Const(stackBias)
	w.Op(wasmbin.I32Sub)
	w.Op(wasmbin.LocalSet, spLocal)
	w.stackProbed = false
}

// pushReturnAddress stands for the instructions that [isReturnAddressPush] has found, and returns their number.
// The local already holds the lowered stack pointer, so the store shares the frame's check.
func (w *checkWriter) pushReturnAddress(code []wasmbin.Instruction) int {
	w.Op(wasmbin.LocalGet, spLocal)
	w.Op(wasmbin.GlobalSet, spGlobal)
	w.Op(wasmbin.LocalGet, spLocal)
	w.Copy(code[len(returnAddressPush)-2 : len(returnAddressPush)]...)
	w.Op(wasmbin.LocalGet, spLocal)
	w.stackPointer(wasmbin.LocalSet)
	return len(returnAddressPush)
}
