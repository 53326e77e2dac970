// Package plugin is a Kubernetes scheduler plugin whose logic is a WebAssembly
// guest, run on wazero. It takes guests built on this project's SDK, and those
// built for kube-scheduler-wasm-extension.
//
// Register [Factory] under any name, once for each guest, and give that name
// [Args] in the profile's pluginConfig:
//
//	app.NewSchedulerCommand(app.WithPlugin("Mine", plugin.Factory("Mine")))
//
// The plugin has every extension point, and passes at those that the guest does
// not implement. A guest that fails gives its pod an Error status and is
// replaced by a fresh instance.
package plugin

import (
	"context"
	"fmt"
	"io"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	"github.com/schedbench/schedbench/plugin/internal/sdkhost"
)

// guest is either of the two interfaces. It gets only the calls that it
// implements, and those with which the host follows a cycle: PreFilter,
// PreScore, Reserve, Unreserve and PostBind.
type guest interface {
	Implements() abi.Ops
	Needs() abi.Ops
	Events() (events []fwk.ClusterEventWithHint, named bool)
	Allocated() (bytes uint64, known bool)
	Close()

	PreFilter(context.Context, fwk.CycleState, *v1.Pod, []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status)
	ChangePods(ctx context.Context, op abi.Op, state fwk.CycleState, pod, other *v1.Pod, node fwk.NodeInfo) *fwk.Status
	Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status
	PostFilter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status)
	PreScore(context.Context, fwk.CycleState, *v1.Pod, []fwk.NodeInfo) *fwk.Status
	Score(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) (int64, *fwk.Status)
	NormalizeScore(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeScoreList) *fwk.Status
	AtNode(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node string) (status *fwk.Status, timeout time.Duration, parallel bool)
}

// Plugin runs one guest. Like a native plugin, it expects one scheduling cycle
// at a time, with any number of workers and of binding cycles.
type Plugin struct {
	name   string
	info   Info
	module *sandbox.Module
	ops    abi.Ops
	guest  guest
	// sdk is guest again if that is built on the SDK, which has PreEnqueue and SignPod too.
	sdk *sdkhost.Guest
}

// New loads and starts a guest. The plugin lasts until it is closed, and takes
// only the values of ctx with it, such as wazero's function listeners.
func New(ctx context.Context, name string, args Args, handle fwk.Handle) (*Plugin, error) {
	p := &Plugin{name: name}
	if err := p.load(ctx, args, handle); err != nil {
		return nil, fmt.Errorf("wasm plugin %q: %w", name, err)
	}
	return p, nil
}

// Factory returns the factory to register for a plugin of that name.
func Factory(name string) frameworkruntime.PluginFactory {
	return func(ctx context.Context, object runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		args, err := decodeArgs(object)
		if err != nil {
			return nil, fmt.Errorf("wasm plugin %q: reading its args: %w", name, err)
		}
		p, err := New(ctx, name, args, handle)
		if err != nil {
			return nil, err
		}
		return p.ForFramework(), nil
	}
}

// unsigned is a [Plugin] without SignPod.
type unsigned interface {
	fwk.PreEnqueuePlugin
	fwk.EnqueueExtensions
	fwk.PreFilterPlugin
	fwk.FilterPlugin
	fwk.PostFilterPlugin
	fwk.PreScorePlugin
	fwk.ScorePlugin
	fwk.ReservePlugin
	fwk.PermitPlugin
	fwk.PreBindPlugin
	fwk.BindPlugin
	fwk.PostBindPlugin
	io.Closer
}

// ForFramework returns what a factory should: p, without the method SignPod if
// the guest filters or scores and does not sign. The framework then turns
// opportunistic batching off once, rather than be refused for every pod.
func (p *Plugin) ForFramework() fwk.Plugin {
	if p.ops&signed != 0 && !p.ops.Has(abi.SignPod) {
		return &struct{ unsigned }{p}
	}
	return p
}

// Name returns the plugin's name in the profile.
func (p *Plugin) Name() string { return p.name }

// Close waits for the calls that are running, and frees the guest. Later calls give an Error status.
func (p *Plugin) Close() error {
	p.guest.Close()
	return p.module.Close()
}

// Stats are a plugin's costs since it was made.
type Stats struct {
	// Instances are those alive now, and LinearMemory their size in bytes.
	Instances    int
	LinearMemory uint64
	// CompileTime and StartupTime make up the time that New took once it had read the guest.
	CompileTime, StartupTime time.Duration
	// GuestCalls go into the guest, and HostCalls out of it, not counting WASI's.
	// BytesCopied is what crossed with them, either way.
	GuestCalls, HostCalls, BytesCopied uint64
	// GuestAllocatedBytes is what the guest has allocated on its own heap. Only the SDK tells.
	GuestAllocatedBytes uint64
	GuestAllocatedKnown bool
	// Faults counts the instances that failed, and LastFault is the latest error.
	Faults    uint64
	LastFault string
}

// Stats returns the plugin's costs. It makes one call into an SDK guest, which it does not count.
func (p *Plugin) Stats() Stats {
	m := p.module
	s := Stats{CompileTime: p.info.CompileTime, StartupTime: p.info.StartupTime}
	s.GuestAllocatedBytes, s.GuestAllocatedKnown = p.guest.Allocated()
	s.Instances, s.LinearMemory = int(m.Instances.Load()), uint64(m.LinearMemory.Load())
	s.GuestCalls, s.HostCalls, s.BytesCopied, s.Faults = m.GuestCalls.Load(), m.HostCalls.Load(), m.BytesCopied.Load(), p.Faults()
	if fault := m.LastFault.Load(); fault != nil {
		s.LastFault = *fault
	}
	return s
}

// LiveHeap has the guest collect its garbage, and returns the bytes that are still
// in use on its heap. A leak shows there long before linear memory grows. The call
// is not counted in [Stats], but it resets the guest's collector, so keep it out of
// anything that is being timed. The state of a pod group's members counts as in use
// until the host's own collector has freed their CycleStates.
//
// known is false for an upstream guest, for one built on an SDK that lacks the
// call, and between a fault and the start of the next instance.
func (p *Plugin) LiveHeap() (bytes uint64, known bool) {
	if p.sdk == nil {
		return 0, false
	}
	return p.sdk.LiveHeap()
}

// Faults returns [Stats.Faults] at the cost of one load.
func (p *Plugin) Faults() uint64 { return p.module.Faults.Load() }
