package rewrite

import "github.com/schedbench/schedbench/plugin/internal/wasmbin"

// This file decides which functions pay fuel on entry. Most need not: the cost of
// a small function, with all that it calls, is known at load, and its callers pay
// that along with their own. A function pays for itself if it costs more than
// maxPrepaid, which stops a tree of calls, or closes a cycle of calls, which stops recursion.
//
// A recursion can pay for a million calls on its way in, and do their work on its way out,
// where nothing would check the time. So the same rule picks the functions that pay again
// on return. There each loop counts once, since a call inside one returns to its middle.

const (
	// maxPrepaid is the most that a call can cost its caller. An indirect call, whose
	// callee is not known, costs that much, so its caller always pays on entry.
	maxPrepaid = 4096
	// maxCallDepth bounds the stack of the search through the call graph.
	maxCallDepth = 1000
)

// functionCost is the fuel for one call of a function.
type functionCost struct {
	// fuel starts as that of its own instructions. The search adds its callees'.
	fuel int64
	// callees has an index into the module's own functions for each direct call.
	callees []uint32
	// paysItself is unset if its callers pay for it.
	paysItself        bool
	visited, finished bool
}

// costs has the cost of each of the module's own functions.
type costs []functionCost

// computeCosts returns what functions cost on entry, which leaves out their loops, and on return.
func computeCosts(m *wasmbin.Module) (onEntry, onReturn costs, err error) {
	onEntry = make(costs, len(m.Functions))
	onReturn = make(costs, len(m.Functions))
	err = eachFunction(m, func(i int, code []wasmbin.Instruction) {
		eachWithLoop(code, func(at, loop int) {
			onReturn[i].add(m, code, at)
			if loop == noLoop {
				onEntry[i].add(m, code, at)
			}
		})
	})
	for i := range m.Functions {
		onEntry.search(uint32(i), 0)
		onReturn.search(uint32(i), 0)
	}
	return onEntry, onReturn, err
}

// add counts code[at].
func (f *functionCost) add(m *wasmbin.Module, code []wasmbin.Instruction, at int) {
	f.fuel += instructionFuel(code, at)
	if in := code[at]; in.Op == wasmbin.Call && in.Arg >= m.ImportedFunctions {
		f.callees = append(f.callees, in.Arg-m.ImportedFunctions)
	}
}

// search adds the cost of a function's callees to its own.
func (c costs) search(function uint32, depth int) {
	f := &c[function]
	if f.visited || depth == maxCallDepth {
		f.paysItself = f.paysItself || !f.finished
		return
	}
	f.visited = true
	for _, callee := range f.callees {
		c.search(callee, depth+1)
		f.fuel += c.prepaid(callee)
	}
	f.finished = true
	f.paysItself = f.paysItself || f.fuel > maxPrepaid
}

// prepaid returns the fuel that a caller pays for a function.
func (c costs) prepaid(function uint32) int64 {
	if c[function].paysItself {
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
