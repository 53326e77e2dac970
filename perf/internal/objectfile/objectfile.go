// Package objectfile checks a user's file that describes a Kubernetes object, such as a
// template or a scheduler configuration, and finds the line of each fault.
package objectfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// File is such a file, as clean UTF-8.
type File struct{ Path, Text string }

// Digest is the SHA-256 of its text, in hex.
func (f File) Digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(f.Text))) }

// Parse parses what the file was rendered to, which also refuses an alias bomb.
func (f File) Parse(rendered []byte) (yamlfile.Node, error) {
	root, err := yamlfile.Parse(f.Path, rendered)
	if err == nil && !root.IsMapping() {
		return root, fmt.Errorf("%s: this is not an API object, which has keys such as metadata and spec", f.Path)
	}
	return root, f.relocate(rendered, err)
}

// Check decodes rendered into object with scheduler_perf's own decoder.
// That knows no lines, so after a failure yamlfile looks for the line.
func (f File) Check(rendered []byte, object any) error {
	refusal := yaml.UnmarshalStrict(rendered, object)
	if refusal == nil {
		return nil
	}
	root, err := f.Parse(rendered)
	if err != nil {
		return err
	}
	unmarshal := func(text []byte, v any) error { return rootCause(yaml.Unmarshal(text, v)) }
	if err := root.IgnoringCase().Using(unmarshal).Decode(object); err != nil {
		return f.relocate(rendered, err)
	}
	return fmt.Errorf("%s: %w", f.Path, refusal)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// relocate moves an error from a line of the rendering to the line of the file.
func (f File) relocate(rendered []byte, err error) error {
	if fault, ok := errors.AsType[*yamlfile.Error](err); ok {
		fault.Pos = f.Locate(rendered, fault.Line)
	}
	return err
}

// Locate finds the line of the file that a line of its rendering comes from:
// the nearest that is the same or, failing that, starts the same.
func (f File) Locate(rendered []byte, line int) yamlfile.Pos {
	lines := strings.Split(string(rendered), "\n")
	pos := yamlfile.Pos{File: f.Path}
	if line < 1 || line > len(lines) {
		return pos
	}
	want := lines[line-1]
	bestShared := -1
	for i, source := range strings.Split(f.Text, "\n") {
		literal, _, hasAction := strings.Cut(source, "{{")
		if source != want && (!hasAction || !strings.HasPrefix(want, literal)) {
			continue
		}
		nearer := max(i+1-line, line-i-1) < max(pos.Line-line, line-pos.Line)
		if len(literal) > bestShared || len(literal) == bestShared && nearer {
			pos.Line = i + 1
			bestShared = len(literal)
		}
	}
	return pos
}
