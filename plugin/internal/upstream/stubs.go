package upstream

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// stubBodies are the code of functions that return nothing, an i32 0 and an i64 0.
var stubBodies = []string{"\x0b", "\x41\x00\x0b", "\x42\x00\x0b"}

// findStubs returns the calls whose exports do nothing but return 0.
//
// Upstream's SDK exports every function, and TinyGo reduces those that the plugin does
// not implement to just that. Only the code tells: a call's 0 could be a real success.
func findStubs(code []byte) (stubs abi.Ops, err error) {
	module, err := wasmbin.Decode(code)
	if err != nil {
		return 0, err
	}
	isStub := map[string]bool{}
	for _, export := range module.Exports {
		if export.Kind == wasmbin.KindFunction && export.Index >= module.ImportedFunctions {
			isStub[export.Name] = slices.Contains(stubBodies, string(module.Functions[export.Index-module.ImportedFunctions].Code))
		}
	}
	for op, export := range exports {
		if export.name != "" && isStub[export.name] {
			stubs |= 1 << op
		}
	}
	return stubs, nil
}
