package plan

import (
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

// Check is the verification of one plugin.
type Check struct {
	Plugin string
	// Specs have one part each. The first is the reference: the native arm if
	// the plugin has one, even when that is not measured.
	Specs []arm.Spec
	// Workloads has the largest comparison on each of the plugin's workloads.
	Workloads []results.Comparison
	// Sizes has each number of nodes at which the plugin is measured.
	Sizes []int
	// Measured is the first arm with the plugin that is measured, or nil.
	Measured *arm.Spec
}

// Checks lists a verification for each plugin. One with a single spec has nothing to compare.
func (p *Plan) Checks() []Check {
	var checks []Check
	for _, c := range p.Comparisons {
		for _, plugin := range c.Plugins() {
			i := slices.IndexFunc(checks, func(check Check) bool { return check.Plugin == plugin })
			if i < 0 {
				i = len(checks)
				checks = append(checks, Check{Plugin: plugin})
				if slices.Contains(p.arms.natives, plugin) {
					checks[i].Specs = []arm.Spec{p.arms.spec(results.ArmNative, plugin)}
				}
			}
			p.cover(&checks[i], c)
		}
	}
	return checks
}

func (p *Plan) cover(check *Check, c Comparison) {
	for _, name := range c.Arms {
		if name == results.ArmNone || p.arms.isControl(name) {
			continue
		}
		spec := p.arms.spec(name, check.Plugin)
		if !slices.ContainsFunc(check.Specs, func(s arm.Spec) bool { return s.Name == name }) {
			check.Specs = append(check.Specs, spec)
		}
		if check.Measured == nil {
			check.Measured = &spec
		}
	}
	if !slices.Contains(check.Sizes, c.Nodes) {
		check.Sizes = append(check.Sizes, c.Nodes)
	}
	switch i := slices.IndexFunc(check.Workloads, func(w results.Comparison) bool { return w.WorkloadRef == c.WorkloadRef }); {
	case i < 0:
		check.Workloads = append(check.Workloads, c.Comparison)
	case c.Nodes > check.Workloads[i].Nodes:
		check.Workloads[i] = c.Comparison
	}
}

// ComparisonsOf lists the comparisons in which a plugin is on.
func (p *Plan) ComparisonsOf(plugin string) []Comparison {
	return slices.DeleteFunc(slices.Clone(p.Comparisons), func(c Comparison) bool { return !slices.Contains(c.Plugins(), plugin) })
}

// Guests returns an arm of one part for each guest in the plan. Filling in that
// part's Guest fills it in for the whole plan.
func (p *Plan) Guests() []arm.Spec {
	var specs []arm.Spec
	for _, check := range p.Checks() {
		specs = append(specs, slices.DeleteFunc(check.Specs, func(s arm.Spec) bool { return !s.Has(arm.Wasm) })...)
	}
	return specs
}

// Footprints is in how many of its first rounds c measures its arms' start-up and memory too: enough
// for an interval. Of comparisons that differ only in their cores, that with the most does it for all.
func (p *Plan) Footprints(c Comparison) int {
	leftToAnother := slices.ContainsFunc(p.Comparisons, func(other Comparison) bool {
		key := other.Key()
		key.Cores = c.Cores
		hasMoreCores := c.Cores != results.AllCores && (other.Cores == results.AllCores || other.Cores > c.Cores)
		hasItsArms := !slices.ContainsFunc(c.Arms, func(arm string) bool { return arm != results.ArmControl && !slices.Contains(other.Arms, arm) })
		return key == c.Key() && hasMoreCores && hasItsArms
	})
	switch {
	case leftToAnother || p.Request.NoFootprint:
		return 0
	case c.Precision == 0:
		return min(c.Rounds, stats.MinRounds)
	}
	return stats.MinRounds
}

// CountsFuel reports whether the fuel of c's guests is counted, which follows its first round.
func (p *Plan) CountsFuel(c Comparison) bool {
	hasGuest := slices.ContainsFunc(c.Specs, func(s arm.Spec) bool { return s.Has(arm.Wasm) })
	return hasGuest && c.Tier.Info().CountsFuel && !p.Request.NoFuel
}
