// Package guestconfig finds the wasm guests in a scheduler configuration, for
// wasm-scheduler and for the workloads that schedbench measures.
package guestconfig

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// Find returns each entry of a profile's pluginConfig whose args have a guestURL.
// Profiles can share a name. compiled names the program's plugins that are not in-tree.
func Find(cfg *config.KubeSchedulerConfiguration, compiled ...string) (guests []config.PluginConfig, err error) {
	inTree := plugins.NewInTreeRegistry()
	for _, profile := range cfg.Profiles {
		for _, entry := range profile.PluginConfig {
			isGuest, err := namesGuest(entry)
			switch builtIn, enabled := inTree[entry.Name] != nil, slices.Contains(Enabled(profile), entry.Name); {
			case err != nil:
				return nil, fmt.Errorf("the args of %s: %w", entry.Name, err)
			case isGuest && builtIn:
				return nil, fmt.Errorf("%s is an in-tree plugin; give the guest another name, such as Wasm%[1]s, and disable %[1]s in the profile", entry.Name)
			case isGuest && !enabled:
				return nil, fmt.Errorf("the profile %s configures the guest %s but does not enable it; add it to plugins.multiPoint.enabled", profile.SchedulerName, entry.Name)
			case isGuest:
				guests = append(guests, entry)
			case !builtIn && enabled && !slices.Contains(compiled, entry.Name):
				return nil, fmt.Errorf("%s is not an in-tree plugin, so its args need a guestURL", entry.Name)
			}
		}
	}
	return guests, nil
}

// IsGuest reports whether an entry's args have a guestURL.
func IsGuest(entry config.PluginConfig) bool {
	isGuest, err := namesGuest(entry)
	return isGuest && err == nil
}

func namesGuest(entry config.PluginConfig) (bool, error) {
	if _, undecoded := entry.Args.(*runtime.Unknown); !undecoded {
		return false, nil
	}
	var args struct {
		GuestURL *string `json:"guestURL"`
	}
	err := frameworkruntime.DecodeInto(entry.Args, &args)
	return args.GuestURL != nil, err
}

// Enabled names the plugins that a profile enables, at one point or at all.
func Enabled(profile config.KubeSchedulerProfile) []string {
	names := profile.Plugins.Names()
	for _, p := range profile.Plugins.MultiPoint.Enabled {
		names = append(names, p.Name)
	}
	return names
}
