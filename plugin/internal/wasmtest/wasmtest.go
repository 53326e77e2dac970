// Package wasmtest assembles small WebAssembly modules for the tests of the plugin
// and its packages. They take no time to build or to compile. It shares no code
// with package wasmbin, which it is used to test.
package wasmtest

import (
	"encoding/binary"
	"slices"
)

// Value types.
const (
	I32 = 0x7f
	I64 = 0x7e
)

// Instructions without immediates. Block, Loop and If have no parameters or results.
var (
	Unreachable = []byte{0x00}
	Block       = []byte{0x02, 0x40}
	Loop        = []byte{0x03, 0x40}
	If          = []byte{0x04, 0x40}
	Else        = []byte{0x05}
	End         = []byte{0x0b}
	Return      = []byte{0x0f}
	Drop        = []byte{0x1a}
	I32Load     = []byte{0x28, 2, 0}
	I32Store    = []byte{0x36, 2, 0}
	MemoryGrow  = []byte{0x40, 0}
	I32Eqz      = []byte{0x45}
	I32GtU      = []byte{0x4b}
	I32Add      = []byte{0x6a}
	I32Sub      = []byte{0x6b}
	I32Mul      = []byte{0x6c}
	I32And      = []byte{0x71}
	I64Eqz      = []byte{0x50}
	I64Add      = []byte{0x7c}
	I64Shl      = []byte{0x86}
	I32Wrap     = []byte{0xa7}
	I64ExtendU  = []byte{0xad}
	MemoryCopy  = []byte{0xfc, 0x0a, 0, 0}
	MemoryFill  = []byte{0xfc, 0x0b, 0}
	TableGrow   = []byte{0xfc, 0x0f, 0}
	NullFunc    = []byte{0xd0, 0x70}
	// Forever is a loop that never ends.
	Forever = Code(Loop, Br(0), End)
)

// Code joins instructions.
func Code(parts ...[]byte) []byte { return slices.Concat(parts...) }

func unsigned(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func signed(b []byte, n int64) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}

func withIndex(opcode byte) func(int) []byte {
	return func(index int) []byte { return append([]byte{opcode}, unsigned(index)...) }
}

// Instructions that take an index.
var (
	Br        = withIndex(0x0c)
	BrIf      = withIndex(0x0d)
	LocalGet  = withIndex(0x20)
	LocalSet  = withIndex(0x21)
	LocalTee  = withIndex(0x22)
	GlobalGet = withIndex(0x23)
	GlobalSet = withIndex(0x24)
	RefFunc   = withIndex(0xd2)
)

// Access is the load or the store with that opcode.
func Access(opcode byte, offset int) []byte { return append([]byte{opcode, 0}, unsigned(offset)...) }

// I32Const pushes n.
func I32Const(n int64) []byte { return signed([]byte{0x41}, n) }

// I64Const pushes n.
func I64Const(n int64) []byte { return signed([]byte{0x42}, n) }

// Call calls a function, with i32 arguments after any already on the stack.
func Call(function int, arguments ...int64) (code []byte) {
	for _, n := range arguments {
		code = append(code, I32Const(n)...)
	}
	return Code(code, withIndex(0x10)(function))
}

// CallIndirect calls a function through the table, at its own index.
func CallIndirect(function int) []byte {
	return Code(I32Const(int64(function)), withIndex(0x11)(function), []byte{0})
}

// BrTable branches to one of the labels. The last is the default.
func BrTable(labels ...int) []byte {
	code := withIndex(0x0e)(len(labels) - 1)
	for _, label := range labels {
		code = append(code, unsigned(label)...)
	}
	return code
}

// Function is an import if it has a Module. Otherwise it is exported if it has a Name.
type Function struct {
	Module, Name string
	// Params and Locals are numbers of i32s. A Result of 0 is none.
	Params, Locals int
	// WideLocals are i64s, which come after the others.
	WideLocals int
	Result     byte
	Body       []byte
}

// Module has one page of memory, which is exported; one i64 global, which starts
// as 0; and a table with every function at its own index.
type Module struct {
	// Functions start with the imports. Each has a type of its own, at its own index.
	Functions []Function
	// Data is the start of the memory.
	Data string
	// Start is the function that runs at instantiation, or nil.
	Start *int
	// StackPointer, unless it is 0, makes the global an i32 that starts as that.
	StackPointer int64
}

func sized(b []byte) []byte { return append(unsigned(len(b)), b...) }

func vector(items ...[]byte) []byte { return Code(unsigned(len(items)), Code(items...)) }

func section(id byte, items ...[]byte) []byte { return append([]byte{id}, sized(vector(items...))...) }

// Encode returns the module in the binary format.
func (m Module) Encode() []byte {
	var types, imports, functions, bodies, elements [][]byte
	exports := [][]byte{Code(sized([]byte("memory")), []byte{2, 0})}
	for i, f := range m.Functions {
		var results []byte
		if f.Result != 0 {
			results = []byte{f.Result}
		}
		types = append(types, Code([]byte{0x60}, sized(slices.Repeat([]byte{I32}, f.Params)), sized(results)))
		elements = append(elements, unsigned(i))
		entry := Code(sized([]byte(f.Name)), []byte{0}, unsigned(i))
		if f.Module != "" {
			imports = append(imports, Code(sized([]byte(f.Module)), entry))
			continue
		}
		functions = append(functions, unsigned(i))
		bodies = append(bodies, sized(Code(vector(append(unsigned(f.Locals), I32), append(unsigned(f.WideLocals), I64)), f.Body, End)))
		if f.Name != "" {
			exports = append(exports, entry)
		}
	}
	var start []byte
	if m.Start != nil {
		start = append([]byte{8}, sized(unsigned(*m.Start))...)
	}
	global := Code([]byte{I64, 1}, I64Const(0), End)
	if m.StackPointer != 0 {
		global = Code([]byte{I32, 1}, I32Const(m.StackPointer), End)
	}
	atZero := Code([]byte{0}, I32Const(0), End)
	return Code([]byte("\x00asm\x01\x00\x00\x00"), section(1, types...), section(2, imports...), section(3, functions...),
		section(4, Code([]byte{0x70, 0}, unsigned(len(elements)))), section(5, []byte{0, 1}), section(6, global),
		section(7, exports...), start, section(9, Code(atZero, vector(elements...))), section(10, bodies...), section(11, Code(atZero, sized([]byte(m.Data)))))
}

// CallTree returns functions, to be numbered from first, of which each calls the
// next twice. Calling the first makes 2^depth calls, with no loop or recursion.
func CallTree(first, depth int) []Function {
	tree := make([]Function, depth+1)
	for i := range depth {
		tree[i].Body = Code(Call(first+i+1), Call(first+i+1))
	}
	return tree
}
