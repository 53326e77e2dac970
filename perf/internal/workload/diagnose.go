package workload

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// parse parses what the file was rendered to, which also refuses an alias bomb.
func (f file) parse(rendered []byte) (yamlfile.Node, error) {
	root, err := yamlfile.Parse(f.path, rendered)
	if err == nil && !root.IsMapping() {
		return root, fmt.Errorf("%s: this is not an API object, which has keys such as metadata and spec", f.path)
	}
	return root, f.relocate(rendered, err)
}

// checkObject decodes rendered into object with scheduler_perf's own decoder.
// That knows no lines, so after a failure yamlfile looks for the line.
func (f file) checkObject(rendered []byte, object any) error {
	refusal := yaml.UnmarshalStrict(rendered, object)
	if refusal == nil {
		return nil
	}
	root, err := f.parse(rendered)
	if err != nil {
		return err
	}
	unmarshal := func(text []byte, v any) error { return rootCause(yaml.Unmarshal(text, v)) }
	if err := root.IgnoringCase().Using(unmarshal).Decode(object); err != nil {
		return f.relocate(rendered, err)
	}
	return fmt.Errorf("%s: %w", f.path, refusal)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// relocate moves an error from a line of the rendering to the line of the file.
func (f file) relocate(rendered []byte, err error) error {
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		fault.Pos = f.locate(rendered, fault.Line)
	}
	return err
}

// locate finds the line of the file that a line of its rendering comes from:
// the nearest that is the same or, failing that, starts the same.
func (f file) locate(rendered []byte, line int) yamlfile.Pos {
	lines := strings.Split(string(rendered), "\n")
	pos := yamlfile.Pos{File: f.path}
	if line < 1 || line > len(lines) {
		return pos
	}
	want, bestShared := lines[line-1], -1
	for i, source := range strings.Split(f.text, "\n") {
		literal, _, hasAction := strings.Cut(source, "{{")
		if source != want && (!hasAction || !strings.HasPrefix(want, literal)) {
			continue
		}
		nearer := max(i+1-line, line-i-1) < max(pos.Line-line, line-pos.Line)
		if len(literal) > bestShared || len(literal) == bestShared && nearer {
			pos.Line, bestShared = i+1, len(literal)
		}
	}
	return pos
}

var printedValue = regexp.MustCompile(`\{\{-?\s*\$?\.(\w+)\s*-?\}\}`)

// missingValue explains a line on which the template printed a value that it was not given.
func (f file) missingValue(values map[string]any, line int, rendered []byte) error {
	pos := f.locate(rendered, line)
	if pos.Given() {
		for _, m := range printedValue.FindAllStringSubmatch(strings.Split(f.text, "\n")[pos.Line-1], -1) {
			if _, given := values[m[1]]; !given {
				return pos.Errorf("%w", yamlfile.Unknown("template value", m[1], sortedKeys(values)))
			}
		}
	}
	return pos.Errorf("the template prints a value that it is not given; add it to the operation's templateParams")
}

func sortedKeys[K ~string, V any](m map[K]V) []string {
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, string(key))
	}
	slices.Sort(keys)
	return keys
}
