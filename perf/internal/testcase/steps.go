package testcase

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// step is an operation as scheduler_perf runs it: with its parameters filled
// in, and once for each set if it comes from createPodSets.
type step struct {
	*op
	// source is the index in the workloadTemplate of the operation it comes from.
	source    int
	count     int
	namespace string
	steady    bool
	// batch is how many pods in a row share their signature label.
	batch  int
	values map[string]any
	// templates make the step's objects. Only churn has more than one.
	templates []objectTemplate
	// measured is set for the pods that a phase is about.
	measured bool
	// timed is set for every step within a phase, and phaseLabels are then those of its measured pods.
	timed       bool
	phaseLabels map[string]string
	// duration is that of a sleep.
	duration time.Duration
}

// makes reports whether the step creates objects of a kind.
func (s *step) makes(kind string) bool {
	if s.Opcode == updateAny || s.count == 0 && s.Opcode != churn {
		return false
	}
	return slices.ContainsFunc(s.templates, func(t objectTemplate) bool { return t.gvk.Kind == kind })
}

// resolve works out the steps and phases, and checks them with their templates.
func (tc *Case) resolve() error {
	b := binder{tc.variant(), map[string]bool{}}
	tc.steps = nil
	nodes := 0
	pods := 0
	for i := range tc.spec.WorkloadTemplate {
		o := &tc.spec.WorkloadTemplate[i]
		steps, err := tc.unroll(b, o)
		if err != nil {
			return err
		}
		for _, s := range steps {
			s.source = i
			if s.Opcode == createPods || s.Opcode == churn {
				s.namespace = cmp.Or(s.namespace, fmt.Sprintf("namespace-%d", len(tc.steps)))
			}
			if s.makes("Node") {
				nodes += s.count
			} else if s.makes("Pod") {
				pods += s.count
			}
			tc.steps = append(tc.steps, s)
		}
		pos := o.pos
		if o.CountParam.Value != "" {
			pos = b.Params[o.CountParam.Value[1:]].Pos
		}
		if nodes > MaxNodes {
			return pos.Errorf("this makes %d nodes; the limit is %d", nodes, MaxNodes)
		}
		if pods > MaxCount {
			return pos.Errorf("this makes %d pods; the limit is %d", pods, MaxCount)
		}
	}
	if err := b.checkUnused(); err != nil {
		return err
	}
	return tc.findPhases()
}

func (tc *Case) unroll(b binder, o *op) ([]step, error) {
	s, err := tc.bind(b, o)
	if err != nil || o.Opcode != createPodSets {
		return []step{s}, err
	}
	set, err := tc.bind(b, &o.CreatePodsOp.op)
	if err != nil {
		return nil, err
	}
	steps := make([]step, s.count)
	for i := range steps {
		steps[i] = set
		steps[i].namespace = fmt.Sprintf("%s-%d", o.NamespacePrefix, i)
	}
	return steps, nil
}

// bind fills in an operation's parameters and loads its templates.
func (tc *Case) bind(b binder, o *op) (step, error) {
	s := step{op: o, count: o.Count.Value, namespace: o.Namespace, steady: o.SteadyState}
	if (o.Opcode == createAny || o.Opcode == updateAny) && !o.Count.Given() {
		s.count = 1
	}
	var err error
	if s.count, err = b.count(o.CountParam, s.count); err != nil {
		return s, err
	}
	multiplier, err := b.count(o.CountMultiplierParam, 1)
	if err != nil {
		return s, err
	}
	s.count *= multiplier
	if s.batch, err = b.count(o.SignatureBatchSizeParam, o.SignatureBatchSize.Value); err != nil {
		return s, err
	}
	s.batch = max(s.batch, 1)
	if err := b.scalar(o.SteadyStateParam, &s.steady); err != nil {
		return s, err
	}
	s.duration, err = b.duration(o.DurationParam, o.Duration)
	switch {
	case err != nil:
		return s, err
	case s.steady && (s.duration == 0 || o.SkipWaitToCompletion):
		return s, o.pos.Errorf("steadyState needs a duration above 0, and cannot go with skipWaitToCompletion")
	case o.Opcode == createPodGroups && s.count == 0:
		return s, o.pos.Errorf("createPodGroups needs a count above 0")
	}
	if s.values, err = b.templateValues(o.TemplateParams); err != nil {
		return s, err
	}
	return s, tc.loadTemplates(&s)
}
