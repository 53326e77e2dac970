package wasmbin

import (
	"encoding/binary"
	"maps"
	"slices"
)

// Writer builds a function's code.
type Writer struct{ Bytes []byte }

// Copy writes instructions as they were read.
func (w *Writer) Copy(instructions ...Instruction) {
	for _, in := range instructions {
		w.Bytes = append(w.Bytes, in.Bytes...)
	}
}

// Op writes an instruction of one byte, followed by unsigned immediates.
func (w *Writer) Op(op Opcode, immediates ...uint32) {
	w.byte(byte(op))
	for _, immediate := range immediates {
		w.u32(immediate)
	}
}

// Access writes a load or a store, with no promise of alignment.
func (w *Writer) Access(op Opcode, offset uint32) {
	if op>>8 == prefixVector {
		w.byte(byte(prefixVector))
	}
	w.Op(op, 0, offset)
}

// V128Zero writes a constant of 16 zero bytes.
func (w *Writer) V128Zero() {
	w.byte(byte(prefixVector))
	w.Op(v128Const)
	w.raw(make([]byte, 16))
}

// I32Const writes a constant.
func (w *Writer) I32Const(value int32) { w.constant(I32Const, int64(value)) }

// I64Const writes a constant.
func (w *Writer) I64Const(value int64) { w.constant(I64Const, value) }

func (w *Writer) constant(op Opcode, value int64) {
	w.Op(op)
	for ; value < -64 || value > 63; value >>= 7 {
		w.byte(byte(value) | 0x80)
	}
	w.byte(byte(value) & 0x7f)
}

// Block opens a block with results and no parameters. For several results it adds a type to m.
func (w *Writer) Block(m *Module, results []ValueType) {
	switch len(results) {
	case 0:
		w.Op(Block, EmptyBlockType)
	case 1:
		w.Op(Block)
		w.valueType(results[0])
	default:
		w.constant(Block, int64(len(m.Types)))
		m.Types = append(m.Types, FunctionType{Results: results})
	}
}

// BrTable writes a br_table. The last label is the default.
func (w *Writer) BrTable(labels []uint32) {
	w.Op(BrTable, uint32(len(labels)-1))
	for _, label := range labels {
		w.u32(label)
	}
}

func (w *Writer) byte(b byte)           { w.Bytes = append(w.Bytes, b) }
func (w *Writer) raw(b []byte)          { w.Bytes = append(w.Bytes, b...) }
func (w *Writer) u32(n uint32)          { w.Bytes = binary.AppendUvarint(w.Bytes, uint64(n)) }
func (w *Writer) valueType(t ValueType) { w.byte(byte(t)) }

func (w *Writer) name(name string) {
	w.u32(uint32(len(name)))
	w.Bytes = append(w.Bytes, name...)
}

func (w *Writer) flag(set bool) {
	if set {
		w.byte(1)
	} else {
		w.byte(0)
	}
}

// sized writes content after its size.
func (w *Writer) sized(content func()) {
	start := len(w.Bytes)
	content()
	w.Bytes = slices.Insert(w.Bytes, start, binary.AppendUvarint(nil, uint64(len(w.Bytes)-start))...)
}

func writeVector[T any](w *Writer, list []T, item func(T)) {
	w.u32(uint32(len(list)))
	for _, value := range list {
		item(value)
	}
}

// writeSection writes a section that is a vector, unless it is empty.
func writeSection[T any](w *Writer, id byte, list []T, item func(T)) {
	if len(list) > 0 {
		w.byte(id)
		w.sized(func() { writeVector(w, list, item) })
	}
}

func (w *Writer) rawSection(id byte, content []byte) {
	if content != nil {
		w.byte(id)
		w.sized(func() { w.raw(content) })
	}
}

// Encode returns the module in the binary format.
func (m *Module) Encode() []byte {
	size := len(m.data)
	for i, f := range m.Functions {
		size += len(f.Code) + len(m.Names[m.ImportedFunctions+uint32(i)])
	}
	w := &Writer{append(make([]byte, 0, size+size/8), header...)}
	writeSection(w, sectionType, m.Types, w.functionType)
	writeSection(w, sectionImport, m.Imports, w.importEntry)
	writeSection(w, sectionFunction, m.Functions, func(f Function) { w.u32(f.Type) })
	writeSection(w, sectionTable, m.Tables, w.table)
	w.rawSection(sectionMemory, m.memories)
	writeSection(w, sectionGlobal, m.Globals, w.global)
	writeSection(w, sectionExport, m.Exports, w.export)
	if m.Start != nil {
		w.rawSection(sectionStart, binary.AppendUvarint(nil, uint64(*m.Start)))
	}
	writeSection(w, sectionElement, m.Elements, w.element)
	w.rawSection(sectionDataCount, m.dataCount)
	writeSection(w, sectionCode, m.Functions, w.code)
	w.rawSection(sectionData, m.data)
	if len(m.Names) > 0 {
		w.byte(sectionCustom)
		w.sized(func() {
			w.name("name")
			writeSection(w, subsectionFunctionNames, slices.Sorted(maps.Keys(m.Names)), func(index uint32) {
				w.u32(index)
				w.name(m.Names[index])
			})
		})
	}
	return w.Bytes
}

func (w *Writer) functionType(t FunctionType) {
	w.byte(functionTypeTag)
	writeVector(w, t.Params, w.valueType)
	writeVector(w, t.Results, w.valueType)
}

func (w *Writer) importEntry(entry Import) {
	w.name(entry.Module)
	w.name(entry.Name)
	w.byte(byte(entry.Kind))
	w.raw(entry.Type)
}

func (w *Writer) table(t Table) {
	w.valueType(t.Type)
	w.flag(t.Max != nil)
	if w.u32(t.Min); t.Max != nil {
		w.u32(*t.Max)
	}
}

func (w *Writer) global(g Global) {
	w.valueType(g.Type)
	w.flag(g.Mutable)
	w.Copy(g.Init...)
}

func (w *Writer) export(e Export) {
	w.name(e.Name)
	w.byte(byte(e.Kind))
	w.u32(e.Index)
}

func (w *Writer) element(e Element) {
	if w.raw(e.header); e.Expressions == nil {
		writeVector(w, e.Functions, w.u32)
	} else {
		writeVector(w, e.Expressions, func(expression []Instruction) { w.Copy(expression...) })
	}
}

func (w *Writer) code(f Function) {
	w.sized(func() {
		writeVector(w, f.Locals, func(locals Locals) {
			w.u32(locals.Count)
			w.valueType(locals.Type)
		})
		w.raw(f.Code)
	})
}
