package wasmbin

// This file says what the instructions on numbers do to the operand stack and to memory.

// accessSizes has the bytes that each opcode from i32.load to i64.store32 reads or writes.
var accessSizes = [i64Store32 - i32Load + 1]uint32{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}

// AccessSize returns the bytes that a load or a store of a number covers, and 0 for any other instruction.
func (op Opcode) AccessSize() uint32 {
	if op < i32Load || op > i64Store32 {
		return 0
	}
	return accessSizes[op-i32Load]
}

// binaryOperators are the ranges of numeric instructions that take two operands. The others take one.
var binaryOperators = [...]struct{ first, last Opcode }{
	{0x46, 0x4f}, // i32.eq to i32.ge_u
	{0x51, 0x66}, // i64.eq to f64.ge
	{0x6a, 0x78}, // i32.add to i32.rotr
	{0x7c, 0x8a}, // i64.add to i64.rotr
	{0x92, 0x98}, // f32.add to f32.copysign
	{0xa0, 0xa6}, // f64.add to f64.copysign
}

// Arity returns how many operands an instruction takes and how many results it leaves. It knows
// those that compute with numbers, variables and memory, after which the next instruction always runs.
// For any other, such as a branch, a call or memory.grow, ok is false.
func (op Opcode) Arity() (operands, results int, ok bool) {
	switch op {
	case Nop:
		return 0, 0, true
	case LocalGet, GlobalGet, I32Const, I64Const, F32Const, F64Const:
		return 0, 1, true
	case LocalSet, GlobalSet, Drop:
		return 1, 0, true
	case LocalTee:
		return 1, 1, true
	case Select:
		return 3, 1, true
	case MemoryCopy, MemoryFill:
		return 3, 0, true
	}
	switch {
	case i32Load <= op && op < i32Store:
		return 1, 1, true
	case i32Store <= op && op <= i64Store32:
		return 2, 0, true
	case op < I32Eqz || op > i64Extend32S:
		return 0, 0, false
	}
	for _, r := range binaryOperators {
		if r.first <= op && op <= r.last {
			return 2, 1, true
		}
	}
	return 1, 1, true
}
