package sandbox

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

// Package rewrite refuses the one module that is known to make wazero's compiler panic, so this goes past it.
func TestAPanicOfTheCompilerIsAnErrorAtAnySize(t *testing.T) {
	typedSelect := w.Code(w.NullFunc, w.NullFunc, w.I32Const(0), []byte{0x1c, 1, 0x63, 0x70}, w.Drop)
	large := w.Module{Functions: []w.Function{{Body: typedSelect}, {Body: bytes.Repeat([]byte{0x01}, 2<<20)}}}
	ctx := experimental.WithCompilationWorkers(t.Context(), 4)
	runtime := wazero.NewRuntime(ctx)
	defer func() { _ = runtime.Close(ctx) }()
	if _, err := compileOrRecover(ctx, runtime, large.Encode()); err == nil || !strings.HasPrefix(err.Error(), "the compiler panicked: ") {
		t.Errorf("got %v", err)
	}
}
