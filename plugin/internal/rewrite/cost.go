package rewrite

import "github.com/schedbench/schedbench/plugin/internal/wasmbin"

// This file decides which functions pay fuel on entry. Most need not: the cost of
// a small function, with all that it calls, is known at load, and its callers pay
// that along with their own. A function pays for itself if it costs more than
// maxPrepaid, which stops a tree of calls, or closes a cycle of calls, which stops recursion.

const (
	// maxPrepaid is the most that a call can cost its caller. An indirect call, whose
	// callee is not known, costs that much, so its caller always pays on entry.
	maxPrepaid = 4096
	// maxCallDepth bounds the stack of the search through the call graph.
	maxCallDepth = 1000
)

// functionCost is what a function does outside its loops, which pay for themselves.
type functionCost struct {
	// fuel starts as that of its own instructions. The search adds its callees'.
	fuel int64
	// callees has an index into the module's own functions for each direct call.
	callees           []uint32
	paysOnEntry       bool
	visited, finished bool
}

// costs has the cost of each of the module's own functions.
type costs []functionCost

func computeCosts(m *wasmbin.Module) (costs, error) {
	all := make(costs, len(m.Functions))
	err := eachFunction(m, func(i int, code []wasmbin.Instruction) {
		f := &all[i]
		eachWithLoop(code, func(at, loop int) {
			if loop != noLoop {
				return
			}
			if f.fuel += instructionFuel(code, at); code[at].Op == wasmbin.Call && code[at].Arg >= m.ImportedFunctions {
				f.callees = append(f.callees, code[at].Arg-m.ImportedFunctions)
			}
		})
	})
	for i := range all {
		all.search(uint32(i), 0)
	}
	return all, err
}

// search adds the cost of a function's callees to its own.
func (c costs) search(function uint32, depth int) {
	f := &c[function]
	if f.visited || depth == maxCallDepth {
		f.paysOnEntry = f.paysOnEntry || !f.finished
		return
	}
	f.visited = true
	for _, callee := range f.callees {
		c.search(callee, depth+1)
		f.fuel += c.prepaid(callee)
	}
	f.finished, f.paysOnEntry = true, f.paysOnEntry || f.fuel > maxPrepaid
}

// prepaid returns the fuel that a caller pays for a function.
func (c costs) prepaid(function uint32) int64 {
	if c[function].paysOnEntry {
		return 0
	}
	return c[function].fuel
}

// instructionFuel returns the cost of code[at], without that of a direct call's callee.
func instructionFuel(code []wasmbin.Instruction, at int) int64 {
	switch {
	case code[at].Op == wasmbin.CallIndirect:
		return 1 + maxPrepaid
	case isBulk(code[at].Op) && !paysByLength(code, at):
		return 1 + int64(code[at-1].Arg>>bulkShift)
	}
	return 1
}

// isBulk reports whether an instruction's time depends on a length, which is its last operand.
func isBulk(op wasmbin.Opcode) bool {
	switch op {
	case wasmbin.MemoryInit, wasmbin.MemoryCopy, wasmbin.MemoryFill, wasmbin.TableInit, wasmbin.TableCopy, wasmbin.TableFill:
		return true
	}
	return false
}

// paysByLength reports whether code[at] is a bulk instruction whose length is not a small constant.
func paysByLength(code []wasmbin.Instruction, at int) bool {
	return isBulk(code[at].Op) && (at == 0 || code[at-1].Op != wasmbin.I32Const || code[at-1].Arg>>bulkShift > maxPrepaid)
}

const noLoop = -1

// eachWithLoop calls visit with the position of each instruction, and that of the innermost loop around it.
func eachWithLoop(code []wasmbin.Instruction, visit func(at, loop int)) {
	loop, outer := noLoop, []int{noLoop}
	for at, in := range code {
		visit(at, loop)
		switch in.Op {
		case wasmbin.Block, wasmbin.If:
			outer = append(outer, loop)
		case wasmbin.Loop:
			outer, loop = append(outer, loop), at
		case wasmbin.End:
			outer, loop = outer[:len(outer)-1], outer[len(outer)-1]
		}
	}
}
