package testcase

import "slices"

// Phase is a stretch of a workload that scheduler_perf measures.
type Phase struct {
	// The measured pods are those in Namespaces that have all Labels.
	Namespaces []string
	Labels     map[string]string
	// Pods is how many such pods the phase creates and waits to see bound. It
	// is 0 if that cannot be known, or if other operations touch such pods too.
	Pods int
}

// Phases lists each createPods operation with collectMetrics and each pair of
// startCollectingMetrics and stopCollectingMetrics, in order. There is at least one.
func (tc *Case) Phases() []Phase { return slices.Clone(tc.phases) }

func (tc *Case) findPhases() error {
	tc.phases = nil
	open := -1 // The step that started the phase under way.
	for i, s := range tc.steps {
		switch {
		case (s.CollectMetrics || s.Opcode == startCollectingMetrics) && open >= 0:
			return s.pos.Errorf("metrics are still being collected from line %d; put stopCollectingMetrics before this operation", tc.steps[open].pos.Line)
		case s.CollectMetrics && s.count == 0:
			return s.pos.Errorf("this operation collects metrics on 0 pods; give it a count")
		case s.CollectMetrics:
			tc.addPhase(Phase{Namespaces: []string{s.namespace}}, i, i)
		case s.Opcode == startCollectingMetrics:
			open = i
		case s.Opcode == stopCollectingMetrics && open < 0:
			return s.pos.Errorf("no startCollectingMetrics comes before this stopCollectingMetrics")
		case s.Opcode == stopCollectingMetrics:
			tc.addPhase(Phase{Namespaces: tc.steps[open].Namespaces, Labels: tc.steps[open].LabelSelector}, open, i)
			open = -1
		}
	}
	if open >= 0 {
		return tc.steps[open].pos.Errorf("no stopCollectingMetrics comes after this startCollectingMetrics")
	}
	if len(tc.phases) == 0 {
		return tc.spec.Name.Errorf("%s measures nothing; add \"collectMetrics: true\" to a createPods operation", tc.spec.Name.Value)
	}
	return nil
}

// addPhase adds the phase that runs from one step to another, both included.
func (tc *Case) addPhase(p Phase, first, last int) {
	known := len(p.Labels) == 0
	for i := range tc.steps[:last+1] {
		s := &tc.steps[i]
		if i >= first {
			s.timed = true
			s.phaseLabels = p.Labels
		}
		if !slices.Contains(p.Namespaces, s.namespace) {
			continue
		}
		if s.Opcode == createPods && i >= first {
			s.measured = true
			p.Pods += s.count
			known = known && !s.steady && tc.awaited(i, last)
		} else if s.makes("Pod") || s.Opcode == deletePods {
			known = false
		}
	}
	if !known {
		p.Pods = 0
	}
	tc.phases = append(tc.phases, p)
}

// awaited reports whether all the pods of step i are bound when step last ends.
func (tc *Case) awaited(i, last int) bool {
	return !tc.steps[i].SkipWaitToCompletion || slices.ContainsFunc(tc.steps[i:last+1], func(s step) bool {
		return s.Opcode == barrier && s.StageRequirement.Value != "Attempted" && len(s.LabelSelector) == 0 &&
			(len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, tc.steps[i].namespace))
	})
}

// untilMeasured returns the steps up to the end of the last phase.
func (tc *Case) untilMeasured() []step {
	steps := tc.steps
	for last := steps[len(steps)-1]; !last.CollectMetrics && last.Opcode != stopCollectingMetrics; last = steps[len(steps)-1] {
		steps = steps[:len(steps)-1]
	}
	return steps
}
