package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

var linePrefix = regexp.MustCompile(`(?s)^:(\d+): (.*)`)

// parse parses what the file was rendered to, which also refuses an alias bomb.
func (f file) parse(rendered []byte) (yamlfile.Node, error) {
	root, err := yamlfile.Parse("", rendered)
	if err != nil {
		if m := linePrefix.FindStringSubmatch(err.Error()); m != nil {
			line, _ := strconv.Atoi(m[1])
			return root, f.locate(rendered, line).Errorf("%s", m[2])
		}
		return root, fmt.Errorf("%s%w", f.path, err)
	}
	if !root.IsMapping() {
		return root, fmt.Errorf("%s: this is not an API object, which has keys such as metadata and spec", f.path)
	}
	return root, nil
}

// checkObject decodes rendered into object as strictly as scheduler_perf will.
// Its decoder knows no lines, so on failure this looks for the fault itself.
func (f file) checkObject(rendered []byte, object any) error {
	root, err := f.parse(rendered)
	if err != nil {
		return err
	}
	if err = yaml.UnmarshalStrict(rendered, object); err == nil {
		return nil
	}
	if line, fault := findFault("the object", root, reflect.TypeOf(object)); fault != nil {
		return f.locate(rendered, line).Errorf("%w", fault)
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// findFault returns the first key or value under n that does not fit the type.
func findFault(name string, n yamlfile.Node, t reflect.Type) (line int, err error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	_, decodesItself := reflect.New(t).Interface().(json.Unmarshaler)
	switch {
	case decodesItself:
	case t.Kind() == reflect.Slice && n.IsList():
		for _, item := range n.Items() {
			if line, err := findFault("an item of "+name, item, t.Elem()); err != nil {
				return line, err
			}
		}
		return 0, nil
	case (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && n.IsMapping():
		for _, pair := range n.Pairs() {
			field, err := typeOfKey(t, pair.Key.Text())
			if err != nil {
				return pair.Key.Line, err
			}
			if line, err := findFault(pair.Key.Text(), pair.Value, field); err != nil {
				return line, err
			}
		}
		return 0, nil
	}
	value, err := json.Marshal(jsonValue(n))
	if err == nil {
		err = yaml.Unmarshal(value, reflect.New(t).Interface())
	}
	if err == nil {
		return 0, nil
	}
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return n.Line, fmt.Errorf("%s must be %s, but is %.60s", name, describe(t), value)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return n.Line, fmt.Errorf("%s cannot be %.60s: %w", name, value, err)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	}
	return "a whole number that fits " + t.Kind().String()
}

func typeOfKey(t reflect.Type, key string) (reflect.Type, error) {
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	fields := jsonFields(t)
	for name, field := range fields {
		if strings.EqualFold(name, key) {
			return field, nil
		}
	}
	return nil, yamlfile.Unknown("key", key, sortedKeys(fields))
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		} else if field.Anonymous && field.Type.Kind() == reflect.Struct {
			maps.Copy(fields, jsonFields(field.Type))
		}
	}
	return fields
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
