package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Placement is where the arms of a plugin put a workload's pods. It has a reference and at least one pod.
type Placement struct {
	results.Placement
	names Arms
}

// Placements has an entry for each plugin on each workload.
func (s *Summary) Placements() []Placement {
	var all []Placement
	for _, folder := range s.Result.Folders {
		for _, stored := range folder.Run.Placements {
			p := Placement{stored, s.Arms}
			// Shards can have a workload in common.
			listed := slices.ContainsFunc(all, func(other Placement) bool { return other.Title() == p.Title() })
			if len(p.Arms) > 1 && p.Pods > 0 && !listed {
				all = append(all, p)
			}
		}
	}
	return all
}

// Title names the plugin, the workload and its size.
func (p Placement) Title() string {
	return fmt.Sprintf("%s on %s, %s", p.Plugin, p.Workload, human.Plural(p.Nodes, "node"))
}

// Share is the fraction of the pods for which an arm differs from the reference.
func (p Placement) Share(arm results.ArmPlacement) float64 {
	return float64(arm.Differing) / float64(p.Pods)
}

// Sentence is the title and the finding.
func (p Placement) Sentence() string { return p.Title() + ": " + p.Finding() }

// Finding says which arms differ from the reference, and for how many pods.
func (p Placement) Finding() string {
	reference := p.names.Name(p.Arms[0].Arm)
	pods := human.Plural(p.Pods, "pod")
	var same, clauses []string
	for _, arm := range p.Arms[1:] {
		if arm.Differing > 0 {
			clauses = append(clauses, fmt.Sprintf("%s has other best nodes than %s for %s of %s", p.names.Name(arm.Arm), reference, human.Share(p.Share(arm)), pods))
		} else if arm.Arm != results.ArmControl || !p.Differs() {
			same = append(same, arm.Arm)
		}
	}
	if len(same) > 0 {
		verb := "has"
		if len(same) > 1 {
			verb = "have"
		}
		clauses = append(clauses, fmt.Sprintf("%s %s the same best nodes as %s for all %s", p.names.List(same), verb, reference, pods))
	}
	if p.Unplaced > 0 {
		clauses = append(clauses, fmt.Sprintf("for %s of them %s found no node", human.Int(p.Unplaced), reference))
	}
	return strings.Join(clauses, "; ") + "."
}
