package guestprof

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	// maxDepth bounds the call tree. Deeper calls stand side by side at that depth.
	maxDepth = 256
	// timeSlice is below that of any operating system's scheduler. A stretch is
	// long, and may be an interruption, from a fifth of it.
	timeSlice   = time.Millisecond
	longStretch = timeSlice / 5
	// intervalEvents is how many events pass between calls of atIntervals.
	intervalEvents = 5000
)

// node is a function under one chain of callers.
type node struct {
	function *function
	parent   *node
	children map[*function]*node
	depth    int

	calls int64
	// traced sums the stretches in which the function itself ran. Each ended with
	// a call or a return; height sums the height of the wasm stack at those calls.
	traced                             time.Duration
	endedByCall, endedByReturn, height int64
	// long counts the long stretches, and inLong is their part of traced.
	long   int64
	inLong time.Duration
}

func (n *node) child(f *function) *node {
	if n.depth == maxDepth {
		n = n.parent
	}
	c := n.children[f]
	if c == nil {
		if n.children == nil {
			n.children = map[*function]*node{}
		}
		c = &node{function: f, parent: n, depth: n.depth + 1}
		n.children[f] = c
	}
	return c
}

func (n *node) bill(stretch time.Duration) {
	n.traced += stretch
	if stretch >= longStretch {
		n.long++
		n.inLong += stretch
	}
}

// uninterrupted is traced with the long stretches cut to the usual length, if
// they look like interruptions: few among many, a hundred times as long, and no
// more of them than the function has run time slices.
func (n *node) uninterrupted() time.Duration {
	short := n.endedByCall + n.endedByReturn - n.long
	inShort := n.traced - n.inLong
	if n.long == 0 || short < 10*n.long || n.long > 1+int64(inShort/timeSlice) {
		return n.traced
	}
	usual := inShort / time.Duration(short) * time.Duration(n.long)
	if n.inLong < 100*usual {
		return n.traced
	}
	return inShort + usual
}

// instance is the state of one instance of a module, which one goroutine runs at a time.
type instance struct {
	stack []*node
	// resumed is when its last event had been dealt with.
	resumed time.Duration
}

// tracer builds a call tree from wazero's events. It reads the clock first and
// last in each, so that its own work is not in any stretch.
type tracer struct {
	now func() time.Duration
	on  atomic.Bool
	// atIntervals, if set, is called now and then, outside any stretch.
	atIntervals func()

	mu        sync.Mutex
	root      node
	instances map[api.Module]*instance
	goNames   map[string]string
	events    int
}

func newTracer(now func() time.Duration) *tracer {
	return &tracer{now: now, instances: map[api.Module]*instance{}, goNames: map[string]string{}}
}

func (t *tracer) forgetInstances() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.instances)
}

// function listens to the calls of one function.
type function struct {
	tracer *tracer
	name   string
	// dispatches is set for the loop from which Go's runtime resumes frames.
	dispatches bool
	// growsStack is set for Go's morestack, and restarts for a function that has
	// called it and is yet to be run again from its start.
	growsStack, restarts bool
	// unwound is where the function was when it last returned 1, as a Go function does to leave the wasm stack.
	unwound *node
}

// NewFunctionListener implements [experimental.FunctionListenerFactory].
func (t *tracer) NewFunctionListener(def api.FunctionDefinition) experimental.FunctionListener {
	return &function{
		tracer:     t,
		name:       nameOf(def),
		dispatches: strings.HasPrefix(def.Name(), "wasm_pc_f_loop"),
		growsStack: strings.HasPrefix(def.Name(), "runtime.morestack"),
	}
}

// Before implements [experimental.FunctionListener].
func (f *function) Before(_ context.Context, module api.Module, _ api.FunctionDefinition, params []uint64, _ experimental.StackIterator) {
	t := f.tracer
	if !t.on.Load() {
		return
	}
	now := t.now()
	t.mu.Lock()
	in := t.instances[module]
	if in == nil {
		in = &instance{}
		t.instances[module] = in
		readGoNames(module, t.goNames)
	}
	caller := &t.root
	resumes := false
	if len(in.stack) > 0 {
		caller = in.stack[len(in.stack)-1]
		caller.bill(now - in.resumed)
		caller.endedByCall++
		caller.height += int64(len(in.stack))
		resumes = f.calledBy(caller.function, params)
	}
	callee := f.unwound
	if !resumes || callee == nil {
		callee = caller.child(f)
	}
	if !resumes {
		callee.calls++
	}
	in.stack = append(in.stack, callee)
	t.finishEvent(in)
}

// calledBy notes a call, and reports whether it only resumes an earlier one.
func (f *function) calledBy(caller *function, params []uint64) (resumes bool) {
	if f.growsStack && !caller.growsStack {
		caller.restarts = true
	}
	if !caller.dispatches || len(params) != 1 {
		return false
	}
	// A Go function's only parameter is the place to go on from: 0 is its start.
	resumes = uint32(params[0]) != 0 || f.restarts
	f.restarts = false
	return resumes
}

// After implements [experimental.FunctionListener].
func (f *function) After(_ context.Context, module api.Module, _ api.FunctionDefinition, results []uint64) {
	t := f.tracer
	if !t.on.Load() {
		return
	}
	now := t.now()
	t.mu.Lock()
	in := t.instances[module]
	if in == nil || len(in.stack) == 0 { // The call began before Start.
		t.mu.Unlock()
		return
	}
	callee := in.stack[len(in.stack)-1]
	in.stack = in.stack[:len(in.stack)-1]
	callee.bill(now - in.resumed)
	callee.endedByReturn++
	if len(results) > 0 && uint32(results[0]) == 1 {
		f.unwound = callee
	}
	t.finishEvent(in)
}

// Abort implements [experimental.FunctionListener]. A trap ends all of an instance's calls.
func (f *function) Abort(_ context.Context, module api.Module, _ api.FunctionDefinition, _ error) {
	f.tracer.mu.Lock()
	defer f.tracer.mu.Unlock()
	delete(f.tracer.instances, module)
}

// finishEvent unlocks the tracer and starts the instance's next stretch.
func (t *tracer) finishEvent(in *instance) {
	t.events++
	due := t.events%intervalEvents == 0
	t.mu.Unlock()
	if due && t.atIntervals != nil {
		t.atIntervals()
	}
	in.resumed = t.now()
}
