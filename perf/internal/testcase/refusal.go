package testcase

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// CheckAccepted returns the API server's complaint about the first or the last
// pod or node of an operation, from the server's own validation. A case with
// feature gates is left to the server, since those change what is valid.
func (tc *Case) CheckAccepted() error {
	if len(tc.gates()) > 0 {
		return nil
	}
	apiobjects.AllowPrivileged()
	for i := range tc.steps {
		m := &maker{step: &tc.steps[i]}
		if i > 0 && m.source == tc.steps[i-1].source || m.Opcode == updateAny {
			continue
		}
		for j, t := range m.templates {
			if t.Path == "" || !m.makes(t.gvk.Kind) {
				continue
			}
			for _, index := range []int{0, max(m.count-1, 0)} {
				faults, err := m.validate(j, index)
				if err != nil {
					return err
				} else if len(faults) > 0 {
					return fmt.Errorf("%s: the API server would refuse this %s: %.500s (used at %s)", t.Path, t.gvk.Kind, faults.ToAggregate().Error(), m.pos.Where())
				}
			}
		}
	}
	return nil
}

func (m *maker) validate(template, index int) (field.ErrorList, error) {
	switch m.templates[template].gvk.Kind {
	case "Pod":
		pod, err := m.podFrom(template, index)
		if err != nil {
			return nil, err
		}
		return apiobjects.ValidatePod(pod)
	case "Node":
		node, err := m.node(template, index)
		if err != nil {
			return nil, err
		}
		return apiobjects.ValidateNode(node)
	}
	return nil, nil
}
