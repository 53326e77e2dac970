package guestprof

import (
	"cmp"
	"context"
	"slices"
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

// calibrator measures what events cost, by tracing the probe. It is safe for concurrent use.
type calibrator struct {
	tracer *tracer

	mu sync.Mutex
	// runtime and probe are nil unless it is open.
	runtime wazero.Runtime
	probe   api.Function
	costs   []eventCost
}

func (c *calibrator) open() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tracer.on.Store(true)
	ctx := experimental.WithFunctionListenerFactory(context.Background(), c.tracer)
	c.runtime = wazero.NewRuntime(ctx)
	module, err := c.runtime.Instantiate(ctx, []byte(probeModule))
	if err == nil {
		c.probe = module.ExportedFunction("f")
	}
	return err
}

func (c *calibrator) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.runtime.Close(context.Background()) // It holds only memory.
	c.runtime = nil
	c.probe = nil
	c.tracer.forgetInstances()
}

// measure takes one more measurement, if the calibrator is open.
func (c *calibrator) measure() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.probe == nil {
		return
	}
	c.tracer.root = node{}
	for range probeCalls {
		_ = c.probe.CallWithStack(context.Background(), []uint64{probeDepth}) // It has no way to trap.
	}
	c.costs = append(c.costs, measuredCost(&c.tracer.root))
}

// cost returns the median measurement, since an interruption spoils any that it hits.
func (c *calibrator) cost() eventCost {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.costs) == 0 {
		return eventCost{}
	}
	typical := &node{endedByCall: 1, endedByReturn: 1, height: probeDepth / 2}
	slices.SortFunc(c.costs, func(a, b eventCost) int { return cmp.Compare(a.of(typical), b.of(typical)) })
	return c.costs[(len(c.costs)-1)/2]
}

// eventCost is what tracing adds to a stretch, in nanoseconds. wazero walks the
// stack before it reports a call, so a call costs more the deeper it is.
type eventCost struct{ ofCall, perFrame, ofReturn float64 }

// measuredCost works the cost out from the probe's call tree, which is a chain. Its last
// node only returns, and each other one makes a call at its own depth and returns.
func measuredCost(root *node) eventCost {
	var mean []float64
	for n := root; len(n.children) > 0; {
		for _, only := range n.children {
			n = only
		}
		mean = append(mean, float64(n.traced)/probeCalls)
	}
	cost := eventCost{ofReturn: mean[probeDepth]}
	var shallow, deep float64
	const half = probeDepth / 2
	for i := range half {
		shallow += mean[i] / half
		deep += mean[half+i] / half
	}
	cost.perFrame = max(0, (deep-shallow)/half)
	cost.ofCall = (shallow+deep)/2 - cost.ofReturn - cost.perFrame*(probeDepth+1)/2
	return cost
}

func (c eventCost) of(n *node) float64 {
	return c.ofCall*float64(n.endedByCall) + c.perFrame*float64(n.height) + c.ofReturn*float64(n.endedByReturn)
}
