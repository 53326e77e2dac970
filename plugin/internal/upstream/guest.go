// Package upstream runs guests built for kube-scheduler-wasm-extension, for package plugin.
//
// Such a guest keeps one cycle's state in its instance, where the host cannot
// copy it. So each cycle borrows an instance from a pool (pool.go), and a cycle
// that is cloned, or has lost its instance, gets its state by having the calls
// that built it made again (cycle.go).
package upstream

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero/api"
	corelisters "k8s.io/client-go/listers/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/backoff"
	"github.com/schedbench/schedbench/plugin/internal/callstats"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// exports has, for each call of the interface, the guest's function and its result.
var exports = [...]struct {
	name   string
	result api.ValueType
}{
	abi.Hint:           {"enqueue", 0},
	abi.PreFilter:      {"prefilter", api.ValueTypeI32},
	abi.AddPod:         {"addpod", api.ValueTypeI32},
	abi.RemovePod:      {"removepod", api.ValueTypeI32},
	abi.Filter:         {"filter", api.ValueTypeI32},
	abi.PostFilter:     {"postfilter", api.ValueTypeI64},
	abi.PreScore:       {"prescore", api.ValueTypeI32},
	abi.Score:          {"score", api.ValueTypeI64},
	abi.NormalizeScore: {"normalizescore", api.ValueTypeI32},
	abi.Reserve:        {"reserve", api.ValueTypeI32},
	abi.Unreserve:      {"unreserve", 0},
	abi.Permit:         {"permit", api.ValueTypeI64},
	abi.PreBind:        {"prebind", api.ValueTypeI32},
	abi.Bind:           {"bind", api.ValueTypeI32},
	abi.PostBind:       {"postbind", 0},
}

// Guest is a running guest.
type Guest struct {
	module *sandbox.Module
	handle fwk.Handle
	key    fwk.StateKey
	// exported are the guest's functions, and ops those that the scheduler's calls reach.
	exported, ops abi.Ops
	// stubs are the exports that only return 0.
	stubs     abi.Ops
	totals    callstats.Totals
	backoff   backoff.Backoff
	events    []fwk.ClusterEventWithHint
	pool      pool
	encodings encodings
	// lister serves nodes during binding, when the snapshot cannot be read.
	lister corelisters.NodeLister
	// beginning lets only one of the scheduler's workers begin a cycle that had no PreFilter.
	beginning sync.Mutex
}

// Start links and starts the guest, which was compiled from code. Only the calls in allowed will be made, and prefilter.
func Start(module *sandbox.Module, code []byte, handle fwk.Handle, allowed abi.Ops, maxInstances int) (*Guest, error) {
	g := &Guest{module: module, handle: handle, key: fwk.StateKey("wasm/" + module.Name())}
	g.pool = pool{guest: g, limit: maxInstances}
	signatures := map[string]sandbox.Signature{}
	for op, export := range exports {
		if export.name != "" && module.HasExport(export.name) {
			signatures[export.name] = sandbox.Signature{Result: export.result}
			g.exported |= 1 << op
		}
	}
	err := sandbox.Link(module, imports, signatures)
	if g.exported == 0 {
		err = errors.Join(err, fmt.Errorf(`it exports no extension point, such as "filter" or %q; build a Go guest with -buildmode=c-shared`, abi.ExportCall))
	}
	if err != nil {
		return nil, err
	}
	if g.stubs, err = findStubs(code); err != nil {
		return nil, err
	}
	g.ops = g.exported & allowed
	readsNodes := slices.ContainsFunc(module.Imports(), func(name string) bool { return strings.HasPrefix(name, moduleAPI+" ") })
	if readsNodes && g.ops&abi.Binding != 0 && handle != nil && handle.SharedInformerFactory() != nil {
		g.lister = handle.SharedInformerFactory().Core().V1().Nodes().Lister()
	}

	in, err := g.startInstance()
	if err == nil && g.exported.Has(abi.Hint) {
		if _, err = in.invoke(&call{ctx: module.Context(), op: abi.Hint}); err == nil {
			g.events = in.results.events
		}
	}
	if err != nil {
		return nil, err
	}
	g.pool.instances = []*instance{in}
	return g, nil
}

// Implements returns the calls that the guest takes.
func (g *Guest) Implements() abi.Ops { return g.ops }

// Needs returns the calls that the scheduler must make for the guest to work at full speed.
func (g *Guest) Needs() abi.Ops {
	if g.ops&abi.Choosing != 0 {
		return g.ops | 1<<abi.PreFilter
	}
	return g.ops
}

// Events returns the guest's events, and whether it names any.
func (g *Guest) Events() ([]fwk.ClusterEventWithHint, bool) { return g.events, len(g.events) > 0 }

// Stubs returns the calls whose exports do nothing but return 0.
func (g *Guest) Stubs() abi.Ops { return g.stubs & g.ops }

// Totals returns the counts and times of the guest's calls.
func (g *Guest) Totals() *callstats.Totals { return &g.totals }

// Backoff returns the record of the guest's faults.
func (g *Guest) Backoff() *backoff.Backoff { return &g.backoff }

// Allocated reports that the interface does not tell what a guest allocates.
func (*Guest) Allocated() (bytes uint64, known bool) { return 0, false }

// Close waits for the running calls and refuses all later ones.
func (g *Guest) Close() { g.pool.close() }
