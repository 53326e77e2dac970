package wasmbin_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

func withBody(body ...[]byte) []byte {
	return w.Module{Functions: []w.Function{{Name: "f", Locals: 1, Body: w.Code(body...)}}, Data: "data"}.Encode()
}

func instructions(binary []byte) ([]wasmbin.Instruction, error) {
	m, err := wasmbin.Decode(binary)
	if err != nil || len(m.Functions) == 0 {
		return nil, err
	}
	return m.Instructions(nil, 0)
}

// If the two disagreed on where an instruction ends, a loop could hide in another's immediates.
func TestEveryOpcodeIsAsLongAsWazeroReadsIt(t *testing.T) {
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = runtime.Close(t.Context()) }()
	// No instruction is valid that takes the first byte of this f64.const as an immediate.
	tail := w.Code([]byte{0x44}, bytes.Repeat([]byte{0xff}, 8), w.Return)
	module := func(opcode []byte, zeros int) []byte {
		return withBody(w.Unreachable, opcode, make([]byte, zeros), tail)
	}
	accepted := func(opcode []byte, zeros int) bool {
		_, err := runtime.CompileModule(t.Context(), module(opcode, zeros))
		return err == nil
	}
	opcodes := [][]byte{{0x1c, 1, w.I32}, w.NullFunc} // Their immediates cannot be zeros.
	for b := range byte(255) {
		opcodes = append(opcodes, []byte{0xfc, b & 0x7f}, []byte{0xfd, b}, []byte{0xfe, b})
		if b < 0xfc {
			opcodes = append(opcodes, []byte{b})
		}
	}
	agreed := map[string]bool{}
	for _, opcode := range append(opcodes, []byte{0xfd, 0xff}) {
		const longest = 16
		if !accepted(opcode, longest) {
			continue
		}
		code, err := instructions(module(opcode, longest))
		if err != nil {
			t.Errorf("%x: %v", opcode, err)
			continue
		}
		if n := len(code[1].Bytes) - len(opcode); !accepted(opcode, n) || n > 0 && accepted(opcode, n-1) {
			t.Errorf("%x: wazero does not read %d bytes of immediates", opcode, n)
		}
		agreed[string(opcode)] = true
	}
	// WebAssembly 2.0 has 437. The others need blocks, or a data count section.
	if len(agreed) < 425 {
		t.Errorf("only %d opcodes were compared", len(agreed))
	}
}

func TestEncodeUndoesDecode(t *testing.T) {
	binary := w.Module{Data: "data", Start: new(1), Functions: []w.Function{
		{Module: "m", Name: "import", Params: 2, Result: w.I64}, {Locals: 200, Body: bytes.Repeat(w.Forever, 100)}, {Name: "export"},
	}}.Encode()
	binary = append(binary, "\x00\x0b\x04name\x01\x04\x01\x01\x01f"...)
	m, err := wasmbin.Decode(binary)
	if err != nil {
		t.Fatal(err)
	}
	if got := m.Encode(); !bytes.Equal(got, binary) || m.Names[1] != "f" {
		t.Errorf("got  %x\nwant %x, with the names %v", got, binary, m.Names)
	}
}

func TestMalformedModulesAreRefused(t *testing.T) {
	good := withBody()
	for want, binary := range map[string][]byte{
		"version 1":                                  []byte("\x00asm\x0d\x00\x01\x00"),
		"it is cut short":                            good[:len(good)-1],
		"section 1, at byte 8: it is cut short":      w.Code(good[:8], []byte{1, 5, 0xff, 0xff, 0xff, 0xff, 0x0f}),
		"out of order":                               w.Code(good, []byte{1, 1, 0}),
		"function 0 has no code":                     w.Code(good[:8], []byte{1, 4, 1, 0x60, 0, 0, 3, 2, 1, 0}),
		"more than 50000 locals":                     w.Module{Functions: []w.Function{{Locals: 1 << 31}}}.Encode(),
		"function 0: there is no local 1":            withBody(w.LocalGet(1)),
		"there is no label 2":                        withBody(w.Block, w.BrTable(0, 2, 1), w.End),
		"there is no type 1":                         withBody([]byte{0x02, 1}, w.End),
		"4294967296 does not fit":                    withBody(w.Call(1 << 32)),
		"the type 0x63 is not":                       withBody([]byte{0x1c, 1, 0x63, 0x03}),
		"1 bytes are left over":                      withBody(w.End),
		"instruction 0x12 is not in WebAssembly 2.0": withBody([]byte{0x12, 0}),
	} {
		if _, err := instructions(binary); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestProducers(t *testing.T) {
	const section = "\x00\x39\x09producers\x02\x08language\x01\x01C\x00\x0cprocessed-by\x02\x05clang\x0219\x03opt\x00"
	module := append(withBody(), section...)
	module[len(module)-len(section)+1] = byte(len(section) - 2)
	if got := strings.Join(wasmbin.Producers(module), "; "); got != "clang 19; opt" {
		t.Errorf("got %q", got)
	}
	for length := range module {
		if got := wasmbin.Producers(module[:length]); got != nil {
			t.Errorf("the first %d bytes gave %q", length, got)
		}
	}
}
