package wasmbin_test

import (
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

var zeros = [][]byte{w.I32Const(0), w.I64Const(0), {0x43, 0, 0, 0, 0}, {0x44, 0, 0, 0, 0, 0, 0, 0, 0}}

// withOperands returns the code that pushes count zeros, for each choice of their types.
func withOperands(count int) [][]byte {
	if count == 0 {
		return [][]byte{nil}
	}
	var all [][]byte
	for _, first := range withOperands(count - 1) {
		for _, zero := range zeros {
			all = append(all, w.Code(first, zero))
		}
	}
	return all
}

// wazero must accept each instruction with the operands and the results that Arity gives it,
// and an access must fit at the end of memory, and not a byte further.
func TestEffectsAreWazeros(t *testing.T) {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = runtime.Close(t.Context()) }()
	run := func(body []byte) (valid bool, err error) {
		m, err := runtime.Instantiate(t.Context(), w.Module{Functions: []w.Function{{Name: "f", Body: body}}}.Encode())
		if err != nil {
			return false, err
		}
		_, err = m.ExportedFunction("f").Call(t.Context())
		return true, err
	}
	const firstAccess, firstNumeric, lastNumeric, pageSize = 0x28, 0x45, 0xc4, 1 << 16
	for op := wasmbin.Opcode(firstAccess); op <= lastNumeric; op++ {
		size := int(op.AccessSize())
		if size == 0 && op < firstNumeric {
			continue
		}
		operands, results, _ := op.Arity()
		code := func(push []byte, offset int) []byte {
			instruction := []byte{byte(op)}
			if size > 0 {
				instruction = w.Access(byte(op), offset)
			}
			return w.Code(push, instruction, w.Drop[:results])
		}
		accepted := false
		for _, push := range withOperands(operands) {
			valid, atEnd := run(code(push, pageSize-size))
			_, beyond := run(code(push, pageSize-size+1))
			accepted = accepted || valid
			if valid && size > 0 && (atEnd != nil || beyond == nil) {
				t.Errorf("%#x does not cover %d bytes: at the end it gave %v, and beyond it %v", op, size, atEnd, beyond)
			}
		}
		if !accepted {
			t.Errorf("%#x does not take %d operands and leave %d results", op, operands, results)
		}
	}
}
