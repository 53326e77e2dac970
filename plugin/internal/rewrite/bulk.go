package rewrite

import (
	"slices"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file writes short copies and fills as loads and stores, for checks.go. wazero makes a copy by
// calling Go's memmove, and a fill by calling it once for each doubling of the length. Go uses
// them to copy and to clear every struct of more than a few words, and for every allocation.

const (
	// chunk is the size of a v128.
	chunk = 16
	// maxShortCopy fits in registers. A copy loads all before it stores, since its ends may overlap.
	maxShortCopy = 8 * chunk
	// maxShortFill is about where the doubling has caught up.
	maxShortFill = 32 * chunk
)

// shortLength returns the length of code[at] if it is a copy, or a fill with zeros, of a short and constant length.
func shortLength(code []wasmbin.Instruction, at int, note *note) (length uint32, ok bool) {
	isCopy := code[at].Op == wasmbin.MemoryCopy
	if !isCopy && !note.fillsWithZero || at == 0 || code[at-1].Op != wasmbin.I32Const {
		return 0, false
	}
	length = code[at-1].Arg
	return length, length >= chunk && (length <= maxShortCopy || !isCopy && length <= maxShortFill)
}

// bulk writes the memory.copy or memory.fill at a position.
func (w *checkWriter) bulk(at int) {
	in, note := w.code[at], &w.notes[at]
	length, isShort := shortLength(w.code, at, note)
	switch {
	case isShort && in.Op == wasmbin.MemoryCopy:
		w.shortCopy(note.offsets[0], note.offsets[1], length)
	case isShort:
		w.shortFill(note.offsets[0], length)
	case note.fillsWithZero && w.code[at-1].Op != wasmbin.I32Const:
		w.fillOfAnyLength(in)
	default:
		w.Copy(in)
	}
}

// chunksOf returns offsets at which chunks cover a length, the highest first. The first two may overlap.
func chunksOf(length uint32) []uint32 {
	var offsets []uint32
	for offset := uint32(0); offset+chunk < length; offset += chunk {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, length-chunk)
	slices.Reverse(offsets)
	return offsets
}

func (w *checkWriter) shortCopy(toOffset, sourceOffset, length uint32) {
	to, source := w.local(toLocal), w.local(sourceLocal)
	w.Op(wasmbin.Drop)
	w.Op(wasmbin.LocalSet, source)
	w.Op(wasmbin.LocalSet, to)
	w.probe(to, toOffset+length)
	chunks := chunksOf(length)
	for _, offset := range chunks {
		w.Op(wasmbin.LocalGet, to)
		w.Op(wasmbin.LocalGet, source)
		w.Access(wasmbin.V128Load, sourceOffset+offset)
	}
	for _, offset := range slices.Backward(chunks) {
		w.Access(wasmbin.V128Store, toOffset+offset)
	}
}

func (w *checkWriter) shortFill(toOffset, length uint32) {
	to := w.local(toLocal)
	w.Op(wasmbin.Drop)
	w.Op(wasmbin.Drop)
	w.Op(wasmbin.LocalSet, to)
	for _, offset := range chunksOf(length) {
		w.Op(wasmbin.LocalGet, to)
		w.V128Zero()
		w.Access(wasmbin.V128Store, toOffset+offset)
	}
}

// fillOfAnyLength writes a loop for the short lengths, and keeps the instruction fill for the others.
func (w *checkWriter) fillOfAnyLength(fill wasmbin.Instruction) {
	to, length := w.local(toLocal), w.local(lengthLocal)
	w.Op(wasmbin.LocalSet, length)
	w.Op(wasmbin.Drop)
	w.Op(wasmbin.LocalSet, to)

	// if chunk <= length <= maxShortFill
	w.Op(wasmbin.LocalGet, length)
	w.I32Const(chunk)
	w.Op(wasmbin.I32Sub)
	w.I32Const(maxShortFill - chunk)
	w.Op(wasmbin.I32LeU)
	w.Op(wasmbin.If, wasmbin.EmptyBlockType)
	w.Op(wasmbin.LocalGet, to)
	w.V128Zero()
	w.Access(wasmbin.V128Store, 0)

	// The loop clears from the end down to that first chunk.
	w.Op(wasmbin.Loop, wasmbin.EmptyBlockType)
	w.Op(wasmbin.LocalGet, to)
	w.Op(wasmbin.LocalGet, length)
	w.I32Const(chunk)
	w.Op(wasmbin.I32Sub)
	w.Op(wasmbin.LocalTee, length)
	w.Op(wasmbin.I32Add)
	w.V128Zero()
	w.Access(wasmbin.V128Store, 0)
	w.Op(wasmbin.LocalGet, length)
	w.I32Const(chunk)
	w.Op(wasmbin.I32GtU)
	w.Op(wasmbin.BrIf, 0)
	w.Op(wasmbin.End)

	w.Op(wasmbin.Else)
	w.Op(wasmbin.LocalGet, to)
	w.I32Const(0)
	w.Op(wasmbin.LocalGet, length)
	w.Copy(fill)
	w.Op(wasmbin.End)
}
