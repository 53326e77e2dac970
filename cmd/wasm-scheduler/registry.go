package main

import (
	"fmt"

	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/guestconfig"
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
	guests, err := guestconfig.Find(cfg)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, entry := range guests {
		// Profiles can share a name: each gets a plugin of its own, from its own args.
		registry[entry.Name] = plugin.Factory(entry.Name)
	}
	return nil
}
