package rewrite

import (
	"bytes"
	"slices"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file turns the jumps of a Go function (see dispatch.go) into direct branches
// and real loops. That saves an indirect jump for each, and leaves the forward
// ones out of the count of fuel. The table stays for entering the function. If that follows
// Go's rules (calls.go), the table keeps only the segments at which a goroutine can resume,
// since wazero forgets what it has loaded and checked wherever two ways meet.
//
// WebAssembly enters a loop only at its head. To get to a segment further in,
// code sets a new local, resume, and a small table at the head sends it on.

// maxSegments bounds the work for one function. Larger ones are mostly initialisers, which run once.
const maxSegments = 2000

// makeJumpsDirect also returns, for each function, whether it follows Go's rules. Without relyOnGo, none is taken to.
func makeJumpsDirect(m *wasmbin.Module, relyOnGo bool) (isGo []bool, err error) {
	var w jumpWriter
	isGo = make([]bool, len(m.Functions))
	return isGo, eachFunction(m, func(i int, code []wasmbin.Instruction) {
		f := &m.Functions[i]
		tableAt, blocks, ok := findTable(code)
		isGo[i] = relyOnGo && ok && followsGoRules(m, code)
		if !ok || blocks > maxSegments {
			return
		}
		w = jumpWriter{Writer: wasmbin.Writer{Bytes: w.Bytes[:0]}, dispatch: parseDispatch(code, tableAt, blocks), isGo: isGo[i], resume: m.NumLocals(f)}
		if w.dispatch != nil {
			w.function()
			f.Locals = append(f.Locals, wasmbin.Locals{Count: 1, Type: wasmbin.I32})
		} else {
			w.Copy(code[:tableAt-1]...)
			w.skipTable(code[tableAt].Labels()[0])
			w.Copy(code[tableAt-1:]...)
		}
		f.Code = bytes.Clone(w.Bytes)
	})
}

// jumpWriter writes one function.
type jumpWriter struct {
	wasmbin.Writer
	*dispatch
	// isGo is set if the function follows Go's rules.
	isGo bool
	// singles has the region of each segment.
	singles []*region
	// resume is the new local. At a loop's head it is 0 to go on there, or else
	// 1 more than the program counter of the segment to go on with.
	resume uint32
	// resumed is set for each segment that resume can name.
	resumed []bool
	// open are the labels around the code being written, outermost first.
	open []label
}

// label is a block that ends where a region starts, or the region's own loop.
type label struct {
	region *region
	isLoop bool
}

func (w *jumpWriter) depthOf(l label) uint32 {
	return uint32(len(w.open) - 1 - slices.Index(w.open, l))
}

func (w *jumpWriter) begin(op wasmbin.Opcode, l label) {
	w.Op(op, wasmbin.EmptyBlockType)
	w.open = append(w.open, l)
}

func (w *jumpWriter) end() {
	w.Op(wasmbin.End)
	w.open = w.open[:len(w.open)-1]
}

// skipTable branches if the program counter is 0, as it is in every call but one that resumes.
func (w *jumpWriter) skipTable(depth uint32) {
	w.Op(wasmbin.LocalGet, pcLocal)
	w.Op(wasmbin.I32Eqz)
	w.Op(wasmbin.BrIf, depth)
}

func (w *jumpWriter) function() {
	for i := range w.segments {
		w.resumed = append(w.resumed, !w.isGo || w.canResumeAt(i))
	}
	var whole *region
	whole, w.singles = findLoops(w.segments)
	w.Copy(w.prologue...)
	w.begin(wasmbin.Block, label{}) // It takes the place of Go's loop, whose end is in the epilogue.
	w.parts(whole, w.functionEntry)
	w.Copy(w.epilogue...)
}

// parts writes a region's parts, each after the end of a block. What entry writes comes first, inside all those blocks.
func (w *jumpWriter) parts(r *region, entry func(*region)) {
	for _, part := range slices.Backward(r.parts) {
		w.begin(wasmbin.Block, label{region: part})
	}
	entry(r)
	for _, part := range r.parts {
		if w.end(); !part.isLoop() {
			w.segment(part.head)
			continue
		}
		w.begin(wasmbin.Loop, label{part, true})
		w.parts(part, w.loopEntry)
		w.end()
	}
}

func (w *jumpWriter) functionEntry(whole *region) {
	first := w.singles[w.segmentAt(0)]
	if part := whole.partWith(first); part.head == first.head {
		w.skipTable(w.depthOf(label{region: part}))
	}
	// resume = min(pc, last) + 1
	last := int32(len(w.table) - 1)
	w.Op(wasmbin.LocalGet, pcLocal)
	w.I32Const(last)
	w.Op(wasmbin.LocalGet, pcLocal)
	w.I32Const(last)
	w.Op(wasmbin.I32LtU)
	w.Op(wasmbin.Select)
	w.I32Const(1)
	w.Op(wasmbin.I32Add)
	w.Op(wasmbin.LocalSet, w.resume)
	w.resumeTable(whole)
}

func (w *jumpWriter) loopEntry(loop *region) {
	if w.firstResumed(loop) < 0 {
		return
	}
	w.Op(wasmbin.LocalGet, w.resume)
	w.Op(wasmbin.I32Eqz)
	w.Op(wasmbin.BrIf, 0)
	w.resumeTable(loop)
}

// resumedPart returns the part of r that has the segment, if resume can name that.
func (w *jumpWriter) resumedPart(r *region, segment uint32) *region {
	if !w.resumed[segment] {
		return nil
	}
	return r.partWith(w.singles[segment])
}

// firstResumed returns the lowest program counter in r that resume can name, or -1.
func (w *jumpWriter) firstResumed(r *region) int {
	return slices.IndexFunc(w.table, func(segment uint32) bool { return w.resumedPart(r, segment) != nil })
}

// resumeTable branches to the part of r that has the segment that resume names, and traps if there is none.
func (w *jumpWriter) resumeTable(r *region) {
	const toTrap = 0
	w.begin(wasmbin.Block, label{})
	first := w.firstResumed(r)
	var depths []uint32
	used := 0
	for _, segment := range w.table[first:] {
		if part := w.resumedPart(r, segment); part != nil {
			depths = append(depths, w.depthOf(label{region: part}))
			used = len(depths)
		} else {
			depths = append(depths, toTrap)
		}
	}
	w.Op(wasmbin.LocalGet, w.resume)
	w.I32Const(int32(first + 1))
	w.Op(wasmbin.I32Sub)
	w.BrTable(append(depths[:used], toTrap))
	w.end()
	w.Op(wasmbin.Unreachable)
}

func (w *jumpWriter) segment(i int) {
	s, depth, outermost := w.segments[i], uint32(0), uint32(len(w.open)-1)
	for at := 0; at < len(s.code); {
		in := s.code[at]
		loop, isBranch := depth+w.loopLabel(i), in.Op == wasmbin.Br || in.Op == wasmbin.BrIf
		switch {
		case w.isGo && isConditionalJump(s.code[at:], loop+1):
			w.jump(wasmbin.BrIf, i, w.segmentAt(s.code[at+1].Arg), depth)
			at += len(conditionalJump)
			continue
		case w.isGo && startsWith(s.code[at:], idleConversion):
			at += len(idleConversion) - 1 // Its if stays.
			continue
		case isBranch && in.Arg == loop:
			w.jump(wasmbin.Br, i, w.segmentAt(s.code[at-2].Arg), depth)
		case isBranch && in.Arg > loop:
			w.Op(in.Op, depth+outermost+in.Arg-loop)
		default:
			w.Copy(in)
		}
		depth = depthAfter(depth, in)
		at++
	}
	switch {
	case !s.fallsThrough:
	case i+1 < len(w.segments):
		w.jump(wasmbin.Br, i, i+1, 0)
	default:
		w.Op(wasmbin.Br, outermost)
	}
}

// jump writes a br or a br_if to a segment, from within depth blocks of another's own.
func (w *jumpWriter) jump(branch wasmbin.Opcode, from, to int, depth uint32) {
	// The target is the part that has the segment, of the smallest region that has both.
	target := label{region: w.singles[to]}
	for target.region.parent.partWith(w.singles[from]) == nil {
		target.region = target.region.parent
	}
	if around := target.region.parent; around.isLoop() && around.head == to {
		target = label{around, true}
	}
	if target.region.isLoop() {
		resume := 0
		if target.region.head != to {
			resume = w.segments[to].pc + 1
			w.resumed[to] = true // The jump is forwards, so the loop has yet to be written.
		}
		w.I32Const(int32(resume))
		w.Op(wasmbin.LocalSet, w.resume)
	}
	w.Op(branch, depth+w.depthOf(target))
}
