package wasmbin

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// maxLocals is the limit of the WebAssembly JavaScript interface, which compilers
// keep to. Without one, a few bytes could ask for gigabytes.
const maxLocals = 50_000

// sectionOrder is the order in which sections must come.
var sectionOrder = []byte{sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData}

// Decode reads a module, which keeps references into binary. The functions'
// code is not read until [Module.Instructions].
func Decode(binary []byte) (*Module, error) {
	if !bytes.HasPrefix(binary, []byte(header)) {
		return nil, errors.New("it does not start as a module of version 1 of the binary format")
	}
	m, file := &Module{Names: map[uint32]string{}}, reader{data: binary, at: len(header)}
	for allowed := sectionOrder; file.more(); {
		at := file.at
		id, content := file.byte(), file.sized()
		d := decoder{m: m, reader: reader{data: content, err: file.err}}
		if i := slices.Index(allowed, id); i >= 0 {
			allowed = allowed[i+1:]
		} else if id != sectionCustom {
			d.failf("it is out of order, or not in WebAssembly 2.0")
		}
		d.section(id)
		if err := d.end(); err != nil {
			return nil, fmt.Errorf("section %d, at byte %d: %w", id, at, err)
		}
	}
	if i := slices.IndexFunc(m.Functions, func(f Function) bool { return f.Code == nil }); i >= 0 {
		return nil, fmt.Errorf("function %d has no code", m.ImportedFunctions+uint32(i))
	}
	return m, nil
}

// decoder reads a section or a function's code, and checks its indexes against the module so far.
type decoder struct {
	reader
	m *Module
	// locals and labels are how many the next instruction can refer to.
	locals, labels uint32
}

func (d *decoder) typeIndex() uint32     { return d.index("type", uint32(len(d.m.Types))) }
func (d *decoder) functionIndex() uint32 { return d.index("function", d.m.NumFunctions()) }
func (d *decoder) globalIndex() uint32   { return d.index("global", d.m.NumGlobals()) }

func (d *decoder) section(id byte) {
	r, m := &d.reader, d.m
	switch id {
	case sectionCustom:
		name := d.name()
		if content := d.bytes(uint32(len(d.data) - d.at)); name == "name" {
			d.names(&reader{data: content})
		}
	case sectionType:
		m.Types = vector(r, d.functionType)
	case sectionImport:
		m.Imports = vector(r, d.importEntry)
	case sectionFunction:
		m.Functions = vector(r, func() Function { return Function{Type: d.typeIndex()} })
	case sectionTable:
		m.Tables = vector(r, d.table)
	case sectionMemory:
		d.each(func() { d.limits() })
		m.memories = d.data
	case sectionGlobal:
		d.each(func() { m.Globals = append(m.Globals, Global{d.valueType(), d.flag(), d.expression(nil)}) })
	case sectionExport:
		m.Exports = vector(r, d.export)
	case sectionStart:
		m.Start = new(d.functionIndex())
	case sectionElement:
		m.Elements = vector(r, d.element)
	case sectionDataCount:
		d.u32()
		m.dataCount = d.data
	case sectionCode:
		d.code()
	case sectionData:
		d.each(d.dataSegment)
		m.data = d.data
	}
}

func (d *decoder) functionType() FunctionType {
	if tag := d.byte(); tag != functionTypeTag {
		d.failf("a type of kind %#x is not in WebAssembly 2.0", tag)
	}
	return FunctionType{vector(&d.reader, d.valueType), vector(&d.reader, d.valueType)}
}

func (d *decoder) importEntry() Import {
	entry := Import{Module: d.name(), Name: d.name(), Kind: Kind(d.byte())}
	start := d.at
	switch entry.Kind {
	case KindFunction:
		d.typeIndex()
		d.m.ImportedFunctions++
	case KindTable:
		d.table()
	case KindMemory:
		d.limits()
	case KindGlobal:
		d.valueType()
		d.flag()
		d.m.ImportedGlobals++
	default:
		d.failf("an import of kind %d is not in WebAssembly 2.0", entry.Kind)
	}
	entry.Type = d.since(start)
	return entry
}

func (d *decoder) table() Table {
	t := Table{Type: d.valueType()}
	t.Min, t.Max = d.limits()
	return t
}

func (d *decoder) export() Export {
	e := Export{Name: d.name(), Kind: Kind(d.byte())}
	switch e.Kind {
	case KindFunction:
		e.Index = d.functionIndex()
	case KindGlobal:
		e.Index = d.globalIndex()
	default:
		e.Index = d.u32()
	}
	return e
}

// The flags of element and data segments.
const (
	segmentPassive     = 1 << 0
	segmentHasIndex    = 1 << 1 // For a passive element segment, this means declarative.
	segmentExpressions = 1 << 2
)

// segmentPlace reads where an active segment goes.
func (d *decoder) segmentPlace(flags uint32) {
	if flags&segmentPassive != 0 {
		return
	}
	if flags&segmentHasIndex != 0 {
		d.u32()
	}
	d.expression(nil)
}

func (d *decoder) element() Element {
	start := d.at
	flags := d.index("kind of element segment", 8)
	d.segmentPlace(flags)
	if flags&(segmentPassive|segmentHasIndex) != 0 {
		d.byte() // The elements' type.
	}
	e := Element{header: d.since(start)}
	if flags&segmentExpressions != 0 {
		e.Expressions = vector(&d.reader, func() []Instruction { return d.expression(nil) })
	} else {
		e.Functions = vector(&d.reader, d.functionIndex)
	}
	return e
}

func (d *decoder) dataSegment() {
	d.segmentPlace(d.index("kind of data segment", 3))
	d.sized()
}

func (d *decoder) code() {
	if n := d.u32(); n != uint32(len(d.m.Functions)) {
		d.failf("it has code for %d functions, but %d are declared", n, len(d.m.Functions))
	}
	for i := 0; i < len(d.m.Functions) && d.err == nil; i++ {
		f, body, total := &d.m.Functions[i], reader{data: d.sized()}, uint64(0)
		f.Locals = vector(&body, func() Locals {
			locals := Locals{body.u32(), body.valueType()}
			if total += uint64(locals.Count); total > maxLocals {
				body.failf("it has more than %d locals", maxLocals)
			}
			return locals
		})
		if f.Code = body.data[body.at:]; body.err != nil {
			d.failf("function %d: %w", d.m.ImportedFunctions+uint32(i), body.err)
		}
	}
}

// names reads the name section. The specification says that an error in it
// must not make the module invalid, so the names up to that point are kept.
func (d *decoder) names(section *reader) {
	for section.more() {
		if id, r := section.byte(), (reader{data: section.sized()}); id == subsectionFunctionNames {
			r.each(func() {
				if index, name := r.u32(), r.name(); r.err == nil {
					d.m.Names[index] = name
				}
			})
		}
	}
}
