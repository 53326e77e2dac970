package testcase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
)

// AskedScheduler is a scheduler that pods have to be bound by.
type AskedScheduler struct {
	// Where is the pods' template.
	Name, Where string
	Measured    bool
}

// SchedulersAsked lists them, each once.
func (tc *Case) SchedulersAsked() (asked []AskedScheduler, err error) {
	steps := tc.untilMeasured()
	for i := range steps {
		s := &steps[i]
		if s.Opcode != createPods || !s.measured && !tc.awaited(i, len(steps)-1) {
			continue
		}
		inspected := 1
		if strings.Contains(strings.ToLower(s.templates[0].Text), "schedulername") {
			inspected = inspectedPods
		}
		for index := range min(s.count, inspected) {
			pod, err := (&maker{step: s}).request(0, index)
			if err != nil {
				return nil, err
			}
			a := AskedScheduler{cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName), cmp.Or(s.templates[0].Path, s.pos.Where()), s.measured}
			if pod.Spec.NodeName == "" && !slices.Contains(asked, a) {
				asked = append(asked, a)
			}
		}
	}
	return asked, nil
}

// CheckUnbound returns an error if the measured pods have a node already.
func (tc *Case) CheckUnbound() error {
	for _, s := range tc.untilMeasured() {
		if !s.CollectMetrics {
			continue
		}
		pod, err := (&maker{step: &s}).request(0, 0)
		if err != nil {
			return err
		}
		if pod.Spec.NodeName != "" {
			return fmt.Errorf("%s: the measured pods name their node, so no scheduler would see them; take nodeName out", s.templates[0].Path)
		}
	}
	return nil
}
