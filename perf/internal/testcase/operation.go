package testcase

import (
	"fmt"
	"slices"
	"strings"
)

// Operation names the operation that scheduler_perf gives that number, and its templates.
func (tc *Case) Operation(index int) string {
	if index < 0 || index >= len(tc.steps) {
		return tc.Title()
	}
	s := tc.steps[index]
	var paths []string
	for _, t := range s.templates {
		if t.Path != "" {
			paths = append(paths, t.Path)
		}
	}
	if len(paths) == 0 {
		return fmt.Sprintf("%s at %s", s.Opcode, s.pos.Where())
	}
	return fmt.Sprintf("%s of %s at %s", s.Opcode, strings.Join(paths, " and "), s.pos.Where())
}

// MeasuredOperation is [Case.Operation] for the one that ends the last measured phase.
func (tc *Case) MeasuredOperation() string { return tc.Operation(len(tc.untilMeasured()) - 1) }

// WaitsIdlyFor reports whether scheduler_perf, while a pod of the namespace is
// pending, does nothing but wait for it. If such a pod is unschedulable, it stays so.
func (tc *Case) WaitsIdlyFor(namespace string) bool {
	waits := false
	for i := range tc.steps {
		s := &tc.steps[i]
		switch {
		case s.Opcode == churn, s.Opcode == updateAny && s.count > 0, s.Opcode == deletePods && s.SkipWaitToCompletion:
			return false
		case s.namespace != namespace || !s.makes("Pod"):
		case s.Opcode != createPods || s.steady:
			return false
		case !s.SkipWaitToCompletion:
			waits = true
		default:
			// Only more pods may come between these and their barrier.
			next := slices.IndexFunc(tc.steps[i:], func(s step) bool { return s.Opcode != createPods || !s.SkipWaitToCompletion })
			waits = next >= 0 && tc.awaited(i, i+next)
			if !waits {
				return false
			}
		}
	}
	return waits
}
