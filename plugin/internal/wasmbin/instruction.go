package wasmbin

import (
	"fmt"
	"math"
)

// Opcode is an instruction's first byte or, after a prefix, the prefix and the number that follows it.
type Opcode uint16

// The opcodes that a rewrite reads or writes, and those that begin or end a range with the same immediates.
const (
	Unreachable  Opcode = 0x00
	Nop          Opcode = 0x01
	Block        Opcode = 0x02
	Loop         Opcode = 0x03
	If           Opcode = 0x04
	Else         Opcode = 0x05
	End          Opcode = 0x0b
	Br           Opcode = 0x0c
	BrIf         Opcode = 0x0d
	BrTable      Opcode = 0x0e
	Return       Opcode = 0x0f
	Call         Opcode = 0x10
	CallIndirect Opcode = 0x11
	Drop         Opcode = 0x1a
	Select       Opcode = 0x1b
	selectTyped  Opcode = 0x1c
	LocalGet     Opcode = 0x20
	LocalSet     Opcode = 0x21
	LocalTee     Opcode = 0x22
	GlobalGet    Opcode = 0x23
	GlobalSet    Opcode = 0x24
	tableGet     Opcode = 0x25
	tableSet     Opcode = 0x26
	i32Load      Opcode = 0x28
	I32Load8U    Opcode = 0x2d
	i32Store     Opcode = 0x36
	I64Store     Opcode = 0x37
	i64Store32   Opcode = 0x3e
	memorySize   Opcode = 0x3f
	memoryGrow   Opcode = 0x40
	I32Const     Opcode = 0x41
	I64Const     Opcode = 0x42
	F32Const     Opcode = 0x43
	F64Const     Opcode = 0x44
	I32Eqz       Opcode = 0x45
	I32LtS       Opcode = 0x48
	I32LtU       Opcode = 0x49
	I32GtU       Opcode = 0x4b
	I32LeU       Opcode = 0x4d
	I64Eqz       Opcode = 0x50
	I32Add       Opcode = 0x6a
	I32Sub       Opcode = 0x6b
	I32ShrU      Opcode = 0x76
	I64Add       Opcode = 0x7c
	I32Wrap      Opcode = 0xa7
	I64ExtendU   Opcode = 0xad
	i64Extend32S Opcode = 0xc4
	refNull      Opcode = 0xd0
	refIsNull    Opcode = 0xd1
	RefFunc      Opcode = 0xd2

	prefixMisc      Opcode = 0xfc
	i64TruncSatF64U Opcode = 0xfc07
	MemoryInit      Opcode = 0xfc08
	MemoryCopy      Opcode = 0xfc0a
	MemoryFill      Opcode = 0xfc0b
	TableInit       Opcode = 0xfc0c
	TableCopy       Opcode = 0xfc0e
	TableFill       Opcode = 0xfc11

	prefixVector      Opcode = 0xfd
	V128Load          Opcode = 0xfd00
	V128Store         Opcode = 0xfd0b
	v128Const         Opcode = 0xfd0c
	i8x16Shuffle      Opcode = 0xfd0d
	i8x16ExtractLaneS Opcode = 0xfd15
	f64x2ReplaceLane  Opcode = 0xfd22
	v128Load8Lane     Opcode = 0xfd54
	v128Store64Lane   Opcode = 0xfd5b
	v128Load32Zero    Opcode = 0xfd5c
	v128Load64Zero    Opcode = 0xfd5d
)

// EmptyBlockType is the type of a block with no parameters and no results.
const EmptyBlockType = 0x40

// Instruction is one instruction.
type Instruction struct {
	Op Opcode
	// Arg is the function, global, local or label that it refers to, the value of an
	// i32.const, the offset of a number's load or store, or the first byte of a block's type.
	Arg uint32
	// Bytes is its whole encoding.
	Bytes []byte
}

// Labels returns a br_table's labels. The last is the default.
func (in Instruction) Labels() []uint32 {
	r := reader{data: in.Bytes[1:]}
	return append(vector(&r, r.u32), r.u32())
}

// Uint31 returns the value of an i32.const or an i64.const, if that is from 0 to 2³¹-1.
func (in Instruction) Uint31() (value uint32, ok bool) {
	if in.Op != I32Const && in.Op != I64Const {
		return 0, false
	}
	r := reader{data: in.Bytes[1:]}
	bits, _ := r.leb(10)
	negative := in.Bytes[len(in.Bytes)-1]&0x40 != 0
	return uint32(bits), !negative && bits <= math.MaxInt32
}

