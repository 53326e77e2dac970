package guestprof

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"

	"github.com/tetratelabs/wazero/api"
)

func nameOf(def api.FunctionDefinition) string {
	switch {
	case def.GoFunction() != nil:
		return def.DebugName()
	case def.Name() != "":
		return def.Name()
	case len(def.ExportNames()) > 0:
		return def.ExportNames()[0]
	}
	return fmt.Sprintf("wasm-function[%d]", def.Index())
}

// Go's table of functions, as debug/gosym reads it, starts with this header: a
// magic number, padding, and the sizes of an instruction and a pointer.
const (
	goTableHeader = "\xf1\xff\xff\xff\x00\x00\x01\x08"
	// The header goes on with the offsets at which the names start and end.
	goNamesStart, goNamesEnd = 32, 40
)

// readGoNames adds the real names of a Go guest's functions to names, under those
// of its name section, where the linker has made "a/b.(*T).M" into "a_b.__T_.M".
// The real ones are in the guest's memory, for its stack traces.
func readGoNames(module api.Module, names map[string]string) {
	memory := module.Memory()
	if memory == nil || reflect.ValueOf(memory).IsNil() { // wazero returns a typed nil.
		return
	}
	all, _ := memory.Read(0, memory.Size())
	for {
		at := bytes.Index(all, []byte(goTableHeader))
		if at < 0 || len(all)-at < goNamesEnd+8 {
			return
		}
		table := all[at:]
		start := binary.LittleEndian.Uint64(table[goNamesStart:])
		end := binary.LittleEndian.Uint64(table[goNamesEnd:])
		if start < end && end <= uint64(len(table)) {
			for name := range strings.SplitSeq(string(table[start:end]), "\x00") {
				names[strings.Map(asGoLinkerDoes, name)] = name
			}
			return
		}
		all = table[1:]
	}
}

func asGoLinkerDoes(r rune) rune {
	if r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}
