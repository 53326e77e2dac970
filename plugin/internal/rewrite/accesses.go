package rewrite

import (
	"math"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file finds a function's memory accesses whose address is a variable plus a constant, for checks.go.

// baseKind is what an address is reckoned from.
type baseKind uint8

const (
	// noBase marks an instruction at which no such address starts.
	noBase baseKind = iota
	// fromZero is a constant address.
	fromZero
	// fromLocal is an i32 local, and fromWideLocal an i64 one, in which Go keeps its pointers.
	fromLocal
	fromWideLocal
	// fromStack is Go's stack pointer.
	fromStack
)

type base struct {
	kind  baseKind
	local uint32
}

// address is the operand of a load, a store, a copy or a fill.
type address struct {
	base
	// length is the number of instructions that compute it. The first may be a local.tee.
	length int
	// limit is where the access ends, counted from the base.
	limit uint32
	// reach is the highest limit of the accesses to the same base that are certain to follow, and
	// of this one. It is 0 if an earlier access has all those in its reach.
	reach uint32
}

// note is what is known about one instruction.
type note struct {
	// address is the one whose code starts here.
	address address
	// offsets are what this instruction must add to its first two operands, once they are bare bases.
	offsets [2]uint32
	// fillsWithZero is set for a memory.fill whose value is 0.
	fillsWithZero bool
}

// operand is the code that has pushed a value. It is empty if that is not known.
type operand struct{ start, end int }

// accessFinder reads one function.
type accessFinder struct {
	code []wasmbin.Instruction
	isGo bool
	// notes has an entry for each instruction.
	notes []note
	// stackLimit is the highest limit of all accesses to Go's stack.
	stackLimit uint32
}

// find follows the operand stack through each straight run of code.
func (f *accessFinder) find() {
	var stack []operand
	for at, in := range f.code {
		taken, results, ok := in.Op.Arity()
		if !ok {
			stack = stack[:0]
			continue
		}
		var operands [3]operand
		for i := taken - 1; i >= 0 && len(stack) > 0; i-- {
			operands[i] = stack[len(stack)-1]
			stack = stack[:len(stack)-1]
		}
		f.noteInstruction(at, operands)
		switch {
		case results == 0:
		case taken == 0 || in.Op == wasmbin.LocalTee || operands[0].end == 0:
			stack = append(stack, operand{at, at + 1})
		default:
			stack = append(stack, operand{operands[0].start, at + 1})
		}
	}
	f.findReaches()
}

func (f *accessFinder) noteInstruction(at int, operands [3]operand) {
	in := f.code[at]
	note := &f.notes[at]
	if size := in.Op.AccessSize(); size > 0 {
		note.offsets[0] = f.noteAddress(operands[0], in.Arg, size)
		return
	}
	if in.Op == wasmbin.MemoryFill {
		value := f.code[operands[1].start:operands[1].end]
		note.fillsWithZero = hasOps(value, wasmbin.I32Const) && value[0].Arg == 0
	}
	if length, ok := shortLength(f.code, at, note); ok {
		note.offsets[0] = f.noteAddress(operands[0], 0, length)
		if in.Op == wasmbin.MemoryCopy {
			note.offsets[1] = f.noteAddress(operands[1], 0, length)
		}
	}
}

// noteAddress notes an access of size bytes at an offset from the operand. It returns the offset from the base.
func (f *accessFinder) noteAddress(o operand, offset, size uint32) uint32 {
	base, constant := f.split(f.code[o.start:o.end])
	limit := uint64(constant) + uint64(offset) + uint64(size)
	if base.kind == noBase || limit > math.MaxInt32 {
		return offset
	}
	f.notes[o.start].address = address{base: base, length: o.end - o.start, limit: uint32(limit)}
	if base.kind == fromStack {
		f.stackLimit = max(f.stackLimit, uint32(limit))
	}
	return constant + offset
}

// split returns the base and the constant of which code computes the sum.
func (f *accessFinder) split(code []wasmbin.Instruction) (b base, constant uint32) {
	if len(code) == 0 {
		return base{}, 0
	}
	first, rest := code[0], code[1:]
	if constant, ok := first.Uint31(); ok && (len(rest) == 0 || hasOps(rest, wasmbin.I32Wrap)) {
		return base{kind: fromZero}, constant
	}
	switch {
	case first.Op != wasmbin.LocalGet && first.Op != wasmbin.LocalTee:
	case f.isGo && first.Arg == spLocal:
		return splitStackAddress(first, rest)
	case len(rest) == 0:
		return base{fromLocal, first.Arg}, 0
	case hasOps(rest, wasmbin.I32Wrap) && first.Arg < maxWideLocals:
		return base{fromWideLocal, first.Arg}, 0
	}
	return base{}, 0
}

func splitStackAddress(first wasmbin.Instruction, rest []wasmbin.Instruction) (b base, constant uint32) {
	switch {
	case first.Op != wasmbin.LocalGet:
	case len(rest) == 0 || hasOps(rest, wasmbin.I64ExtendU, wasmbin.I32Wrap):
		return base{fromStack, spLocal}, stackBias
	case hasOps(rest, wasmbin.I64ExtendU, wasmbin.I64Const, wasmbin.I64Add, wasmbin.I32Wrap):
		if constant, ok := rest[1].Uint31(); ok {
			return base{fromStack, spLocal}, stackBias + constant
		}
	}
	return base{}, 0
}

// findReaches groups the accesses to each base that lie in one straight run, with no change to the base between them.
func (f *accessFinder) findReaches() {
	firstOf := map[base]*address{}
	for at, in := range f.code {
		_, _, isStraight := in.Op.Arity()
		switch {
		case len(firstOf) == 0:
		case !isStraight:
			clear(firstOf)
		case in.Op == wasmbin.LocalSet || in.Op == wasmbin.LocalTee:
			delete(firstOf, base{fromLocal, in.Arg})
			delete(firstOf, base{fromWideLocal, in.Arg})
		}
		a := &f.notes[at].address
		if a.kind == noBase || a.kind == fromStack {
			continue
		}
		first := firstOf[a.base]
		if first == nil {
			first = a
			firstOf[a.base] = a
		}
		first.reach = max(first.reach, a.limit)
	}
}

// hasOps reports whether code is just those instructions.
func hasOps(code []wasmbin.Instruction, ops ...wasmbin.Opcode) bool {
	if len(code) != len(ops) {
		return false
	}
	for i, op := range ops {
		if code[i].Op != op {
			return false
		}
	}
	return true
}

func startsWith(code []wasmbin.Instruction, ops []wasmbin.Opcode) bool {
	return len(code) >= len(ops) && hasOps(code[:len(ops)], ops...)
}
