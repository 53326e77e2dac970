package plugin_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This file assembles tiny guests, which take no time to build or to compile.

const (
	i32 = 0x7f
	i64 = 0x7e
)

// Instructions. A guest has one i64 global, which starts as 0.
var (
	opTrap      = []byte{0x00}
	opIf        = []byte{0x04, 0x40}
	opEnd       = []byte{0x0b}
	opLoop      = []byte{0x03, 0x40, 0x0c, 0x00, 0x0b}
	opGetGlobal = []byte{0x23, 0}
	opSetGlobal = []byte{0x24, 0}
	opGreater   = []byte{0x4b}
	opAdd64     = []byte{0x7c}
	opShift64   = []byte{0x86}
	opDrop      = []byte{0x1a}
)

func code(parts ...[]byte) []byte { return slices.Concat(parts...) }

func signedLEB(b []byte, n int64) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}

func constI32(n int64) []byte { return signedLEB([]byte{0x41}, n) }
func constI64(n int64) []byte { return signedLEB([]byte{0x42}, n) }

// callImport calls the import at that index, with arguments after any already on the stack.
func callImport(index byte, arguments ...int64) (b []byte) {
	for _, n := range arguments {
		b = append(b, constI32(n)...)
	}
	return append(b, 0x10, index)
}

// export is a function with no parameters; a result of 0 is none.
type export struct {
	name   string
	result byte
	body   []byte
}

// importOf returns an import's module, number of parameters and result, as the interface has them.
func importOf(name string) (module string, params int, result byte) {
	switch name {
	case "node":
		return "k8s.io/api", 4, i32
	case "nodeList":
		return "k8s.io/api", 2, i32
	case "nodeImageStates":
		return "k8s.io/scheduler", 4, i32
	case "handle.reject_waiting_pod", "handle.get_waiting_pod":
		return "k8s.io/scheduler", 4, 0
	case "log":
		return "k8s.io/klog", 3, 0
	case "logs":
		return "k8s.io/klog", 5, 0
	case "severity":
		return "k8s.io/klog", 0, i32
	case "proc_exit":
		return "wasi_snapshot_preview1", 1, 0
	case "fd_write": // With too few parameters.
		return "wasi_snapshot_preview1", 1, i32
	}
	if strings.Contains(name, ".") {
		return "k8s.io/scheduler", 2, 0
	}
	return "k8s.io/scheduler", 2, i32
}

func sized(b []byte) []byte { return append(binary.AppendUvarint(nil, uint64(len(b))), b...) }

func section(id byte, items ...[]byte) []byte {
	return append([]byte{id}, sized(code(binary.AppendUvarint(nil, uint64(len(items))), code(items...)))...)
}

func functionType(params int, result byte) []byte {
	return code([]byte{0x60}, sized(slices.Repeat([]byte{i32}, params)), sized(slices.DeleteFunc([]byte{result}, func(b byte) bool { return b == 0 })))
}

// assemble writes a guest with one page of memory, which starts with data, and returns its path.
func assemble(t testing.TB, imports []string, data string, exports ...export) string {
	var types, imported, functions, bodies [][]byte
	exported := [][]byte{code(sized([]byte("memory")), []byte{2, 0})}
	for _, name := range imports {
		module, params, result := importOf(name)
		imported = append(imported, code(sized([]byte(module)), sized([]byte(name)), []byte{0, byte(len(types))}))
		types = append(types, functionType(params, result))
	}
	for _, e := range exports {
		functions = append(functions, []byte{byte(len(types))})
		exported = append(exported, code(sized([]byte(e.name)), []byte{0, byte(len(types))}))
		bodies = append(bodies, sized(code([]byte{0}, e.body, opEnd)))
		types = append(types, functionType(0, e.result))
	}
	return writeGuest(t, code([]byte("\x00asm\x01\x00\x00\x00"), section(1, types...), section(2, imported...), section(3, functions...),
		section(5, []byte{0, 1}), section(6, code([]byte{i64, 1}, constI64(0), opEnd)), section(7, exported...), section(10, bodies...),
		section(11, code([]byte{0}, constI32(0), opEnd, sized([]byte(data))))))
}

func writeGuest(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "guest.wasm")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}
