package plugin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

// This file assembles tiny guests for the upstream interface.

const (
	i32 = wasmtest.I32
	i64 = wasmtest.I64
)

// Instructions. A guest has one i64 global, which starts as 0.
var (
	opTrap      = wasmtest.Unreachable
	opIf        = wasmtest.If
	opEnd       = wasmtest.End
	opLoop      = wasmtest.Forever
	opGetGlobal = wasmtest.GlobalGet(0)
	opSetGlobal = wasmtest.GlobalSet(0)
	opGreater   = wasmtest.I32GtU
	opAdd64     = wasmtest.I64Add
	opShift64   = wasmtest.I64Shl
	opDrop      = wasmtest.Drop

	code     = wasmtest.Code
	constI32 = wasmtest.I32Const
	constI64 = wasmtest.I64Const
)

// callImport calls the import at that index, with arguments after any already on the stack.
func callImport(index byte, arguments ...int64) []byte {
	return wasmtest.Call(int(index), arguments...)
}

// export is a function with no parameters; a result of 0 is none. With no name it is not exported.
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

// assemble writes a guest with one page of memory, which starts with data, and returns its path.
func assemble(t testing.TB, imports []string, data string, exports ...export) string {
	m := wasmtest.Module{Data: data}
	for _, name := range imports {
		module, params, result := importOf(name)
		m.Functions = append(m.Functions, wasmtest.Function{Module: module, Name: name, Params: params, Result: result})
	}
	for _, e := range exports {
		m.Functions = append(m.Functions, wasmtest.Function{Name: e.name, Result: e.result, Body: e.body})
	}
	return writeGuest(t, m.Encode())
}

func writeGuest(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "guest.wasm")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}
