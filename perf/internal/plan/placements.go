package plan

import (
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

// Placements lists the comparisons in which to compare where the arms put pods:
// each plugin on each workload at its largest size, with the arms of all tiers
// but the control. The first arm is the reference.
func (p *Plan) Placements() []Comparison {
	var all []Comparison
	for _, c := range p.Comparisons {
		if !c.inMemory {
			continue
		}
		i := slices.IndexFunc(all, func(other Comparison) bool { return other.Plugin == c.Plugin && other.WorkloadRef == c.WorkloadRef })
		if i < 0 {
			i = len(all)
			all = append(all, Comparison{Comparison: c.Comparison})
		} else if c.Nodes > all[i].Nodes {
			all[i].Comparison = c.Comparison
		}
		for _, spec := range c.Specs {
			if !p.IsControl(spec.Name) && !slices.ContainsFunc(all[i].Specs, func(s arm.Spec) bool { return s.Name == spec.Name }) {
				all[i].Specs = append(all[i].Specs, spec)
			}
		}
	}
	for _, c := range all {
		var names []string
		for _, spec := range c.Specs {
			names = append(names, spec.Name)
		}
		if i := slices.Index(names, results.ReferenceArm(names)); i > 0 {
			c.Specs[0], c.Specs[i] = c.Specs[i], c.Specs[0]
		}
	}
	return slices.DeleteFunc(all, func(c Comparison) bool { return len(c.Specs) < 2 })
}
