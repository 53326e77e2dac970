package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/guestconfig"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// This file has what the measured guests take from a scheduler configuration.

// adoptConfiguredGuest makes a guest of --scheduler-config the arm wasm, with its
// arguments, if --plugin names it and the request brings no guest.
func (a *arms) adoptConfiguredGuest(loaded workloads) error {
	r := &a.request
	if r.SchedulerConfig == "" || len(r.Plugins) != 1 || len(r.Guests) > 0 {
		return nil
	}
	// The workload decides which of several profiles comes first.
	w, err := loaded.get(cmp.Or(cmp.Or(r.Workloads...), HomeWorkload(r.Plugins[0])))
	if err == nil {
		w, err = w.WithScheduler(schedulerOf(*r))
	}
	if err != nil {
		return err
	}
	cfg, err := schedconfig.Decode(w.SchedulerConfig())
	if err != nil {
		return err
	}
	var entries []config.PluginConfig
	for _, profile := range cfg.Profiles {
		entries = append(entries, profile.PluginConfig...)
	}
	i := slices.IndexFunc(entries, func(entry config.PluginConfig) bool { return entry.Name == r.Plugins[0] && guestconfig.IsGuest(entry) })
	if i < 0 {
		return nil
	}
	var args map[string]json.RawMessage
	if err := frameworkruntime.DecodeInto(entries[i].Args, &args); err != nil {
		return err
	}
	a.configuredArgs = map[string]string{}
	for key, value := range args {
		text := string(value)
		_ = json.Unmarshal(value, &text) // A value that is no string stays JSON.
		a.configuredArgs[key] = text
	}
	location := a.configuredArgs["guestURL"]
	if err := checkDownload(*r, r.Plugins[0], location); err != nil {
		return fmt.Errorf("%s: %w", w.SchedulerConfigFile(), err)
	}
	r.Guests = []request.Guest{{Plugin: r.Plugins[0], Arm: results.ArmWasm, File: location}}
	if a.catalog.IsOutOfTree(r.Plugins[0]) {
		// The native arm needs the guest's configuration too.
		r.GuestConfig = cmp.Or(r.GuestConfig, a.configuredArgs["guestConfig"])
	}
	maps.DeleteFunc(a.configuredArgs, func(key, _ string) bool {
		return slices.Contains([]string{"guestURL", "apiVersion", "kind"}, key) || key == "guestConfig" && r.GuestConfig != ""
	})
	return nil
}

// GuestConfig is the arguments that a compiled plugin has on some workload, and so its guest, which may not cover them.
type GuestConfig struct {
	ConfigFile, Arm, Plugin string
	// JSON is the guest's configuration.
	JSON string
}

// IsFor reports whether an arm of one part is the guest that gets the configuration.
func (c GuestConfig) IsFor(spec arm.Spec) bool {
	return spec.Name == c.Arm && spec.Parts[0].Plugin == c.Plugin
}

// ApplyTo returns a copy of such an arm with the configuration.
func (c GuestConfig) ApplyTo(spec arm.Spec) arm.Spec {
	part := spec.Parts[0]
	part.Guest = new(*part.Guest)
	part.Guest.Args.GuestConfig = c.JSON
	spec.Parts = []arm.Part{part}
	return spec
}

// noteGuestConfigs adds what a workload's configuration gives the guests of some arms.
func (p *Plan) noteGuestConfigs(specs []arm.Spec, w *workload.Workload) error {
	cfg, err := schedconfig.Decode(w.SchedulerConfig())
	if err != nil {
		return err
	}
	for _, spec := range specs {
		for _, part := range spec.Parts {
			if part.Kind != arm.Wasm {
				continue
			}
			args, err := part.ArgsUnder(cfg, "")
			if err != nil {
				return err
			}
			given := GuestConfig{ConfigFile: w.SchedulerConfigFile(), Arm: spec.Name, Plugin: part.Plugin, JSON: args.GuestConfig}
			if args.GuestConfig != part.Guest.Args.GuestConfig && !slices.Contains(p.GuestConfigs, given) {
				p.GuestConfigs = append(p.GuestConfigs, given)
			}
		}
	}
	return nil
}
