package rewrite_test

import (
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
	w "github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

func TestTheMeterCountsWhatRuns(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfig())
	countDown := w.Code(w.LocalGet(0), w.If, step, w.LocalGet(0), w.I32Const(1), w.I32Sub, w.Call(0), w.End)
	for name, c := range map[string]struct {
		body           []byte
		argument, want uint64
	}{
		"straight code":        {w.Code(step, step), 0, 2 * stepFuel},
		"a branch not taken":   {w.Code(w.LocalGet(0), w.If, step, w.End), 0, 2},
		"a branch taken":       {w.Code(w.LocalGet(0), w.If, step, w.End), 1, 2 + stepFuel},
		"code after a jump":    {w.Code(w.Br(0), step), 0, 1},
		"recursion":            {countDown, 100, 100*(6+stepFuel) + 2},
		"a call":               {w.Code(w.Call(1), w.Call(1)), 0, 2 + 2*stepFuel},
		"a fill by its length": {w.Code(w.I32Const(8), w.I32Const(0), w.LocalGet(0), w.MemoryFill), 4000, 4 + 1000},
		// It goes round until the number at address 0 has reached the argument.
		"a loop": {w.Code(w.Loop, step, w.I32Const(0), w.I32Load, w.LocalGet(0), w.I32Sub, w.If, w.Br(1), w.End, w.End), 50, 50*(stepFuel+6) - 1},
	} {
		module := w.Module{Functions: []w.Function{{Name: "f", Params: 1, Body: c.body}, {Body: step}}}.Encode()
		m := h.start(t, rewritten(t, module, rewrite.Options{Meter: true, MaxTableEntries: 1 << 16}))
		got, err := outcome(t.Context(), m, "f", c.argument)
		check(t, err)
		if burnt := m.ExportedGlobal(rewrite.MeterName).Get(); burnt != c.want {
			t.Errorf("%s: it burnt %d, want %d", name, burnt, c.want)
		}
		if want, _ := outcome(t.Context(), h.start(t, module), "f", c.argument); got != want {
			t.Errorf("%s: it gives %s, and without the meter %s", name, got, want)
		}
	}
}
