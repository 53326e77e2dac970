package guestprof

import (
	"context"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// probeModule exports a function that does nothing but call itself:
//
//	(func $f (export "f") (param $n i32) (result i32)
//	  (if (local.get $n) (then (drop (call $f (i32.sub (local.get $n) (i32.const 1))))))
//	  (i32.const 0))
const probeModule = "\x00asm\x01\x00\x00\x00" +
	"\x01\x06\x01\x60\x01\x7f\x01\x7f" + // types
	"\x03\x02\x01\x00" + // functions
	"\x07\x05\x01\x01f\x00\x00" + // exports
	"\x0a\x13\x01\x11\x00\x20\x00\x04\x40\x20\x00\x41\x01\x6b\x10\x00\x1a\x0b\x41\x00\x0b" // code

const (
	probeDepth = 12
	probeCalls = 40
)

// calibrator runs the probe. A nil one does nothing.
type calibrator struct {
	mu      sync.Mutex
	runtime wazero.Runtime
	probe   api.Function
}

func newCalibrator(t *tracer) (*calibrator, error) {
	ctx := experimental.WithFunctionListenerFactory(context.Background(), t)
	c := &calibrator{runtime: wazero.NewRuntime(ctx)}
	module, err := c.runtime.Instantiate(ctx, []byte(probeModule))
	if err != nil {
		c.close()
		return nil, err
	}
	c.probe = module.ExportedFunction("f")
	return c, nil
}

func (c *calibrator) run() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := 0; i < probeCalls && c.probe != nil; i++ {
		_ = c.probe.CallWithStack(context.Background(), []uint64{probeDepth}) // It has no way to trap.
	}
}

func (c *calibrator) close() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.probe = nil
	_ = c.runtime.Close(context.Background()) // It holds only memory.
}

// eventCost is what tracing adds to a stretch, in nanoseconds. wazero walks the
// stack before it reports a call, so a call costs more the deeper it is.
type eventCost struct{ ofCall, perFrame, ofReturn float64 }

// measuredCost works the cost out from the probe's call tree. Its deepest node
// only returns, and each other one makes a call at its own depth and returns.
func measuredCost(root *node) eventCost {
	var traced, calls [probeDepth + 1]float64
	var sum func(n *node)
	sum = func(n *node) {
		for _, c := range n.children {
			traced[c.depth-1] += float64(c.traced)
			calls[c.depth-1] += float64(c.calls)
			sum(c)
		}
	}
	sum(root)
	if calls[probeDepth] == 0 {
		return eventCost{}
	}
	cost := eventCost{ofReturn: traced[probeDepth] / calls[probeDepth]}
	var shallow, deep float64
	const half = probeDepth / 2
	for i := range half {
		shallow += traced[i] / calls[i] / half
		deep += traced[half+i] / calls[half+i] / half
	}
	cost.perFrame = max(0, (deep-shallow)/half)
	cost.ofCall = (shallow+deep)/2 - cost.ofReturn - cost.perFrame*(probeDepth+1)/2
	return cost
}

func (c eventCost) of(n *node) float64 {
	return c.ofCall*float64(n.endedByCall) + c.perFrame*float64(n.height) + c.ofReturn*float64(n.endedByReturn)
}
