// Package yamlfile reads suites, policies and workloads strictly, with errors
// that give the file, the line, the cause and the nearest valid name.
//
// Read a file, Decode it into a struct, and give the type At to each field
// that is checked afterwards:
//
//	var policy struct {
//		Rounds yamlfile.At[int] `yaml:"rounds"`
//	}
//	root, err := yamlfile.Read(path)
//	...
//	err = root.Decode(&policy)
//	...
//	if policy.Rounds.Value < 0 {
//		return policy.Rounds.Errorf("rounds cannot be negative")
//	}
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/schedbench/schedbench/internal/textfile"
)

// MaxSize is the size in bytes of the largest file that Read accepts.
const MaxSize = 1 << 20

// Pos is a place in a file. Line is 0 for a value that the file does not give.
type Pos struct {
	File string
	Line int
}

// Given reports whether the file gives the value.
func (p Pos) Given() bool { return p.Line > 0 }

// Where returns "file:line".
func (p Pos) Where() string {
	if !p.Given() {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an [*Error] at this place.
func (p Pos) Errorf(format string, args ...any) error { return &Error{p, fmt.Errorf(format, args...)} }

// Error is a fault at a place in a file. Its text starts with "file:line: ".
type Error struct {
	Pos
	Err error
}

func (e *Error) Error() string { return e.Where() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Read reads and parses a file in any encoding that textfile understands.
func Read(path string) (Node, error) {
	text, err := textfile.Read(path, MaxSize)
	if err != nil {
		return Node{}, err
	}
	return Parse(path, text)
}

// Parse parses one YAML document, which errors call name. It refuses duplicate
// keys, a second document and alias bombs. An empty document is a null Node.
func Parse(name string, text []byte) (Node, error) {
	var documents []yaml.Node
	if err := yaml.Load(text, &documents, yaml.WithAllDocuments()); err != nil {
		return Node{}, invalid(name, text, err)
	}
	root := Node{Pos: Pos{File: name}, name: "the file"}
	for _, document := range documents {
		// The library checks keys, merges and aliases only as it builds values.
		if err := document.Decode(new(any)); err != nil {
			return Node{}, invalid(name, text, err)
		}
		switch next := root.child(root.name, document.Content[0]); {
		case next.IsNull():
		case root.IsNull():
			root = next
		default:
			return Node{}, next.Errorf(`a second YAML document starts here; remove the "---" above it, or move it to a file of its own`)
		}
	}
	return root, nil
}

var noBreakAfterKey = regexp.MustCompile(`^[ -]*\w+:\x{a0}`)

// invalid restates an error of the library. It quotes the line, which shows a tab or a no-break space.
func invalid(name string, text []byte, err error) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Pos{File: name}.Errorf("invalid YAML: %w", err)
	}
	lines := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
	// A control character has only an offset.
	line := min(cmp.Or(cause.Mark.Line, 1+bytes.Count(text[:min(cause.Mark.Index, len(text))], []byte("\n"))), len(lines))
	// The parser reads on after "key:" and a no-break space, so it fails on a later line.
	if i := slices.IndexFunc(lines[:line], noBreakAfterKey.MatchString); i >= 0 {
		return Pos{name, i + 1}.Errorf("invalid YAML: a no-break space follows the colon; use an ordinary space")
	}
	if start := cause.ContextMark.Line; start > 0 && start < line {
		cause.Message += fmt.Sprintf(" (%s from line %d)", cause.ContextMsg, start)
	}
	return Pos{name, line}.Errorf("invalid YAML in %.60q: %s", lines[line-1], cause.Message)
}
