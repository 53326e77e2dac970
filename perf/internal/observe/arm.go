package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/plugin"
)

// Arm is an arm inside a scheduler. Its Registry and its configuration go into building that.
type Arm struct {
	Spec    arm.Spec
	Catalog arm.Catalog
	// CacheDir holds compiled guests. If it is empty they are compiled, as a new scheduler has to.
	CacheDir string
	Journal  *Journal
	// Bound is called for each pod that the scheduler has bound, before any other PostBind plugin.
	Bound func(*v1.Pod)
	// Fail ends the sample.
	Fail func(error)

	config *config.KubeSchedulerConfiguration
	// extenders is set if the arm has any.
	extenders *extenders

	mu sync.Mutex
	// profiles and guests fill up while the scheduler is built.
	profiles []framework.Framework
	guests   arm.Guests
	// allGuests has the scheduler configuration's own guests too.
	allGuests []runningGuest
}

// runningGuest is a plugin that runs a guest.
type runningGuest interface {
	LockHeld() time.Duration
	LastFault() string
}

// Configure puts the arm into cfg, and starts its extenders, which last as long as ctx.
func (a *Arm) Configure(ctx context.Context, cfg *config.KubeSchedulerConfiguration) error {
	if a.Spec.Has(arm.Extender) {
		standalone, err := arm.Environment{Catalog: a.Catalog, Config: cfg}.Standalone(ctx, a.Spec)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = standalone.Close() }) // Its requests have all been checked.
		a.extenders = &extenders{standalone: standalone, fail: a.Fail, journal: a.Journal}
		cfg.Extenders = append(cfg.Extenders, standalone.Extenders...)
	}
	a.Spec.Merge(cfg)
	for _, profile := range cfg.Profiles {
		enableBindWatcher(profile.Plugins)
	}
	a.config = cfg.DeepCopy()
	return nil
}

// Registry returns the factories of the arm's plugins that are not in-tree.
func (a *Arm) Registry() frameworkruntime.Registry {
	args := func(part arm.Part) (plugin.Args, error) { return part.ArgsUnder(a.config, a.CacheDir) }
	registry := a.Spec.Registry(a.Catalog, args, func(guest *plugin.Plugin) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.guests = append(a.guests, guest)
	})
	for name, factory := range registry {
		registry[name] = a.notingGuests(factory)
	}
	registry[bindWatcherName] = func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		return bindWatcher(a.Bound), a.attach(handle)
	}
	return registry
}

// notingGuests returns a factory that also notes the plugin, if it runs a guest.
func (a *Arm) notingGuests(factory frameworkruntime.PluginFactory) frameworkruntime.PluginFactory {
	return func(ctx context.Context, args runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		built, err := factory(ctx, args, handle)
		if guest, isGuest := built.(runningGuest); isGuest {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.allGuests = append(a.allGuests, guest)
		}
		return built, err
	}
}

// LockHeld returns for how long the locks of the scheduler's guests have been held, in all.
func (a *Arm) LockHeld() (total time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, guest := range a.allGuests {
		total += guest.LockHeld()
	}
	return total
}

// Fault returns an error if any of the scheduler's guests has ever failed, even at a point whose status the scheduler does not see.
func (a *Arm) Fault() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return arm.FaultOf(a.allGuests)
}

// attach notes one of the scheduler's profiles.
func (a *Arm) attach(handle fwk.Handle) error {
	profile, err := hook.Profile(handle)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.profiles = append(a.profiles, profile)
	if len(a.profiles) == 1 && a.extenders != nil {
		return a.extenders.attach(handle)
	}
	return nil
}

// Running returns what has been built so far. The first profile is the measured one.
func (a *Arm) Running() ([]framework.Framework, arm.Guests) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.profiles, a.guests
}

// Counters are the running totals of an arm's plugins, and of those that they replace, in the measured profile.
type Counters struct {
	Guests plugin.Stats
	// calls counts, by name in the profile, the calls of plugins and extenders.
	calls map[string]float64
}

// Read returns the arm's counters.
func (a *Arm) Read() Counters {
	profiles, guests := a.Running()
	c := Counters{guests.Stats(), map[string]float64{}}
	for _, part := range a.Spec.Parts {
		for _, name := range slices.Compact([]string{part.Plugin, part.ProfileName()}) {
			c.calls[name] += hook.PluginCalls(profiles[0].ProfileName(), name)
		}
		if part.Kind == arm.Extender {
			c.calls[extenderKey(part)] = float64(a.extenders.requests(part))
		}
	}
	return c
}

func extenderKey(part arm.Part) string { return "extender/" + part.Plugin }

// CheckCalled returns an error unless, between two readings, each of the arm's
// plugins ran and none of those that they replace did. reached tells whether
// the scheduler came to an extension point in that time.
func (a *Arm) CheckCalled(before, after Counters, reached func(point string) bool) error {
	calls := func(name string) float64 { return after.calls[name] - before.calls[name] }
	for _, part := range a.Spec.Parts {
		called := true
		switch part.Kind {
		case arm.Extender:
			called = calls(extenderKey(part)) > 0
		case arm.Compiled:
			called = calls(part.Native) > 0 || a.ranAtUncountedPoint(part.Native, reached)
		case arm.Wasm:
			called = (calls(part.ProfileName()) > 0 || a.ranAtUncountedPoint(part.ProfileName(), reached)) &&
				after.Guests.GuestCalls > before.Guests.GuestCalls
		}
		if !called {
			return fmt.Errorf("%s was not called for any measured pod; choose a workload that reaches its extension points", part.Plugin)
		}
		if replaced := part.Kind != arm.Compiled || part.Native != part.Plugin; replaced && calls(part.Plugin) > 0 {
			return fmt.Errorf("the native %s ran too, though this arm switches it off", part.Plugin)
		}
	}
	return nil
}

func (a *Arm) ranAtUncountedPoint(name string, reached func(point string) bool) bool {
	profiles, _ := a.Running()
	for _, set := range arm.PluginSets(profiles[0].ListPlugins()) {
		// The framework does not time QueueSort, which every pod passes.
		if (reached(set.Point) || set.Point == "QueueSort") && set.Enables(name) && !slices.Contains(hook.CountedPoints, set.Point) {
			return true
		}
	}
	return false
}

// Settings asks the running scheduler how it is set.
func (a *Arm) Settings(ctx context.Context) *results.Settings {
	gates := utilfeature.DefaultMutableFeatureGate
	settings := &results.Settings{FeatureGates: []string{}, Parallelism: int(a.config.Parallelism)}
	for name, spec := range gates.GetAll() {
		if enabled := gates.Enabled(name); enabled != spec.Default {
			settings.FeatureGates = append(settings.FeatureGates, fmt.Sprintf("%s=%t", name, enabled))
		}
	}
	slices.Sort(settings.FeatureGates)
	// One plugin that cannot sign pods turns batching off for its whole profile.
	profiles, _ := a.Running()
	settings.OpportunisticBatching = gates.Enabled(features.OpportunisticBatching) && profiles[0].SignPod(ctx, &v1.Pod{}) != nil
	return settings
}
