package rewrite

import (
	"bytes"
	"slices"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file lets one bounds check serve many memory accesses.
//
// wazero checks each access with a branch over some 50 bytes of code. In a scheduler a guest's code is
// cold, so those branches are most of what it costs. wazero leaves a check out if it has checked the very
// same value before, with an offset at least as high. So addresses are written as a shared base and an
// offset, and the first access to a base is preceded by a probe: an unused load at the highest offset.
//
// The checking stays wazero's. A mistake here could make a guest trap, and could not let it out of its memory.

const (
	// maxWideLocals is the number of bits in a [localSet].
	maxWideLocals = 64
	// everyLocal is the set where no code can be, so that it changes no set that it is joined with.
	everyLocal = ^localSet(0)
)

// localSet has a bit for each of a function's first locals.
type localSet uint64

// checkWriter writes one function.
type checkWriter struct {
	wasmbin.Writer
	accessFinder
	// firstNew is the first new local, an i64 for an exit's return address. The others are i32.
	firstNew uint32
	// narrowCopies counts those of them that stand for an i64 local, and narrowCopyOf has the number of each, from 1.
	narrowCopies uint32
	narrowCopyOf [maxWideLocals]uint32
	// narrowed are the i64 locals whose i32 copies are up to date.
	narrowed localSet
	// labels has, for each open block from the outermost on, the locals that are narrowed on every way so far to its end.
	labels []localSet
	// stackProbed is set while the stack pointer is certain to have been probed.
	stackProbed bool
	// exitCallees are the functions that exits call.
	exitCallees []uint32
}

// newLocal names the new i32 locals that every function gets.
type newLocal uint32

const (
	// zeroLocal is never set. It is the base of constant addresses.
	zeroLocal newLocal = iota
	// These hold operands for a few instructions.
	toLocal
	sourceLocal
	lengthLocal
	fixedLocals
)

func (w *checkWriter) returnAddressLocal() uint32 { return w.firstNew }

func (w *checkWriter) local(l newLocal) uint32 { return w.firstNew + 1 + uint32(l) }

// shareChecks takes what [makeJumpsDirect] has returned.
func shareChecks(m *wasmbin.Module, isGo []bool) error {
	var w checkWriter
	return eachFunction(m, func(i int, code []wasmbin.Instruction) {
		f := &m.Functions[i]
		notes := slices.Grow(w.notes[:0], len(code))[:len(code)]
		clear(notes)
		w = checkWriter{
			Writer:       wasmbin.Writer{Bytes: w.Bytes[:0]},
			accessFinder: accessFinder{code: code, isGo: isGo[i], notes: notes},
			firstNew:     m.NumLocals(f),
			labels:       append(w.labels[:0], everyLocal),
		}
		w.function()
		f.Locals = append(f.Locals, wasmbin.Locals{Count: 1, Type: wasmbin.I64}, wasmbin.Locals{Count: uint32(fixedLocals) + w.narrowCopies, Type: wasmbin.I32})
		f.Code = bytes.Clone(w.Bytes)
	})
}

func (w *checkWriter) function() {
	w.find()
	if w.isGo {
		w.openExits()
	}
	for at := 0; at < len(w.code)-1; {
		at += w.next(at)
	}
	w.closeExits()
	w.Op(wasmbin.End)
}

// next writes the code at a position, and returns how many instructions it has stood for.
func (w *checkWriter) next(at int) int {
	in, note := w.code[at], &w.notes[at]
	e, isExit := exitAt(w.code[at:])
	if isExit && w.isGo {
		w.exit(e)
		return exitLength
	}
	switch {
	case note.address.kind != noBase:
		w.address(in, &note.address)
		return note.address.length
	case w.isGo && isReturnAddressPush(w.code[at:]):
		return w.pushReturnAddress(w.code[at:])
	case w.isGo && isLocal(in, spLocal):
		w.stackPointer(in.Op)
	case in.Op.AccessSize() > 0:
		w.Access(in.Op, note.offsets[0])
	case in.Op == wasmbin.MemoryCopy || in.Op == wasmbin.MemoryFill:
		w.bulk(at)
	default:
		w.copy(in)
	}
	return 1
}

// address pushes the bare base of an address that starts with the instruction first.
func (w *checkWriter) address(first wasmbin.Instruction, a *address) {
	if first.Op == wasmbin.LocalTee {
		w.Op(wasmbin.LocalSet, first.Arg)
		w.narrowed &^= 1 << first.Arg
	}
	local := a.local
	switch a.kind {
	case fromZero:
		local = w.local(zeroLocal)
	case fromWideLocal:
		local = w.narrow(a.local)
	case fromStack:
		w.probeStack()
	}
	if a.reach > a.limit {
		w.probe(local, a.reach)
	}
	w.Op(wasmbin.LocalGet, local)
}

// probe has the bytes from a local's address up to limit checked. wazero drops the load and keeps the check.
func (w *checkWriter) probe(local, limit uint32) {
	w.Op(wasmbin.LocalGet, local)
	w.Access(wasmbin.I32Load8U, limit-1)
	w.Op(wasmbin.Drop)
}

// narrow returns an i32 local that has the low half of an i64 one.
func (w *checkWriter) narrow(wide uint32) uint32 {
	if w.narrowCopyOf[wide] == 0 {
		w.narrowCopies++
		w.narrowCopyOf[wide] = w.narrowCopies
	}
	narrow := w.local(fixedLocals) + w.narrowCopyOf[wide] - 1
	if w.narrowed&(1<<wide) == 0 {
		w.Op(wasmbin.LocalGet, wide)
		w.Op(wasmbin.I32Wrap)
		w.Op(wasmbin.LocalSet, narrow)
		w.narrowed |= 1 << wide
	}
	return narrow
}

// copy writes an instruction as it is, and follows what it does to the narrowed locals.
func (w *checkWriter) copy(in wasmbin.Instruction) {
	w.Copy(in)
	switch in.Op {
	case wasmbin.LocalSet, wasmbin.LocalTee:
		w.narrowed &^= 1 << in.Arg
	case wasmbin.Block:
		w.labels = append(w.labels, everyLocal)
	case wasmbin.If:
		w.labels = append(w.labels, w.narrowed)
	case wasmbin.Loop:
		w.labels = append(w.labels, everyLocal)
		w.narrowed = 0
		w.stackProbed = false
	case wasmbin.Else:
		w.leadsTo(0)
		w.narrowed = 0
		w.stackProbed = false
	case wasmbin.End:
		w.leadsTo(0)
		w.narrowed = w.labels[len(w.labels)-1]
		w.labels = w.labels[:len(w.labels)-1]
		w.stackProbed = false
	case wasmbin.BrIf:
		w.leadsTo(in.Arg)
	case wasmbin.Br:
		w.leadsTo(in.Arg)
		w.narrowed = everyLocal
	case wasmbin.BrTable:
		for _, depth := range in.Labels() {
			w.leadsTo(depth)
		}
		w.narrowed = everyLocal
	case wasmbin.Return, wasmbin.Unreachable:
		w.narrowed = everyLocal
	}
}

// leadsTo notes that the code can go from here to a label.
func (w *checkWriter) leadsTo(depth uint32) {
	w.labels[len(w.labels)-1-int(depth)] &= w.narrowed
}
