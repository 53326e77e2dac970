package rewrite

import "github.com/schedbench/schedbench/plugin/internal/wasmbin"

// This file recognises a call as Go's compiler writes it:
//
//	SP -= 8; store the return address at SP
//	call                           its result says whether the stack is being unwound
//	global.get SP; local.set 1     the callee may have moved the stack
//	br_if                          to the function's end, to go on unwinding

// The stack pointer is in a global, and each function has a copy of it in a local.
const (
	spGlobal = 0
	spLocal  = 1
)

// followsGoRules reports whether a function with Go's table of segments is as the compiler wrote it: its
// copy of the stack pointer holds nothing else, and is renewed after every call. Only then can one
// rely on what the compiler promises. A tool such as wasm-opt leaves the table and not the rest.
func followsGoRules(m *wasmbin.Module, code []wasmbin.Instruction) bool {
	if m.ImportedGlobals > 0 || len(m.Globals) == 0 || m.Globals[spGlobal].Type != wasmbin.I32 || !copiesStackPointer(code) {
		return false
	}
	for at, in := range code {
		broken := false
		switch in.Op {
		case wasmbin.Call, wasmbin.CallIndirect:
			broken = !copiesStackPointer(code[at+1:])
		case wasmbin.LocalSet:
			broken = in.Arg == spLocal && !copiesStackPointer(code[at-1:])
		case wasmbin.LocalTee:
			broken = in.Arg == spLocal && (code[at+1].Op != wasmbin.GlobalSet || code[at+1].Arg != spGlobal)
		}
		if broken {
			return false
		}
	}
	return true
}

var stackPointerCopy = []wasmbin.Opcode{wasmbin.GlobalGet, wasmbin.LocalSet}

func copiesStackPointer(code []wasmbin.Instruction) bool {
	return startsWith(code, stackPointerCopy) && code[0].Arg == spGlobal && code[1].Arg == spLocal
}

// isLocal reports whether an instruction reads or writes that local.
func isLocal(in wasmbin.Instruction, local uint32) bool {
	return (in.Op == wasmbin.LocalGet || in.Op == wasmbin.LocalSet || in.Op == wasmbin.LocalTee) && in.Arg == local
}

var returnAddressPush = []wasmbin.Opcode{
	wasmbin.LocalGet, wasmbin.I32Const, wasmbin.I32Sub, wasmbin.LocalTee, wasmbin.GlobalSet,
	wasmbin.LocalGet, wasmbin.I64Const, wasmbin.I64Store,
}

// isReturnAddressPush reports whether code starts as a call does.
func isReturnAddressPush(code []wasmbin.Instruction) bool {
	if !startsWith(code, returnAddressPush) {
		return false
	}
	return code[0].Arg == spLocal && code[1].Arg == stackBias && code[3].Arg == spLocal && code[4].Arg == spGlobal &&
		code[5].Arg == spLocal && code[7].Arg == 0
}

// endsWithCall reports whether code ends as a call does.
func endsWithCall(code []wasmbin.Instruction) bool {
	n := len(code)
	return n >= 4 && (code[n-4].Op == wasmbin.Call || code[n-4].Op == wasmbin.CallIndirect) &&
		copiesStackPointer(code[n-3:]) && code[n-1].Op == wasmbin.BrIf
}

// canResumeAt reports whether Go's runtime may enter a function at a segment. It does so at the
// start, after a call, and at a call: after a recovered panic, that of the deferred functions.
func (d *dispatch) canResumeAt(segment int) bool {
	code := d.segments[segment].code
	for len(code) > 0 && code[0].Op == wasmbin.Nop {
		code = code[1:]
	}
	return segment == 0 || segment == d.segmentAt(0) || endsWithCall(d.segments[segment-1].code) || isReturnAddressPush(code)
}
