package rewrite

import (
	"slices"

	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// This file recognises a function as Go's compiler writes it. WebAssembly has no
// goto, and a goroutine must be able to resume a function after any call. So Go
// cuts each function into segments, and starts it with a table that picks a
// segment by the "program counter" in local 0. Every jump goes through that table:
//
//	global.get SP; local.set 1
//	block                          left to unwind the stack; only if there are calls
//	  loop                         only if there are jumps
//	    block block ... block
//	      local.get 0; br_table
//	    end  segment 0
//	    end  segment 1             a jump is: i32.const PC; local.set 0; br to the loop
//	    ...
//	    end  the last segment
//	  end
//	  ...

// pcLocal is the parameter that holds the program counter.
const pcLocal = 0

// dispatch is a function of that form.
type dispatch struct {
	// prologue is the code before the loop, and epilogue that from the loop's end on.
	prologue, epilogue []wasmbin.Instruction
	// table has the segment for each program counter. The last is for all higher ones too.
	table    []uint32
	segments []segment
}

// segment is code that is entered only at its start.
type segment struct {
	code []wasmbin.Instruction
	// pc is a program counter that the table sends to it.
	pc int
	// successors are the segments that it jumps or falls through to.
	successors   []int
	fallsThrough bool
}

func (d *dispatch) segmentAt(pc uint32) int { return int(d.table[min(pc, uint32(len(d.table)-1))]) }

// findTable returns the position of a function's table and the number of blocks
// that it can branch to, or false if the function does not start as Go's do.
func findTable(code []wasmbin.Instruction) (at, blocks int, ok bool) {
	for at+1 < len(code) && code[at].Op == wasmbin.GlobalGet && code[at+1].Op == wasmbin.LocalSet {
		at += 2
	}
	for loops := 0; code[at].Arg == wasmbin.EmptyBlockType; at++ {
		if code[at].Op == wasmbin.Block {
			blocks++
		} else if code[at].Op == wasmbin.Loop && loops == 0 {
			blocks, loops = 0, 1
		} else {
			break
		}
	}
	if code[at].Op != wasmbin.LocalGet || code[at].Arg != pcLocal || code[at+1].Op != wasmbin.BrTable || code[at+2].Op != wasmbin.End {
		return 0, 0, false
	}
	return at + 1, blocks, int(slices.Max(code[at+1].Labels())) < blocks
}

// parseDispatch splits a function with a loop around its table into segments.
// It returns nil if there is no such loop, or a segment that Go would not write.
func parseDispatch(code []wasmbin.Instruction, tableAt, blocks int) *dispatch {
	loopAt := tableAt - blocks - 2
	if loopAt < 0 || code[loopAt].Op != wasmbin.Loop {
		return nil
	}
	d := &dispatch{prologue: code[:loopAt], table: code[tableAt].Labels(), segments: make([]segment, blocks)}
	rest := code[tableAt+2:]
	for i := range d.segments {
		if !d.parseSegment(i, rest) {
			return nil
		}
		d.epilogue = rest[len(d.segments[i].code):]
		rest = d.epilogue[1:]
	}
	return d
}

// loopLabel returns the label of the loop, as seen from the top level of a segment.
func (d *dispatch) loopLabel(segment int) uint32 { return uint32(len(d.segments) - 1 - segment) }

// parseSegment reads segment i from the start of code, and reports whether it is as Go writes one.
func (d *dispatch) parseSegment(i int, code []wasmbin.Instruction) bool {
	s, depth := &d.segments[i], uint32(0)
	s.fallsThrough, s.pc = true, slices.Index(d.table, uint32(i))
	for at, in := range code {
		loop, isBranch := depth+d.loopLabel(i), in.Op == wasmbin.Br || in.Op == wasmbin.BrIf
		switch {
		case in.Op == wasmbin.End && depth == 0:
			if s.code = code[:at]; s.fallsThrough && i+1 < len(d.segments) {
				s.successors = append(s.successors, i+1)
			}
			return s.pc >= 0
		case isBranch && in.Arg == loop && isJump(code[:at+1]):
			s.successors = append(s.successors, d.segmentAt(code[at-2].Arg))
		case isBranch && depth <= in.Arg && in.Arg <= loop, in.Op == wasmbin.BrTable:
			return false
		}
		if depth == 0 && (in.Op == wasmbin.Br || in.Op == wasmbin.Return || in.Op == wasmbin.Unreachable) {
			s.fallsThrough = false
		}
		depth = depthAfter(depth, in)
	}
	return false
}

// depthAfter returns how many blocks are open after an instruction.
func depthAfter(depth uint32, in wasmbin.Instruction) uint32 {
	switch in.Op {
	case wasmbin.Block, wasmbin.Loop, wasmbin.If:
		return depth + 1
	case wasmbin.End:
		return depth - 1
	}
	return depth
}

// isJump reports whether code ends by setting the program counter to a constant and branching.
func isJump(code []wasmbin.Instruction) bool {
	n := len(code)
	return n >= 3 && code[n-3].Op == wasmbin.I32Const && code[n-2].Op == wasmbin.LocalSet && code[n-2].Arg == pcLocal && code[n-1].Op == wasmbin.Br
}

var (
	conditionalJump = []wasmbin.Opcode{wasmbin.If, wasmbin.I32Const, wasmbin.LocalSet, wasmbin.Br, wasmbin.End}
	// idleConversion widens a condition and narrows it again, before the if that ends it.
	idleConversion = []wasmbin.Opcode{wasmbin.I64ExtendU, wasmbin.I64Eqz, wasmbin.I32Eqz, wasmbin.If}
)

// isConditionalJump reports whether code starts with an if that only jumps. loop is the label of Go's loop within it.
func isConditionalJump(code []wasmbin.Instruction, loop uint32) bool {
	return startsWith(code, conditionalJump) && code[2].Arg == pcLocal && code[3].Arg == loop
}
