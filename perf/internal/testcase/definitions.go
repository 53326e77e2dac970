package testcase

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// defines reports whether the step creates the definitions of custom resources.
func (s *step) defines() bool { return s.Opcode == createAny && s.makes("CustomResourceDefinition") }

// Definitions returns the CustomResourceDefinitions that the case creates, for a caller that
// creates them before scheduler_perf's first operation; see [Overrides.WithoutDefinitions].
func (tc *Case) Definitions() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var definitions []*apiextensionsv1.CustomResourceDefinition
	for i := range tc.steps {
		s := &tc.steps[i]
		if !s.defines() {
			continue
		}
		for index := range s.count {
			rendered, err := s.templates[0].render(s, index)
			if err != nil {
				return nil, err
			}
			definition := &apiextensionsv1.CustomResourceDefinition{}
			if err := yaml.UnmarshalStrict(rendered, definition); err != nil {
				return nil, fmt.Errorf("%s: %w", s.templates[0].Path, err)
			}
			definitions = append(definitions, definition)
		}
	}
	return definitions, nil
}

// defines reports whether the operation of that index in the workloadTemplate creates definitions.
func (tc *Case) defines(source int) bool {
	return slices.ContainsFunc(tc.steps, func(s step) bool { return s.source == source && s.defines() })
}
