package wasmbin

import (
	"encoding/binary"
)

// AddGlobal appends a mutable [I32] or [I64] that starts as 0, and returns its index.
func (m *Module) AddGlobal(t ValueType) uint32 {
	constant := I32Const
	if t == I64 {
		constant = I64Const
	}
	zero := []Instruction{{Op: constant, Bytes: []byte{byte(constant), 0}}, {Op: End, Bytes: []byte{byte(End)}}}
	m.Globals = append(m.Globals, Global{Type: t, Mutable: true, Init: zero})
	return m.NumGlobals() - 1
}

// ShiftedIndex returns the index that a function will have after [Module.AddImport].
func (m *Module) ShiftedIndex(function uint32) uint32 {
	if function >= m.ImportedFunctions {
		return function + 1
	}
	return function
}

// AddImport appends an imported function, which moves all the module's own
// functions up by one. It updates every reference to them but those in the
// functions' code, which the caller has rewritten with [Module.ShiftedIndex].
func (m *Module) AddImport(module, name string, t FunctionType) {
	for _, g := range m.Globals {
		m.shiftExpression(g.Init)
	}
	for i, e := range m.Exports {
		if e.Kind == KindFunction {
			m.Exports[i].Index = m.ShiftedIndex(e.Index)
		}
	}
	if m.Start != nil {
		*m.Start = m.ShiftedIndex(*m.Start)
	}
	for _, e := range m.Elements {
		for i, function := range e.Functions {
			e.Functions[i] = m.ShiftedIndex(function)
		}
		for _, expression := range e.Expressions {
			m.shiftExpression(expression)
		}
	}
	names := make(map[uint32]string, len(m.Names))
	for function, name := range m.Names {
		if function < m.NumFunctions() {
			names[m.ShiftedIndex(function)] = name
		}
	}
	m.Names = names
	m.Imports = append(m.Imports, Import{module, name, KindFunction, binary.AppendUvarint(nil, uint64(len(m.Types)))})
	m.Types = append(m.Types, t)
	m.ImportedFunctions++
}

func (m *Module) shiftExpression(expression []Instruction) {
	for i, in := range expression {
		if in.Op == RefFunc {
			var w Writer
			w.Op(RefFunc, m.ShiftedIndex(in.Arg))
			expression[i] = Instruction{RefFunc, m.ShiftedIndex(in.Arg), w.Bytes}
		}
	}
}
