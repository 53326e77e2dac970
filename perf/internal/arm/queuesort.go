package arm

import (
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/point"
)

// A profile has exactly one queue sort, and all of a scheduler's profiles must have the same.

// defaultSort stands in for a queue sort that an arm leaves out.
var defaultSort = Part{Plugin: names.PrioritySort, Kind: Compiled, Native: names.PrioritySort}

// isQueueSort reports whether the part's plugin sorts the queue of a profile, before the arm is merged in.
func (p Part) isQueueSort(plugins *config.Plugins) bool {
	if len(plugins.QueueSort.Enabled) > 0 {
		return slices.ContainsFunc(plugins.QueueSort.Enabled, named(p.Plugin))
	}
	if sortsThroughMultiPoint(plugins, names.PrioritySort) {
		return p.Plugin == names.PrioritySort
	}
	return p.PluginSorts && sortsThroughMultiPoint(plugins, p.Plugin)
}

func sortsThroughMultiPoint(plugins *config.Plugins, name string) bool {
	return slices.ContainsFunc(plugins.MultiPoint.Enabled, named(name)) && maySort(plugins, name)
}

// maySort reports whether a profile lets a plugin be its queue sort.
func maySort(plugins *config.Plugins, name string) bool {
	return slices.Contains(allowedSets(plugins, name), point.QueueSort.PluginSet())
}

// Sorts reports whether the part sorts the queue once it is merged into a profile.
func (p Part) Sorts(plugins *config.Plugins) bool {
	_, isTwin := twins[p.Native]
	if p.Kind == Compiled && !isTwin && (p.Traits == nil || p.Traits.Unknown) {
		// Only the profile can tell.
		return p.isQueueSort(plugins)
	}
	return p.CanSort() && maySort(plugins, p.Plugin)
}

// queueSort returns the part to name as every profile's queue sort, given the
// measured profile. It is nil if the profiles have the right one without that.
func (s Spec) queueSort(plugins *config.Plugins) *Part {
	if i := slices.IndexFunc(s.Parts, func(p Part) bool { return p.Sorts(plugins) }); i >= 0 {
		if s.Parts[i].isQueueSort(plugins) {
			return nil // It takes its plugin's place everywhere.
		}
		return &s.Parts[i]
	}
	if slices.ContainsFunc(s.Parts, func(p Part) bool { return p.isQueueSort(plugins) }) {
		return &defaultSort
	}
	return nil
}

// setQueueSort has a plugin sort the queue in all profiles, with the arguments that it has in the first.
func setQueueSort(cfg *config.KubeSchedulerConfiguration, name string) {
	args := configuredArgs(cfg, name)
	for i := range cfg.Profiles {
		profile := &cfg.Profiles[i]
		profile.Plugins.QueueSort = config.PluginSet{Enabled: []config.Plugin{{Name: name}}, Disabled: []config.Plugin{{Name: "*"}}}
		profile.PluginConfig = slices.DeleteFunc(profile.PluginConfig, func(entry config.PluginConfig) bool { return entry.Name == name })
		if args != nil {
			profile.PluginConfig = append(profile.PluginConfig, config.PluginConfig{Name: name, Args: args.DeepCopyObject()})
		}
	}
}
