package testcase

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// Counts above these are taken for slips.
const (
	// MaxNodes is the most nodes that a workload can have.
	MaxNodes = option.MaxNodes
	// MaxCount is the most pods that a workload can have, and the limit of any other count.
	MaxCount = option.MaxCount
)

func checkCount(what string, n number) error {
	if n.Value < 0 || n.Value > MaxCount {
		return n.Errorf("%s must be from 0 to %d, but is %d", what, MaxCount, n.Value)
	}
	return nil
}

// params are a workload's parameters, or a template's.
type params map[string]yamlfile.Node

// DecodeYAML implements [yamlfile.Decoder].
func (p *params) DecodeYAML(n yamlfile.Node) error {
	if !n.IsMapping() {
		return n.Errorf("parameters must be a mapping of names to values")
	}
	*p = params{}
	for _, pair := range n.Pairs() {
		if value, isBool := jsonValue(pair.Key).(bool); isBool {
			return pair.Key.Errorf("scheduler_perf's YAML reads the parameter name %s as the boolean %t; rename it, or put it in quotes", pair.Key.Text(), value)
		}
		(*p)[pair.Key.Text()] = pair.Value
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (p params) MarshalJSON() ([]byte, error) {
	values := make(map[string]any, len(p))
	for name, node := range p {
		values[name] = jsonValue(node)
	}
	return json.Marshal(values)
}

// jsonValue is the value as scheduler_perf reads it: by YAML 1.1, with every number a float64.
func jsonValue(n yamlfile.Node) any {
	switch {
	case n.IsNull():
		return nil
	case n.IsList():
		list := []any{}
		for _, item := range n.Items() {
			list = append(list, jsonValue(item))
		}
		return list
	case n.IsMapping():
		mapping := map[string]any{}
		for _, pair := range n.Pairs() {
			mapping[pair.Key.Text()] = jsonValue(pair.Value)
		}
		return mapping
	}
	var value any
	if n.IsPlain() && yaml.Unmarshal([]byte(n.Text()), &value) == nil {
		switch value.(type) {
		case bool, float64:
			return value
		}
	}
	return n.Text()
}

// binder looks up a workload's parameters for its operations, and notes which were asked for.
type binder struct {
	*variant
	used map[string]bool
}

// lookUp returns the value that a reference such as "$initNodes" stands for.
func (b binder) lookUp(ref text) (yamlfile.Node, error) {
	name, ok := strings.CutPrefix(ref.Value, "$")
	if !ok {
		return yamlfile.Node{}, ref.Errorf("a parameter is named with a dollar sign, as in $%s", name)
	}
	value, given := b.Params[name]
	if !given {
		return value, ref.Errorf("the workload %s on line %d gives no value for it: %w",
			b.Name.Value, b.Name.Line, yamlfile.Unknown("parameter", name, sortedKeys(b.Params)))
	}
	b.used[name] = true
	return value, nil
}

// scalar decodes the number or boolean that ref stands for into target, if there is a ref.
func (b binder) scalar(ref text, target any) error {
	if ref.Value == "" {
		return nil
	}
	value, err := b.lookUp(ref)
	if err != nil {
		return err
	}
	if value.IsNull() {
		return value.Errorf("%s is empty; give it a value", ref.Value[1:])
	}
	if err := value.Decode(target); err != nil {
		return err
	}
	if _, isText := jsonValue(value).(string); isText {
		return value.Errorf("scheduler_perf reads the value of %s as text; write it plainly, without quotes", ref.Value[1:])
	}
	return nil
}

// count returns the count that ref stands for, or else the literal one.
func (b binder) count(ref text, literal int) (int, error) {
	n := number{Value: literal}
	if err := b.scalar(ref, &n); err != nil {
		return 0, err
	}
	return n.Value, checkCount(strings.TrimPrefix(ref.Value, "$"), n)
}

// duration returns the duration that ref stands for, or else the literal one.
func (b binder) duration(ref, literal text) (time.Duration, error) {
	if ref.Value != "" {
		value, err := b.lookUp(ref)
		if err != nil {
			return 0, err
		}
		literal = text{Value: value.Text(), Pos: value.Pos}
	}
	if !literal.Given() {
		return 0, nil
	}
	d, err := time.ParseDuration(literal.Value)
	if err != nil || d < 0 || literal.Value == "0" {
		return 0, literal.Errorf("a duration is a number from 0 up with its unit, such as 10s, but this is %q", literal.Value)
	}
	return d, nil
}

// templateValues resolves an operation's templateParams, in which "$name"
// is a parameter and "$name|default" one that the workload may leave out.
func (b binder) templateValues(p params) (map[string]any, error) {
	values := make(map[string]any, len(p))
	for _, key := range sortedKeys(p) {
		node := p[key]
		if strings.HasPrefix(node.Text(), "$") {
			ref, fallback, optional := strings.Cut(node.Text(), "|")
			var err error
			if _, given := b.Params[ref[1:]]; optional && !given {
				b.used[ref[1:]] = true
				if node, err = yamlfile.Parse(node.Where()+": the default", []byte(fallback)); err != nil {
					return nil, err
				}
			} else if node, err = b.lookUp(text{Value: ref, Pos: node.Pos}); err != nil {
				return nil, err
			}
		}
		values[key] = jsonValue(node)
	}
	return values, nil
}

// checkUnused reports a parameter that nothing asked for, which scheduler_perf
// does only after it has run the whole workload.
func (b binder) checkUnused() error {
	for _, name := range sortedKeys(b.Params) {
		if b.used[name] {
			continue
		}
		pos := b.Params[name].Pos
		open := slices.DeleteFunc(sortedKeys(b.used), func(used string) bool { return b.Params[used].Given() })
		if nearest := yamlfile.Nearest(name, open); nearest != "" {
			return pos.Errorf("no operation uses the parameter %q; did you mean %q?", name, nearest)
		}
		return pos.Errorf("no operation uses the parameter %q; remove it, or use it as $%[1]s", name)
	}
	return nil
}
