package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/guestconfig"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// OtherGuest is a guest that a scheduler configuration names, and that runs in every arm.
type OtherGuest struct {
	Name, ConfigFile string
	Args             plugin.Args
}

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
		w, err = w.WithSchedulerConfig(r.SchedulerConfig)
	}
	if err != nil {
		return err
	}
	cfg, err := arm.DecodeConfig(w.SchedulerConfig())
	if err != nil {
		return err
	}
	guests, err := guestconfig.Find(cfg, r.Plugins...)
	if err != nil {
		return fmt.Errorf("%s: %w", w.SchedulerConfigFile(), err)
	}
	i := slices.IndexFunc(guests, func(entry config.PluginConfig) bool { return entry.Name == r.Plugins[0] })
	if i < 0 {
		return nil
	}
	var args map[string]json.RawMessage
	if err := frameworkruntime.DecodeInto(guests[i].Args, &args); err != nil {
		return err
	}
	a.configuredArgs = map[string]string{}
	for key, value := range args {
		text := string(value)
		_ = json.Unmarshal(value, &text) // A value that is no string stays JSON.
		a.configuredArgs[key] = text
	}
	r.Guests = []request.Guest{{Arm: results.ArmWasm, File: a.configuredArgs["guestURL"]}}
	maps.DeleteFunc(a.configuredArgs, func(key, _ string) bool {
		return slices.Contains([]string{"guestURL", "apiVersion", "kind"}, key) || key == "guestConfig" && r.GuestConfig != ""
	})
	return nil
}

// checkRunnable finds what would keep a comparison's pods from being scheduled with its plugins.
func (p *Plan) checkRunnable(c *Comparison, w *workload.Workload) error {
	if err := w.CheckSchedulable(); err != nil {
		return err
	}
	if c.Tier == results.Cluster {
		if err := w.CheckAccepted(); err != nil {
			return err
		}
	}
	if w.SchedulerConfig() == nil {
		return nil
	}
	if err := p.useSchedulerConfig(c, w); err != nil {
		return fmt.Errorf("%s: %w", w.SchedulerConfigFile(), err)
	}
	return nil
}

// useSchedulerConfig checks the plugins that a workload's configuration names, and gives its guests to the arms.
func (p *Plan) useSchedulerConfig(c *Comparison, w *workload.Workload) error {
	cfg, err := arm.DecodeConfig(w.SchedulerConfig())
	if err != nil {
		return err
	}
	measured := c.Plugins()
	guests, err := guestconfig.Find(cfg, measured...)
	if err != nil {
		return err
	}
	var others []string
	for _, entry := range guests {
		switch {
		case slices.Contains(measured, entry.Name):
			continue // Each arm takes its place.
		case slices.ContainsFunc(measured, func(name string) bool { return entry.Name == arm.Part{Plugin: name, Kind: arm.Wasm}.ProfileName() }):
			return fmt.Errorf("the guest %s has the name that the arms give their own; take it out, enable the plugin that it replaces, and give the guest as --guest wasm=FILE", entry.Name)
		}
		guest := OtherGuest{Name: entry.Name, ConfigFile: w.SchedulerConfigFile()}
		if err := guest.Args.Decode(entry.Args.(*runtime.Unknown).Raw); err != nil {
			return fmt.Errorf("the args of %s: %w", entry.Name, err)
		}
		if !slices.ContainsFunc(p.OtherGuests, func(g OtherGuest) bool { return g.Name == guest.Name && g.Args.GuestURL == guest.Args.GuestURL }) {
			p.OtherGuests = append(p.OtherGuests, guest)
		}
		others = append(others, entry.Name)
	}
	for i := range c.Specs {
		c.Specs[i].OtherGuests = others
	}
	known := slices.Concat(arm.InTree(), measured, others)
	for _, profile := range cfg.Profiles {
		for _, name := range guestconfig.Enabled(profile) {
			if slices.Contains(known, name) {
				continue
			}
			fix := "remove it, or give it a guestURL in pluginConfig"
			if near := yamlfile.Nearest(name, known); near != "" {
				fix = fmt.Sprintf("did you mean %q?", near)
			}
			return fmt.Errorf("the profile %s enables %s, which is neither an in-tree plugin, a guest nor the measured plugin; %s", profile.SchedulerName, name, fix)
		}
	}
	for _, name := range measured {
		if off, err := arm.TurnsOff(cfg.Profiles[0], name); err != nil {
			return err
		} else if off {
			return fmt.Errorf("the measured pods use the profile %s, which turns %s off; enable it there, or give the pods another schedulerName", cfg.Profiles[0].SchedulerName, name)
		}
	}
	return nil
}
