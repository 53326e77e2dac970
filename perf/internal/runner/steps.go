package runner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/results"
)

// profileRound stands for the untimed samples that give profiles.
const profileRound = 0

// step is one worker's share of the plan.
type step struct {
	plan.Comparison
	round int
	// specs are the arms that this worker runs.
	specs []arm.Spec
}

// steps orders a plan. The quick cycle tier comes first. Within a tier, all
// comparisons have their first round before any has its second, so that a
// slow spell of the machine touches few of each one's samples.
func steps(p *plan.Plan) []step {
	var all []step
	for _, tier := range []results.Tier{results.Cycle, results.Cluster} {
		comparisons := slices.DeleteFunc(slices.Clone(p.Comparisons), func(c plan.Comparison) bool { return c.Tier != tier })
		for round, more := 1, true; more; round++ {
			more = false
			for _, c := range comparisons {
				if round <= c.Rounds {
					all, more = append(all, roundSteps(c, round)...), true
				}
			}
		}
		for _, c := range comparisons {
			if !p.Request.NoProfiles {
				all = append(all, roundSteps(c, profileRound)...)
			}
		}
	}
	return all
}

// roundSteps starts each round with the next arm.
func roundSteps(c plan.Comparison, round int) []step {
	first := max(round-1, 0) % len(c.Specs)
	specs := slices.Concat(c.Specs[first:], c.Specs[:first])
	if c.Tier == results.Cycle {
		return []step{{c, round, specs}}
	}
	var each []step
	for i := range specs {
		each = append(each, step{c, round, specs[i : i+1]})
	}
	return each
}

func (s step) estimate() time.Duration { return s.JobEstimate(len(s.specs), s.round == profileRound) }

func (s step) armNames() []string {
	names := make([]string, len(s.specs))
	for i, spec := range s.specs {
		names[i] = spec.Name
	}
	return names
}

// logSuffix tells the step's log from the others of its comparison.
func (s step) logSuffix() string {
	suffix := fmt.Sprint(s.round)
	if s.round == profileRound {
		suffix = "profiles"
	}
	if s.Tier == results.Cluster {
		suffix = s.specs[0].Name + "_" + suffix
	}
	return suffix
}

func (s step) String() string {
	what := fmt.Sprintf("round %d of %d", s.round, s.Rounds)
	if s.round == profileRound {
		what = "profiles"
	}
	return fmt.Sprintf("%s %s, %s, %d nodes, %s: %s", s.Tier, s.Plugin, s.Workload, s.Nodes, what, strings.Join(s.armNames(), " "))
}
