// Package schedconfig reads a user's KubeSchedulerConfiguration, makes it safe to
// benchmark with, and edits it. It knows nothing of workloads or arms.
//
// [Decode] gives what a scheduler makes of a file. [Disarm] keeps a scheduler from
// calling the file's extenders, and a [Document] changes the file while the rest stays as its author wrote it.
package schedconfig

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/validation"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// Kind is the kind of a scheduler configuration.
const Kind = "KubeSchedulerConfiguration"

// GuestPrefix starts the name of a guest that stands in for a plugin, as in WasmTaintToleration.
const GuestPrefix = "Wasm"

// Decode reads a scheduler configuration, or the default one for nil.
// Its defaults depend on the feature gates, which must be set by now.
func Decode(data []byte) (*config.KubeSchedulerConfiguration, error) {
	kind := configv1.SchemeGroupVersion.WithKind(Kind)
	cfg := &config.KubeSchedulerConfiguration{}
	decoded, found, err := scheme.Codecs.UniversalDecoder().Decode(data, &kind, cfg)
	if err != nil {
		return nil, fmt.Errorf("the workload's scheduler configuration: %w", err)
	}
	if decoded != runtime.Object(cfg) {
		return nil, fmt.Errorf("the workload's scheduler configuration is a %s, not a %s", found.Kind, kind.Kind)
	}
	// A scheduler does this as it starts. Plugins that run without one need it too.
	ignored := IgnoredResources(cfg)
	for _, profile := range cfg.Profiles {
		for _, entry := range profile.PluginConfig {
			if args, isFit := entry.Args.(*config.NodeResourcesFitArgs); isFit && len(ignored) > 0 {
				args.IgnoredResources = ignored
			}
		}
	}
	return cfg, nil
}

// Validate returns why a scheduler would refuse the configuration. Kubernetes' own
// validation covers the arguments of all in-tree plugins but those of NodeResourcesFit.
func Validate(cfg *config.KubeSchedulerConfiguration) error {
	if err := validation.ValidateKubeSchedulerConfiguration(cfg); err != nil {
		return err
	}
	for i, profile := range cfg.Profiles {
		for j, entry := range profile.PluginConfig {
			args, isFit := entry.Args.(*config.NodeResourcesFitArgs)
			if !isFit {
				continue
			}
			path := field.NewPath("profiles").Index(i).Child("pluginConfig").Index(j).Child("args")
			if err := validation.ValidateNodeResourcesFitArgs(path, args); err != nil {
				return err
			}
		}
	}
	return nil
}

// IgnoredResources lists the resources that the extenders check in place of NodeResourcesFit.
func IgnoredResources(cfg *config.KubeSchedulerConfiguration) (ignored []string) {
	for _, extender := range cfg.Extenders {
		for _, resource := range extender.ManagedResources {
			if resource.IgnoredByScheduler {
				ignored = append(ignored, resource.Name)
			}
		}
	}
	return ignored
}

// InTreeFilters returns a profile that filters as the in-tree plugins of the given one do, and
// needs no other. Where a guest stands in for an in-tree plugin, that plugin takes its place again.
func InTreeFilters(profile config.KubeSchedulerProfile) *config.KubeSchedulerProfile {
	registry := plugins.NewInTreeRegistry()
	inTree := func(listed []config.Plugin) (kept []config.Plugin) {
		for _, p := range listed {
			name := strings.TrimPrefix(p.Name, GuestPrefix)
			if registry[name] != nil && !slices.Contains(kept, config.Plugin{Name: name}) {
				kept = append(kept, config.Plugin{Name: name})
			}
		}
		return kept
	}
	only := func(name string) config.PluginSet {
		return config.PluginSet{Enabled: []config.Plugin{{Name: name}}, Disabled: []config.Plugin{{Name: "*"}}}
	}
	own := profile.Plugins
	profile.Plugins = &config.Plugins{
		MultiPoint: config.PluginSet{Enabled: inTree(own.MultiPoint.Enabled)},
		PreFilter:  config.PluginSet{Enabled: inTree(own.PreFilter.Enabled), Disabled: own.PreFilter.Disabled},
		Filter:     config.PluginSet{Enabled: inTree(own.Filter.Enabled), Disabled: own.Filter.Disabled},
		// No framework can be built without these.
		QueueSort: only(names.PrioritySort),
		Bind:      only(names.DefaultBinder),
	}
	// A plugin that comes back for a guest has its default arguments, unless the profile has kept its own.
	defaults, _ := Decode(nil) // The default configuration is valid.
	profile.PluginConfig = slices.Clone(profile.PluginConfig)
	for _, entry := range defaults.Profiles[0].PluginConfig {
		if !slices.ContainsFunc(profile.PluginConfig, func(own config.PluginConfig) bool { return own.Name == entry.Name }) {
			profile.PluginConfig = append(profile.PluginConfig, entry)
		}
	}
	return &profile
}
