// Package wasmbin reads and writes the binary format of WebAssembly 2.0, for
// package rewrite. wazero's decoder is internal to it, and wabin, the library
// that was split from it, is no longer kept up.
//
// [Decode] a module, read a function's code with [Module.Instructions], change
// it, and [Module.Encode] the result.
//
// Decoding checks structure, and that every index of a type, function, global,
// local or label is in range, so that what a rewrite appends is out of the
// original code's reach. Type checking is left to the compiler.
package wasmbin

// Module is a decoded module. What no rewrite changes stays encoded. Of the
// custom sections, only the functions' names are kept.
type Module struct {
	Types   []FunctionType
	Imports []Import
	// Functions and Globals are the module's own. Imported ones are numbered before them.
	Functions []Function
	Globals   []Global
	Tables    []Table
	Exports   []Export
	// Start is the function that runs at instantiation, or nil.
	Start    *uint32
	Elements []Element
	// Names are the functions' names, by index.
	Names map[uint32]string

	// ImportedFunctions and ImportedGlobals count the Imports of those kinds.
	ImportedFunctions, ImportedGlobals uint32

	// These are whole sections, or nil.
	memories, dataCount, data []byte
}

// ValueType is a type's encoding.
type ValueType byte

// The types that a rewrite uses, and those that begin or end a range of valid ones.
const (
	I32       ValueType = 0x7f
	I64       ValueType = 0x7e
	v128      ValueType = 0x7b
	funcRef   ValueType = 0x70
	externRef ValueType = 0x6f
)

// FunctionType is a signature.
type FunctionType struct{ Params, Results []ValueType }

// Kind is what an import or an export is.
type Kind byte

// The kinds.
const (
	KindFunction Kind = 0
	KindTable    Kind = 1
	KindMemory   Kind = 2
	KindGlobal   Kind = 3
)

// Import is an import. Type is encoded; for a function it is an index into Types.
type Import struct {
	Module, Name string
	Kind         Kind
	Type         []byte
}

// Function is a function that the module defines.
type Function struct {
	Type uint32
	// Locals are numbered after the parameters.
	Locals []Locals
	// Code includes the final end instruction.
	Code []byte
}

// Locals are Count local variables of one type.
type Locals struct {
	Count uint32
	Type  ValueType
}

// Global is a global variable, and the code that gives its first value.
type Global struct {
	Type    ValueType
	Mutable bool
	Init    []Instruction
}

// Table is a table of references. Max is nil if it can grow without limit.
type Table struct {
	Type ValueType
	Min  uint32
	Max  *uint32
}

// Export is an export.
type Export struct {
	Name  string
	Kind  Kind
	Index uint32
}

// Element is a segment of a table's contents, as either functions or expressions.
type Element struct {
	// header is all that comes before the list.
	header      []byte
	Functions   []uint32
	Expressions [][]Instruction
}

// NumFunctions includes the imported ones.
func (m *Module) NumFunctions() uint32 { return m.ImportedFunctions + uint32(len(m.Functions)) }

// NumGlobals includes the imported ones.
func (m *Module) NumGlobals() uint32 { return m.ImportedGlobals + uint32(len(m.Globals)) }

// NumLocals includes the parameters.
func (m *Module) NumLocals(f *Function) uint32 {
	n := uint32(len(m.Types[f.Type].Params))
	for _, locals := range f.Locals {
		n += locals.Count
	}
	return n
}

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom    = 0
	sectionType      = 1
	sectionImport    = 2
	sectionFunction  = 3
	sectionTable     = 4
	sectionMemory    = 5
	sectionGlobal    = 6
	sectionExport    = 7
	sectionStart     = 8
	sectionElement   = 9
	sectionCode      = 10
	sectionData      = 11
	sectionDataCount = 12

	// subsectionFunctionNames is in the custom section called "name".
	subsectionFunctionNames = 1
	functionTypeTag         = 0x60
)
