package yamlfile

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// Decoder is a type that decodes itself.
type Decoder interface {
	DecodeYAML(Node) error
}

// At is a value together with its place in the file. When the file does not
// give it, Value stays as it was and Given is false.
type At[T any] struct {
	Value T
	Pos
}

// DecodeYAML implements Decoder.
func (a *At[T]) DecodeYAML(n Node) error {
	a.Pos = n.Pos
	return n.Decode(&a.Value)
}

// MarshalJSON encodes the value alone.
func (a At[T]) MarshalJSON() ([]byte, error) { return json.Marshal(a.Value) }

// OneOrMore is a list that may also be written as its only item.
type OneOrMore[T any] []At[T]

// DecodeYAML implements Decoder.
func (l *OneOrMore[T]) DecodeYAML(n Node) error {
	if !n.IsList() {
		*l = make(OneOrMore[T], 1)
		return n.Decode(&(*l)[0])
	}
	if len(n.Items()) == 0 {
		return n.Errorf("%s is an empty list; give it an item, or leave it out", n.name)
	}
	return n.Decode((*[]At[T])(l))
}

// DecodeYAML implements Decoder by keeping the value as it is.
func (n *Node) DecodeYAML(value Node) error {
	*n = value
	return nil
}

// Decode stores the value in what v points to, and stops at the first fault.
//
// A struct takes the keys that its fields' yaml tags name, or else their json
// tags, and no others; an embedded struct without a tag adds its own. Other
// targets are strings, booleans, numbers, time.Duration, slices, maps with
// string keys, pointers, and whatever implements Decoder or
// encoding.TextUnmarshaler. An empty value counts as absent, and leaves its
// target as it was.
//
// The YAML library converts the single values. Its own decoding of structs and
// lists is not used: it knows neither the file's name nor json tags, cannot
// ignore case as scheduler_perf does, and drops an empty item without a word.
func (n Node) Decode(v any) error {
	return n.decode(reflect.ValueOf(v).Elem())
}

func (n Node) decode(v reflect.Value) error {
	if n.IsNull() {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case Decoder:
		return target.DecodeYAML(n)
	case json.Unmarshaler, *[]byte:
		return n.decodeScalar(v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return n.decode(v.Elem())
	case reflect.Struct:
		return n.decodeStruct(v)
	case reflect.Map:
		return n.decodeMap(v)
	case reflect.Slice:
		return n.decodeSlice(v)
	}
	return n.decodeScalar(v)
}

func (n Node) decodeStruct(v reflect.Value) error {
	keys, fields := structFields(v)
	if !n.IsMapping() {
		return n.mismatch("a mapping with the keys " + strings.Join(keys, ", "))
	}
	lines := make([]int, len(keys))
	for _, pair := range n.Pairs() {
		name := pair.Key.Text()
		i := slices.IndexFunc(keys, func(key string) bool { return key == name || n.foldCase && strings.EqualFold(key, name) })
		if i < 0 {
			return pair.Key.Errorf("%w", Unknown("key", name, keys))
		}
		if lines[i] > 0 {
			return pair.Key.Errorf("the key %q is already on line %d; keep one of them", keys[i], lines[i])
		}
		lines[i] = pair.Key.Line
		if err := pair.Value.decode(fields[i]); err != nil {
			return err
		}
	}
	return nil
}

func structFields(v reflect.Value) (keys []string, fields []reflect.Value) {
	for field, value := range v.Fields() {
		tag, tagged := field.Tag.Lookup("yaml")
		if !tagged {
			tag = field.Tag.Get("json")
		}
		switch key, _, _ := strings.Cut(tag, ","); {
		case key == "" && field.Anonymous && value.Kind() == reflect.Struct:
			k, f := structFields(value)
			keys = append(keys, k...)
			fields = append(fields, f...)
		case key != "" && key != "-":
			keys = append(keys, key)
			fields = append(fields, value)
		}
	}
	return keys, fields
}

func (n Node) decodeMap(v reflect.Value) error {
	if !n.IsMapping() {
		return n.mismatch("a mapping")
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, pair := range n.Pairs() {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := pair.Value.decode(value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(pair.Key.Text()).Convert(v.Type().Key()), value)
	}
	return nil
}

func (n Node) decodeSlice(v reflect.Value) error {
	if !n.IsList() {
		return n.mismatch("a list")
	}
	items := n.Items()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.IsNull() {
			return item.Errorf("%s is empty; fill it in or remove it", item.name)
		}
		if err := item.decode(v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}
