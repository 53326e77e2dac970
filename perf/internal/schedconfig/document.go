package schedconfig

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/schedbench/schedbench/internal/redact"
)

// Document is a scheduler configuration to edit. It keeps the order, the quotes and the comments of the file.
type Document struct {
	text []byte
	// document is the parsed text, and changed is set once the two differ.
	document *yaml.Node
	changed  bool
}

// Parse reads a valid configuration, or an empty one for nil.
func Parse(text []byte) (*Document, error) {
	if text == nil {
		text = []byte("apiVersion: " + configv1.SchemeGroupVersion.String() + "\nkind: " + Kind + "\n")
	}
	var document yaml.Node
	if err := yaml.Load(text, &document); err != nil {
		return nil, err
	}
	return &Document{text: bytes.TrimLeft(text, "\n"), document: withoutAliases(&document)}, nil
}

// withoutAliases returns a copy in which nothing is shared, so that a change to one profile changes no other.
func withoutAliases(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	own := *node
	own.Anchor = ""
	own.Content = nil
	var merged []*yaml.Node
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode || node.Content[i-i%2].ShortTag() != "!!merge":
			own.Content = append(own.Content, withoutAliases(child))
		case i%2 == 1 && child.Kind == yaml.SequenceNode:
			merged = append(merged, child.Content...)
		case i%2 == 1:
			merged = append(merged, child)
		}
	}
	for _, mapping := range merged {
		for pair := range slices.Chunk(withoutAliases(mapping).Content, 2) {
			if valueOf(&own, pair[0].Value) == nil {
				own.Content = append(own.Content, pair...)
			}
		}
	}
	return &own
}

// valueOf returns nil if the mapping lacks the key, or is nil itself.
func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// ensure returns the value of a key, which it makes of that kind if it is missing or empty.
func ensure(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	value := valueOf(mapping, key)
	if value == nil {
		value = &yaml.Node{}
		mapping.Content = append(mapping.Content, scalar(key), value)
	}
	if len(value.Content) == 0 {
		*value = yaml.Node{Kind: kind}
	}
	return value
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// List is a list in a profile whose items have names. It need not be in the file until an item is added.
type List struct {
	document *Document
	profile  int
	path     []string
}

// Enabled is the list of a profile's enabled plugins at an extension point, such as "preFilter" or "multiPoint".
func (d *Document) Enabled(profile int, point string) List {
	return List{d, profile, []string{"plugins", point, "enabled"}}
}

// Disabled is like [Document.Enabled].
func (d *Document) Disabled(profile int, point string) List {
	return List{d, profile, []string{"plugins", point, "disabled"}}
}

// PluginConfig is the list of a profile's plugin arguments.
func (d *Document) PluginConfig(profile int) List { return List{d, profile, []string{"pluginConfig"}} }

// node returns nil if the file lacks the list.
func (l List) node() *yaml.Node {
	profiles := valueOf(l.document.document.Content[0], "profiles")
	if profiles == nil || len(profiles.Content) == 0 {
		return nil
	}
	node := profiles.Content[l.profile]
	for _, key := range l.path {
		node = valueOf(node, key)
	}
	return node
}

// item returns nil if there is none of that name.
func (l List) item(name string) *yaml.Node {
	if list := l.node(); list != nil {
		for _, item := range list.Content {
			if own := valueOf(item, "name"); own != nil && own.Value == name {
				return item
			}
		}
	}
	return nil
}

// Has reports whether an item has that name.
func (l List) Has(name string) bool { return l.item(name) != nil }

// Rename renames an item, if it is there.
func (l List) Rename(from, to string) {
	if item := l.item(from); item != nil && from != to {
		valueOf(item, "name").Value = to
		l.document.changed = true
	}
}

// Remove removes an item, if it is there.
func (l List) Remove(name string) {
	if item := l.item(name); item != nil {
		list := l.node()
		list.Content = slices.DeleteFunc(list.Content, func(other *yaml.Node) bool { return other == item })
		l.document.changed = true
	}
}

// Add appends an item, unless there is one of that name. A weight of 0 is left out.
func (l List) Add(name string, weight int32) {
	if l.Has(name) {
		return
	}
	profiles := ensure(l.document.document.Content[0], "profiles", yaml.SequenceNode)
	if len(profiles.Content) == 0 {
		profiles.Content = []*yaml.Node{{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("schedulerName"), scalar("default-scheduler")}}}
	}
	parent := profiles.Content[l.profile]
	if len(parent.Content) == 0 {
		*parent = yaml.Node{Kind: yaml.MappingNode}
	}
	last := len(l.path) - 1
	for _, key := range l.path[:last] {
		parent = ensure(parent, key, yaml.MappingNode)
	}
	item := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("name"), scalar(name)}}
	if weight != 0 {
		item.Content = append(item.Content, scalar("weight"), &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(int(weight))})
	}
	list := ensure(parent, l.path[last], yaml.SequenceNode)
	list.Content = append(list.Content, item)
	l.document.changed = true
}

// SetArgs gives an item of [Document.PluginConfig] its arguments, which are a JSON object.
func (l List) SetArgs(name string, args json.RawMessage) error {
	var parsed yaml.Node
	if err := yaml.Load(args, &parsed); err != nil {
		return err
	}
	walk(&parsed, func(node *yaml.Node) { node.Style = 0 })
	l.Add(name, 0)
	ensure(l.item(name), "args", yaml.MappingNode).Content = parsed.Content[0].Content
	l.document.changed = true
	return nil
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// secretSuffix ends the name of an extender's private key, and what plugins commonly call theirs.
const secretSuffix = `(?i:keyData|token|password|secret|apiKey)`

var (
	secretKey = regexp.MustCompile(secretSuffix + `$`)
	// secretInJSON finds such a field in a text, as a guest's configuration is. Its group ends where the value starts.
	secretInJSON = regexp.MustCompile(`(` + secretSuffix + `"\s*:\s*")(?:[^"\\]|\\.)+`)
)

// takeOutCredentials reports whether there were any.
func (d *Document) takeOutCredentials() (found bool) {
	set := func(text *string, to string) {
		found = found || *text != to
		*text = to
	}
	walk(d.document, func(node *yaml.Node) {
		for _, text := range []*string{&node.Value, &node.HeadComment, &node.LineComment, &node.FootComment} {
			set(text, secretInJSON.ReplaceAllString(redact.URLs(*text), "${1}"+redact.Mark))
		}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if value := node.Content[i+1]; secretKey.MatchString(node.Content[i].Value) && value.ShortTag() == "!!str" && value.Value != "" {
				set(&value.Value, redact.Mark)
			}
		}
	})
	return found
}

// Text returns the edited file without its credentials.
func (d *Document) Text() ([]byte, error) {
	var header []byte
	if d.takeOutCredentials() {
		header = []byte("# Put the credentials back where this file has " + redact.Mark + ".\n")
	} else if !d.changed {
		return d.text, nil
	}
	root := d.document.Content[0]
	if root.Style == yaml.FlowStyle {
		walk(root, func(node *yaml.Node) { node.Style &^= yaml.FlowStyle }) // JSON would come out on one line.
	}
	profiles := valueOf(root, "profiles")
	indentsLists := profiles != nil && profiles.Style == 0 && profiles.Column > root.Column
	text, err := yaml.Dump(d.document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(!indentsLists), yaml.WithLineWidth(-1))
	return append(header, text...), err
}
