package yamlfile

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Node is a value in a document, with aliases and merges resolved. A struct
// field of this type keeps the value undecoded, for later.
type Node struct {
	Pos
	name string // what errors call the value: its key, as a rule
	node *yaml.Node
	// foldCase and unmarshal are set by IgnoringCase and Using.
	foldCase  bool
	unmarshal func(text []byte, v any) error
}

// Pair is one key of a mapping, with its value.
type Pair struct {
	Key, Value Node
}

// IgnoringCase returns a Node whose keys match struct fields whatever their
// case, as encoding/json's do.
func (n Node) IgnoringCase() Node {
	n.foldCase = true
	return n
}

// Using returns a Node that decodes single values with another library's
// Unmarshal, so that Decode finds the line of a value that the library refuses.
func (n Node) Using(unmarshal func(text []byte, v any) error) Node {
	n.unmarshal = unmarshal
	return n
}

// IsNull reports whether the value is absent, empty or null.
func (n Node) IsNull() bool { return n.node == nil || n.node.ShortTag() == "!!null" }

// IsList reports whether the value is a list.
func (n Node) IsList() bool { return n.node != nil && n.node.Kind == yaml.SequenceNode }

// IsMapping reports whether the value is a mapping.
func (n Node) IsMapping() bool { return n.node != nil && n.node.Kind == yaml.MappingNode }

// Text returns a scalar as it is written, less its quotes, and "" for any other value.
func (n Node) Text() string {
	if n.node == nil {
		return ""
	}
	return n.node.Value
}

// YAML returns the value as a document of its own.
func (n Node) YAML() string {
	text, _ := yaml.Dump(n.node) // It was parsed, so it can be written.
	return string(text)
}

// IsPlain reports whether the value is a scalar without quotes or a tag, so
// that its spelling decides its type.
func (n Node) IsPlain() bool {
	return n.node != nil && n.node.Kind == yaml.ScalarNode && n.node.Style == 0
}

// Items returns the items of a list, and nil for any other value.
func (n Node) Items() (items []Node) {
	if n.IsList() {
		for _, item := range n.node.Content {
			items = append(items, n.child("an item of "+n.name, item))
		}
	}
	return items
}

// Pairs returns the keys and values of a mapping, its own before those that it
// merges with <<, and nil for any other value.
func (n Node) Pairs() []Pair {
	var own, merged []Pair
	for i := 0; n.IsMapping() && i < len(n.node.Content); i += 2 {
		key := n.child("a key of "+n.name, n.node.Content[i])
		value := n.child(key.Text(), n.node.Content[i+1])
		if key.node.ShortTag() != "!!merge" {
			own = append(own, Pair{key, value})
			continue
		}
		for _, source := range append(value.Items(), value) {
			merged = append(merged, source.Pairs()...)
		}
	}
	var pairs []Pair
	seen := map[string]bool{}
	for _, pair := range append(own, merged...) {
		if key := pair.Key.Text(); !seen[key] {
			seen[key] = true
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (n Node) child(name string, node *yaml.Node) Node {
	n.Line = node.Line
	n.name = name
	n.node = cmp.Or(node.Alias, node)
	return n
}

// mismatch returns the error for a value that is not what its place takes.
func (n Node) mismatch(want string) error {
	got := fmt.Sprintf("%.60q", n.Text())
	switch {
	case n.IsList():
		got = "a list"
	case n.IsMapping():
		got = "a mapping"
	case n.IsNull():
		got = "empty"
	case n.unmarshal != nil && !n.IsPlain():
		got += ", in quotes"
	}
	return n.Errorf("%s must be %s, but is %s", n.name, want, got)
}

// Get returns the value of a key in a mapping, whatever its case, or the zero Node.
func (n Node) Get(key string) Node {
	for _, pair := range n.Pairs() {
		if strings.EqualFold(pair.Key.Text(), key) {
			return pair.Value
		}
	}
	return Node{}
}
