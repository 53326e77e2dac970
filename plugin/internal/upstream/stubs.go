package upstream

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

// Upstream's SDK exports every function, and the compiler reduces those that the
// plugin does not implement to "return 0". This file finds such stubs in the
// module's code, because calling one cannot tell it from a real success.

// Section IDs and the export kind of a function, in the WebAssembly binary format.
const (
	sectionImport = 2
	sectionExport = 7
	sectionCode   = 10
	kindFunction  = 0
	headerSize    = 8
)

// stubBodies have no locals, and return nothing, an i32 0 or an i64 0.
var stubBodies = []string{"\x00\x0b", "\x00\x41\x00\x0b", "\x00\x42\x00\x0b"}

// findStubs returns the calls whose exports are stubs. code is a module that has
// been instantiated, so it is valid and imports only functions.
func findStubs(code []byte) (stubs abi.Ops) {
	var imported int
	var bodies [][]byte
	indexes := map[string]int{}
	// The binary format's lengths and vectors are encoded as the guest interface's are.
	module := abi.NewDecoder(code[headerSize:])
	for bodies == nil {
		id, content := module.Uint(), module.Bytes()
		if len(content) == 0 {
			return 0
		}
		switch section := abi.NewDecoder(content); id {
		case sectionImport:
			imported = section.Len()
		case sectionExport:
			for range section.Len() {
				if name, kind, index := section.Text(), section.Uint(), section.Uint(); kind == kindFunction {
					indexes[name] = int(index)
				}
			}
		case sectionCode:
			for range section.Len() {
				bodies = append(bodies, section.Bytes())
			}
		}
	}
	for op, export := range exports {
		index, ok := indexes[export.name]
		if ok && export.name != "" && index >= imported && slices.Contains(stubBodies, string(bodies[index-imported])) {
			stubs |= 1 << op
		}
	}
	return stubs
}
