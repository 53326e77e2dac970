package arm

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/plugin"
)

// Registry returns the factories of the arm's plugins that are not in-tree. It
// asks argsOf before it starts a part's guest, and tells started afterwards.
func (s Spec) Registry(catalog Catalog, argsOf func(Part) (plugin.Args, error), started func(*plugin.Plugin)) frameworkruntime.Registry {
	registry := frameworkruntime.Registry{}
	// The scheduler configuration may enable any of these beside the arm's parts.
	for _, name := range catalog.AddedNames() {
		registry[name] = catalog.OutOfTree(Part{Native: name})
	}
	for _, part := range s.Parts {
		// A profile that is not measured has the plugin as it was, whatever the arm.
		if factory := catalog.OutOfTree(Part{Native: part.Plugin}); factory != nil {
			registry[part.Plugin] = factory
		}
	}
	for _, name := range s.OtherGuests {
		registry[name] = plugin.Factory(name)
	}
	for _, part := range s.Parts {
		switch part.Kind {
		case Compiled:
			if factory := catalog.OutOfTree(part); factory != nil {
				registry[part.Native] = factory
			}
		case Wasm:
			registry[part.ProfileName()] = func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
				args, err := argsOf(part)
				if err != nil {
					return nil, err
				}
				guest, err := plugin.New(ctx, part.ProfileName(), args, handle)
				if err != nil {
					return nil, err
				}
				started(guest)
				return guest.ForFramework(), nil
			}
		}
	}
	return registry
}

// allowedSets names the plugin sets at which a profile lets a plugin run once it is merged in.
func allowedSets(plugins *config.Plugins, name string) []string {
	everywhere := slices.ContainsFunc(plugins.MultiPoint.Enabled, named(name)) || !enabledAtAPoint(plugins, name)
	allowed := []string{}
	for _, set := range PluginSets(plugins) {
		disabled := slices.ContainsFunc(set.Disabled, named(name)) || slices.ContainsFunc(set.Disabled, named("*"))
		if set.Enables(name) || everywhere && !disabled {
			allowed = append(allowed, set.Point)
		}
	}
	return allowed
}

func enabledAtAPoint(plugins *config.Plugins, name string) bool {
	return slices.ContainsFunc(PluginSets(plugins), func(set PluginSet) bool { return set.Enables(name) })
}

// defaultPlugins has each plugin of the default profile at the points that it implements.
var defaultPlugins = sync.OnceValues(func() (*config.Plugins, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	cfg, err := schedconfig.Decode(nil)
	if err != nil {
		return nil, err
	}
	state, err := clusterstate.New(ctx, nil)
	if err != nil {
		return nil, err
	}
	profile, err := state.Profile(ctx, &cfg.Profiles[0], nil)
	if err != nil {
		return nil, err
	}
	return profile.ListPlugins(), nil
})

// TurnsOff reports whether a profile runs one of the default plugins at none of its extension points.
func TurnsOff(profile config.KubeSchedulerProfile, name string) (bool, error) {
	defaults, err := defaultPlugins()
	if err != nil || !enabledAtAPoint(defaults, name) {
		return false, err
	}
	if !slices.ContainsFunc(profile.Plugins.MultiPoint.Enabled, named(name)) {
		return !enabledAtAPoint(profile.Plugins, name), nil
	}
	allowed := allowedSets(profile.Plugins, name)
	return !slices.ContainsFunc(PluginSets(defaults), func(set PluginSet) bool { return set.Enables(name) && slices.Contains(allowed, set.Point) }), nil
}
