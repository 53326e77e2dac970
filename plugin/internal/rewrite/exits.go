package rewrite

import (
	"slices"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file is the part of checks.go that moves a Go function's exits out of its way.
//
// An exit is an if that holds nothing but a call. Go writes one to panic at a nil pointer, and one to
// grow the stack, and neither comes back: the function is unwound, and perhaps entered again. They are
// much of its code. Also, where the two ways meet again after each, wazero forgets all its checks.
// So the exits to each callee become branches to one copy of the call, at the function's end.

// exitCall is what follows the return address in an exit.
var exitCall = []wasmbin.Opcode{wasmbin.I32Const, wasmbin.Call, wasmbin.GlobalGet, wasmbin.LocalSet, wasmbin.BrIf, wasmbin.End}

// exit is one exit's arguments.
type exit struct {
	returnAddress wasmbin.Instruction
	callee        uint32
}

// exitLength is the number of an exit's instructions.
var exitLength = 1 + len(returnAddressPush) + len(exitCall)

// exitAt returns the exit with which code starts.
func exitAt(code []wasmbin.Instruction) (exit, bool) {
	if code[0].Op != wasmbin.If || !isReturnAddressPush(code[1:]) {
		return exit{}, false
	}
	push, call := code[1:], code[1+len(returnAddressPush):]
	if !startsWith(call, exitCall) || call[0].Arg != 0 {
		return exit{}, false
	}
	return exit{returnAddress: push[len(returnAddressPush)-2], callee: call[1].Arg}, true
}

// openExits opens a block around the whole function for each callee, so that no label within it changes.
func (w *checkWriter) openExits() {
	for at := range w.code {
		e, isExit := exitAt(w.code[at:])
		if isExit && !slices.Contains(w.exitCallees, e.callee) {
			w.exitCallees = append(w.exitCallees, e.callee)
			w.Op(wasmbin.Block, wasmbin.EmptyBlockType)
		}
	}
}

func (w *checkWriter) exit(e exit) {
	w.Copy(e.returnAddress)
	w.Op(wasmbin.LocalSet, w.returnAddressLocal())
	// The first callee's block is the innermost, and comes in the place of the function's own label.
	w.Op(wasmbin.BrIf, uint32(len(w.labels)-1+slices.Index(w.exitCallees, e.callee)))
}

// closeExits writes the calls. It goes before the function's own end.
func (w *checkWriter) closeExits() {
	for _, callee := range w.exitCallees {
		w.Op(wasmbin.Return)
		w.Op(wasmbin.End)

		w.Op(wasmbin.GlobalGet, spGlobal)
		w.I32Const(stackBias)
		w.Op(wasmbin.I32Sub)
		w.Op(wasmbin.GlobalSet, spGlobal)
		w.Op(wasmbin.GlobalGet, spGlobal)
		w.Op(wasmbin.LocalGet, w.returnAddressLocal())
		w.Access(wasmbin.I64Store, 0)
		w.I32Const(0)
		w.Op(wasmbin.Call, callee) // Its result, that the stack is being unwound, is the function's.
	}
}
