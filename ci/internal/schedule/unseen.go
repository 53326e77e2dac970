package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/results"
)

// unverified names the verifications that were cut short. The answers that were left out could have differed.
func unverified(head *results.Result) (unmeasured []string) {
	for _, f := range head.Folders {
		for _, plugin := range f.Run.Verification.Unfinished {
			unmeasured = append(unmeasured, fmt.Sprintf("the rest of the verification of %s, since its time ran out; raise --verify-time and --time-limit", plugin))
		}
	}
	return unmeasured
}

// unseenMemory says which of the guests' own figures no row compares.
func unseenMemory(pairs []*judge.Pair) (warnings []string) {
	if !slices.ContainsFunc(pairs, func(p *judge.Pair) bool { return p.Arm == results.ArmWasm }) {
		return nil // A program's own plugins are no guests.
	}
	for _, unit := range []string{results.UnitGuestBytes, results.UnitGuestGrowth} {
		if !slices.ContainsFunc(pairs, func(p *judge.Pair) bool { return p.Unit == unit && p.Compared() }) {
			m, _ := results.Cycle.Metric(unit)
			warnings = append(warnings, fmt.Sprintf("%s was not seen; both guests must be built with the current SDK to tell it", strings.ToLower(m.Label)))
		}
	}
	return warnings
}

// unseenPods names the comparisons in which a slow pod could have been missed, unless the gate has failed anyway.
func (s *Schedule) unseenPods(pairs []*judge.Pair) (warnings []string) {
	if slices.ContainsFunc(pairs, func(p *judge.Pair) bool { return p.Code() == exit.Failed }) {
		return nil
	}
	for _, subject := range s.subjects {
		if !subject.covered && subject.timePair(pairs) != nil {
			warnings = append(warnings, fmt.Sprintf("no round of %s timed all %d pods, so a rare slow one could have been missed; raise --time-limit", subject.Key(), subject.Pods))
		}
	}
	slices.Sort(warnings)
	return warnings
}
