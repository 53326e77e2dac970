package plan

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// A plan is made without running any plugin. This file completes it with what workers have found out about them.

// others are the plugins of a scheduler configuration that run beside the measured ones.
type others struct {
	guests []OtherGuest
	added  []string
}

// AddedPlugin is a compiled plugin of the program's own that the plan runs.
type AddedPlugin struct {
	Part arm.Part
	// On is the first comparison that runs it. Its workload has what the plugin needs to start.
	On results.Comparison
}

// AddedPlugins lists those whose traits [Plan.Complete] wants, each once.
func (p *Plan) AddedPlugins() []AddedPlugin {
	var all []AddedPlugin
	for _, c := range p.Comparisons {
		var parts []arm.Part
		for _, spec := range c.Specs {
			parts = append(parts, spec.Parts...)
		}
		for _, plugin := range c.Plugins() {
			// The original tells whether a profile's queue sort is being replaced, even where it is not measured.
			parts = append(parts, p.arms.spec(results.ArmNative, plugin).Parts...)
		}
		for _, name := range c.others.added {
			parts = append(parts, arm.Part{Plugin: name, Kind: arm.Compiled, Native: name})
		}
		for _, part := range parts {
			listed := slices.ContainsFunc(all, func(a AddedPlugin) bool { return a.Part.Native == part.Native })
			if !listed && part.Kind == arm.Compiled && p.arms.catalog.IsAdded(part.Native) {
				all = append(all, AddedPlugin{Part: part, On: c.Comparison})
			}
		}
	}
	return all
}

// Complete gives the arms the traits of the added plugins, by name, and pairs
// them accordingly. The guests must have been inspected. A plugin that did not start is missing.
func (p *Plan) Complete(traits map[string]arm.Traits) error {
	for _, added := range p.AddedPlugins() {
		found, known := traits[added.Part.Native]
		if !known {
			found = arm.Traits{Unknown: true, MayWait: true}
		}
		p.arms.traits[added.Part.Native] = &found
	}
	for i := range p.Comparisons {
		c := &p.Comparisons[i]
		p.completeParts(c)
		if err := c.checkOneQueueSort(); err != nil {
			return err
		}
		for j := range c.Specs {
			c.Specs[j].OthersMayWait = p.anyMayWait(c.others)
		}
		c.Pairing = c.Planner.Pairing(c.workload, c.Specs)
	}
	return nil
}

func (p *Plan) completeParts(c *Comparison) {
	for i, plugin := range c.Plugins() {
		original := p.arms.spec(results.ArmNative, plugin).Parts[0]
		sorts := original.CanSort()
		preempts := original.Preempts()
		for _, spec := range c.Specs {
			part := &spec.Parts[i]
			part.Traits = p.arms.traits[part.Native]
			sorts = sorts || part.CanSort()
			preempts = preempts || part.Preempts()
		}
		for _, spec := range c.Specs {
			spec.Parts[i].PluginSorts = sorts
			spec.Parts[i].PluginPreempts = preempts
		}
	}
}

func (p *Plan) anyMayWait(o others) bool {
	for _, name := range o.added {
		if p.arms.traits[name].MayWait {
			return true
		}
	}
	return slices.ContainsFunc(p.OtherGuests, func(g OtherGuest) bool { return g.Traits.MayWait && slices.ContainsFunc(o.guests, g.is) })
}

func (c *Comparison) checkOneQueueSort() error {
	cfg, err := schedconfig.Decode(c.workload.SchedulerConfig())
	if err != nil {
		return err
	}
	for _, spec := range c.Specs {
		var sorting []string
		for _, part := range spec.Parts {
			if part.Sorts(cfg.Profiles[0].Plugins) {
				sorting = append(sorting, part.Plugin)
			}
		}
		if len(sorting) > 1 {
			return fmt.Errorf("%s: %s would each sort the queue, and a scheduler has one queue sort; measure them apart, or choose one under queueSort in a --scheduler-config",
				c.Plugin, human.And(sorting))
		}
	}
	return nil
}