// Instructions reads the code of m.Functions[i], and appends it to list.
func (m *Module) Instructions(list []Instruction, i int) ([]Instruction, error) {
	f := &m.Functions[i]
	d := decoder{reader: reader{data: f.Code}, m: m, locals: m.NumLocals(f)}
	list = d.expression(list)
	if err := d.end(); err != nil {
		return nil, fmt.Errorf("function %d: %w", m.ImportedFunctions+uint32(i), err)
	}
	return list, nil
}

// expression appends instructions to list, up to and including the outermost end.
func (d *decoder) expression(list []Instruction) []Instruction {
	for d.labels = 1; d.labels > 0 && d.err == nil; {
		start := d.at
		op, arg := d.instruction()
		list = append(list, Instruction{op, arg, d.since(start)})
	}
	return list
}

func (d *decoder) instruction() (op Opcode, arg uint32) {
	switch op = Opcode(d.byte()); op {
	case Unreachable, Nop, Else, Return, Drop, Select, refIsNull:
	case Block, Loop, If:
		arg = d.blockType()
		d.labels++
	case End:
		d.labels--
	case Br, BrIf:
		arg = d.index("label", d.labels)
	case BrTable:
		d.each(func() { d.index("label", d.labels) })
		d.index("label", d.labels)
	case Call, RefFunc:
		arg = d.functionIndex()
	case CallIndirect:
		d.typeIndex()
		d.u32()
	case selectTyped:
		d.each(func() { d.valueType() })
	case LocalGet, LocalSet, LocalTee:
		arg = d.index("local", d.locals)
	case GlobalGet, GlobalSet:
		arg = d.globalIndex()
	case tableGet, tableSet, memorySize, memoryGrow:
		d.u32()
	case refNull:
		if t := d.valueType(); t != funcRef && t != externRef {
			d.failf("ref.null has the type %#02x", t)
		}
	case I32Const:
		arg = uint32(d.s33())
	case I64Const:
		d.leb(10)
	case F32Const:
		d.bytes(4)
	case F64Const:
		d.bytes(8)
	case prefixMisc:
		op = d.miscInstruction()
	case prefixVector:
		op = d.vectorInstruction()
	default:
		if i32Load <= op && op <= i64Store32 {
			arg = d.memoryArgument()
		} else if op < I32Eqz || op > i64Extend32S {
			d.failf("the instruction %#02x is not in WebAssembly 2.0", op)
		}
	}
	return op, arg
}

// blockType reads no result, one result, or the index of a function's type.
func (d *decoder) blockType() (firstByte uint32) {
	start := d.at
	switch value := d.s33(); {
	case d.err != nil:
		return 0
	case value >= int64(len(d.m.Types)):
		d.failf("there is no type %d", value)
	case value < 0 && d.data[start] != EmptyBlockType:
		d.at = start
		d.valueType()
	}
	return uint32(d.data[start])
}

// memoryArgument reads an alignment and an offset.
func (d *decoder) memoryArgument() (offset uint32) {
	d.u32()
	return d.u32()
}

func (d *decoder) miscInstruction() Opcode {
	op := prefixMisc<<8 | Opcode(d.index("instruction 0xfc", uint32(TableFill&0xff)+1))
	if op > i64TruncSatF64U {
		d.u32()
	}
	if op == MemoryInit || op == MemoryCopy || op == TableInit || op == TableCopy {
		d.u32()
	}
	return op
}

// vectorInstruction reads one byte of opcode, as wazero does. From 0x80 on the
// format has a second byte, 0x01, which both then take for a nop. Reading it any
// other way would let a module show the compiler instructions that it hides from us.
func (d *decoder) vectorInstruction() Opcode {
	op := prefixVector<<8 | Opcode(d.byte())
	switch {
	case op <= V128Store || op == v128Load32Zero || op == v128Load64Zero:
		d.memoryArgument()
	case op == v128Const || op == i8x16Shuffle:
		d.bytes(16)
	case i8x16ExtractLaneS <= op && op <= f64x2ReplaceLane:
		d.byte()
	case v128Load8Lane <= op && op <= v128Store64Lane:
		d.memoryArgument()
		d.byte()
	}
	return op
}
