package main

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/plugin"
)

// registerGuests adds a plugin for each guest in the scheduler's configuration file, if there is one.
func registerGuests(registry frameworkruntime.Registry, path string) error {
	if path == "" {
		return nil
	}
	cfg, err := options.LoadConfigFromFile(klog.Background(), path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	inTree := plugins.NewInTreeRegistry()
	for _, profile := range cfg.Profiles {
		for _, entry := range profile.PluginConfig {
			isGuest, err := namesGuest(entry)
			switch builtIn := inTree[entry.Name] != nil; {
			case err != nil:
				return fmt.Errorf("%s: the args of %s: %w", path, entry.Name, err)
			case isGuest && builtIn:
				return fmt.Errorf("%s: %s is an in-tree plugin; give the guest another name, such as Wasm%[2]s, and disable %[2]s in the profile", path, entry.Name)
			case isGuest && !enables(profile, entry.Name):
				return fmt.Errorf("%s: the profile %s configures the guest %s but does not enable it; add it to plugins.multiPoint.enabled", path, profile.SchedulerName, entry.Name)
			case isGuest:
				// Profiles can share a name: each gets a plugin of its own, from its own args.
				registry[entry.Name] = plugin.Factory(entry.Name)
			case !builtIn && enables(profile, entry.Name):
				return fmt.Errorf("%s: %s is not an in-tree plugin, so its args need a guestURL", path, entry.Name)
			}
		}
	}
	return nil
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

func enables(profile config.KubeSchedulerProfile, name string) bool {
	named := func(p config.Plugin) bool { return p.Name == name }
	return slices.Contains(profile.Plugins.Names(), name) || slices.ContainsFunc(profile.Plugins.MultiPoint.Enabled, named)
}
