package testcase

import (
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/perf/internal/objectfile"
)

// WriteMeaning writes the case's operations and every object that they make, but not its scheduler configuration.
// It does not depend on how the files say it: their comments, layout, order of keys or template code.
func (tc *Case) WriteMeaning(w io.Writer) error {
	c := tc.standalone(func(objectfile.File) string { return "" })
	if _, err := w.Write(encode(c)); err != nil {
		return err
	}
	for i := range tc.steps {
		for _, t := range tc.steps[i].templates {
			if err := t.writeObjects(w, &tc.steps[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeObjects writes the objects that a step makes of the template, as JSON with sorted keys.
func (t *objectTemplate) writeObjects(w io.Writer, s *step) error {
	count := s.count
	if t.parsed == nil {
		count = 1 // They are all alike.
	}
	for index := range count {
		rendered, err := t.render(s, index)
		if err != nil {
			return err
		}
		object, err := yaml.YAMLToJSON(rendered)
		if err != nil {
			return fmt.Errorf("%s, for the index %d: %w", t.Path, index, err)
		}
		if _, err := w.Write(object); err != nil {
			return err
		}
	}
	return nil
}
