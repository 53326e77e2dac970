package yamlfile

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Node is a value in a document, with aliases and merges resolved. A struct
// field of this type keeps the value undecoded, for later.
type Node struct {
	Pos
	name string // what errors call the value: its key, as a rule
	node *yaml.Node
	fold bool
}

// Pair is one key of a mapping, with its value.
type Pair struct {
	Key, Value Node
}

// IgnoringCase returns a Node whose keys match struct fields whatever their
// case, as encoding/json's do.
func (n Node) IgnoringCase() Node {
	n.fold = true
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

// IsPlain reports whether the value is a scalar without quotes or a tag, so
// that its spelling decides its type.
func (n Node) IsPlain() bool {
	return n.node != nil && n.node.Kind == yaml.ScalarNode && n.node.Style == 0
}

// Items returns the items of a list, and nil for any other value.
func (n Node) Items() []Node {
	if !n.IsList() {
		return nil
	}
	items := make([]Node, len(n.node.Content))
	for i, item := range n.node.Content {
		items[i] = n.child("an item of "+n.name, item)
	}
	return items
}

// Pairs returns the keys and values of a mapping, its own before those it
// merges, and nil for any other value.
func (n Node) Pairs() []Pair {
	if !n.IsMapping() {
		return nil
	}
	var pairs []Pair
	seen := map[string]bool{}
	var collect func(mapping *yaml.Node)
	collect = func(mapping *yaml.Node) {
		var merged []*yaml.Node
		for i := 0; i < len(mapping.Content); i += 2 {
			key, value := resolve(mapping.Content[i]), mapping.Content[i+1]
			if key.ShortTag() == "!!merge" {
				merged = mergeSources(key, value)
			} else if !seen[key.Value] {
				seen[key.Value] = true
				pairs = append(pairs, Pair{n.child("a key of "+n.name, key), n.child(key.Value, value)})
			}
		}
		for _, source := range merged {
			collect(resolve(source))
		}
	}
	collect(n.node)
	return pairs
}

func (n Node) child(name string, node *yaml.Node) Node {
	return Node{Pos: Pos{n.File, node.Line}, name: name, node: resolve(node), fold: n.fold}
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
	}
	return n.Errorf("%s must be %s, but is %s", n.name, want, got)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// mergeSources returns what a pair merges into its mapping: nothing unless its key is <<.
func mergeSources(key, value *yaml.Node) []*yaml.Node {
	if key.ShortTag() != "!!merge" {
		return nil
	}
	if value = resolve(value); value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}
