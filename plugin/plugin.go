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
// not implement. A guest that fails gives its pod an Error status, unless it is
// [Args.Ignorable], and is replaced by a fresh instance. Each open plugin reports
// scheduler_wasm_* metrics to the registry that the scheduler serves at /metrics,
// and [CheckHealth] tells whether a guest keeps failing.
package plugin

import (
	"context"
	"fmt"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/internal/guesturl"
	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/plugin/internal/backoff"
	"github.com/schedbench/schedbench/plugin/internal/callstats"
	"github.com/schedbench/schedbench/plugin/internal/preempt"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	"github.com/schedbench/schedbench/plugin/internal/sdkhost"
)

// guest is the host of either guest interface, sdkhost or upstream. It gets the calls
// that the guest implements, and also those that mark the stages of a cycle: PreFilter,
// PreScore, Reserve, Unreserve and PostBind.
type guest interface {
	Implements() abi.Ops
	Needs() abi.Ops
	Events() (events []fwk.ClusterEventWithHint, named bool)
	Allocated() (bytes uint64, known bool)
	Totals() *callstats.Totals
	Backoff() *backoff.Backoff
	Fault(fwk.CycleState) error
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
	// ops are the calls that the guest takes, and stubs those of them that are known to do nothing.
	ops, stubs abi.Ops
	guest      guest
	ignorable  bool
	// sdk is guest again if that is built on the SDK, which has PreEnqueue and SignPod too.
	sdk *sdkhost.Guest
	// preemptor is set if the guest's PostFilter can evict pods.
	preemptor *preempt.Preemptor
	// postFilterPlugins returns how many PostFilter plugins the profile has.
	postFilterPlugins func() int
}

// New loads and starts a guest. The plugin lasts until it is closed, and takes
// only the values of ctx with it, such as wazero's function listeners.
func New(ctx context.Context, name string, args Args, handle fwk.Handle) (*Plugin, error) {
	if err := guesturl.CheckPinned(args.GuestURL, args.GuestSHA256); err != nil {
		return nil, fmt.Errorf("wasm plugin %q: %w", name, err)
	}
	p := &Plugin{name: name, postFilterPlugins: sync.OnceValue(func() int { return countPostFilterPlugins(handle) })}
	if err := p.load(ctx, args, handle); err != nil {
		return nil, fmt.Errorf("wasm plugin %q: %w", name, err)
	}
	var profile string
	if handle != nil {
		profile = handle.ProfileName()
	}
	openPlugins().add(p, profile)
	p.logLoaded(klog.FromContext(ctx), profile, args)
	return p, nil
}

// logLoaded writes one line that says what is running, and one for each warning.
func (p *Plugin) logLoaded(logger klog.Logger, profile string, args Args) {
	args, _ = args.withDefaults() // Loading has checked them.
	callTimeout := args.CallTimeout.Duration.String()
	if args.CallTimeout.Duration == NoCallTimeout {
		callTimeout = "none"
	}
	logger = logger.WithValues("profile", profile, "plugin", p.name)
	logger.Info("Loaded a wasm guest", "guestURL", redact.URL(args.GuestURL), "sha256", p.info.SHA256, "interface", p.info.Interface,
		"extensionPoints", p.info.ExtensionPoints, "callTimeout", callTimeout, "maxMemoryMiB", args.MaxMemoryMiB, "maxInstances", args.MaxInstances,
		"ignorable", args.Ignorable, "watches", p.info.Watches)
	for _, warning := range p.info.Warnings() {
		logger.Info(warning, "severity", "warning")
	}
}

// Factory returns the factory to register for a plugin of that name. It overwrites
// the credentials of guestURL in the args that it is given, which the scheduler logs.
func Factory(name string) frameworkruntime.PluginFactory {
	return func(ctx context.Context, object runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		args, err := takeArgs(object)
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

// Name returns the plugin's name in the profile.
func (p *Plugin) Name() string { return p.name }

// Close waits for the calls that are running, and frees the guest. Later calls give an Error status.
func (p *Plugin) Close() error {
	openPlugins().remove(p)
	p.guest.Close()
	return p.module.Close()
}
