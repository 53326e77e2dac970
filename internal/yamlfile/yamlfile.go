// Package yamlfile reads YAML that people write, strictly, with errors that
// give the file, the line, the cause and the nearest valid name.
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
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/schedbench/schedbench/internal/textfile"
)

const (
	// MaxSize is the size in bytes of the largest file that Read accepts.
	MaxSize = 1 << 20
	// A document may grow to these sizes when its aliases are expanded.
	maxValues        = 500_000
	maxExpandedBytes = 16 * MaxSize
)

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

// Errorf returns an error that starts with "file:line: ".
func (p Pos) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p.Where(), fmt.Errorf(format, args...))
}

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
	root := Node{Pos: Pos{File: name}, name: "the file"}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return Node{}, syntaxError(name, text, err)
		}
		next := root.child(root.name, doc.Content[0])
		if next.IsNull() {
			continue
		}
		if !root.IsNull() {
			return Node{}, next.Errorf("a second YAML document starts here; remove the \"---\" above it, or move it to a file of its own")
		}
		if _, err := (&checker{file: name, sizes: map[*yaml.Node]size{}}).check(doc.Content[0]); err != nil {
			return Node{}, err
		}
		root = next
	}
}

var (
	parserMessage   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor   = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	noBreakAfterKey = regexp.MustCompile(`^[ -]*\w+:\x{a0}`)
)

// syntaxError restates the parser's error with the line at fault.
func syntaxError(name string, text []byte, err error) error {
	m := parserMessage.FindStringSubmatch(err.Error())
	if m == nil {
		return Pos{File: name}.Errorf("%w", err)
	}
	lines := strings.SplitAfter(string(text), "\n")
	reported, _ := strconv.Atoi(m[1])
	pos, cause := Pos{name, faultyLine(lines, reported, err)}, m[2]
	line := lines[pos.Line-1]
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	switch anchor := unknownAnchor.FindStringSubmatch(cause); {
	case anchor != nil:
		cause = fmt.Sprintf("no anchor &%s comes before this alias; put a value that starts with * in quotes", anchor[1])
	case strings.ContainsAny(indent, "\t\u00a0"):
		cause = "the line is indented with a tab or a no-break space; use spaces"
	case strings.HasPrefix(line, "```"):
		cause = "the line is a Markdown code fence; remove it, and the one that closes it"
	default:
		// The parser reads on after such a colon, so it fails a line or more later.
		if i := slices.IndexFunc(lines[:pos.Line], noBreakAfterKey.MatchString); i >= 0 {
			pos.Line, cause = i+1, "a no-break space follows the colon; use an ordinary space"
		}
	}
	return pos.Errorf("invalid YAML: %s", cause)
}

// faultyLine finds the first line by which the text fails with err. The parser
// itself names the line where the enclosing block starts, or none at all.
func faultyLine(lines []string, reported int, err error) int {
	low, high := min(max(reported, 1), len(lines)), len(lines)
	for low < high {
		mid := (low + high) / 2
		var doc yaml.Node
		if e := yaml.Unmarshal([]byte(strings.Join(lines[:mid], "")), &doc); e != nil && e.Error() == err.Error() {
			high = mid
		} else {
			low = mid + 1
		}
	}
	return low
}

// size is what a value amounts to with its aliases expanded.
type size struct{ values, bytes int }

// checker walks a document once, visiting what an alias refers to only once.
type checker struct {
	file  string
	sizes map[*yaml.Node]size // of the anchored values that are complete
}

func (c *checker) check(n *yaml.Node) (size, error) {
	pos := Pos{c.file, n.Line}
	if n.Kind == yaml.AliasNode {
		s, complete := c.sizes[n.Alias]
		if !complete {
			return size{}, pos.Errorf("the alias *%s is inside its own anchor", n.Value)
		}
		return s, nil
	}
	total := size{1, len(n.Value)}
	for _, child := range n.Content {
		s, err := c.check(child)
		if err != nil {
			return size{}, err
		}
		total = size{total.values + s.values, total.bytes + s.bytes}
		if total.values > maxValues || total.bytes > maxExpandedBytes {
			return size{}, pos.Errorf("with its aliases expanded, the document passes the limit of %d values or %d MiB", maxValues, maxExpandedBytes>>20)
		}
	}
	if n.Anchor != "" {
		c.sizes[n] = total
	}
	if n.Kind == yaml.MappingNode {
		return total, c.checkKeys(n)
	}
	return total, nil
}

func (c *checker) checkKeys(mapping *yaml.Node) error {
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, pos := resolve(mapping.Content[i]), Pos{c.file, mapping.Content[i].Line}
		if key.Kind != yaml.ScalarNode {
			return pos.Errorf("a key must be a name, not a list or a mapping")
		}
		if first, ok := lines[key.Value]; ok {
			return pos.Errorf("the key %q is already on line %d; keep one of them", key.Value, first)
		}
		lines[key.Value] = pos.Line
		for _, source := range mergeSources(key, mapping.Content[i+1]) {
			if resolve(source).Kind != yaml.MappingNode {
				return pos.Errorf("<< merges a mapping or a list of mappings, as in <<: *defaults")
			}
		}
	}
	return nil
}
