package sdk

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
)

// Value is a piece of an object as its JSON has it: null, a bool, a number, a string, a list or a map.
// A field that is missing is null. A method for another type than the value's returns its own zero value.
type Value struct {
	kind abi.ValueKind
	// number is an integer, a bool as 0 or 1, or the bits of a float.
	number int64
	text   string
	// items are a list's elements, or a map's values in the order of keys.
	items []Value
	keys  []string
}

// ValueOf returns the value of decoded JSON, for a test. It panics on any type
// but bool, int, int64, float64, string, []any and map[string]any.
func ValueOf(decoded any) Value {
	switch decoded := decoded.(type) {
	case nil:
		return Value{}
	case bool:
		if decoded {
			return Value{kind: abi.BoolValue, number: 1}
		}
		return Value{kind: abi.BoolValue}
	case int:
		return Value{kind: abi.IntValue, number: int64(decoded)}
	case int64:
		return Value{kind: abi.IntValue, number: decoded}
	case float64:
		return Value{kind: abi.FloatValue, number: int64(math.Float64bits(decoded))}
	case string:
		return Value{kind: abi.StringValue, text: decoded}
	case []any:
		list := Value{kind: abi.ListValue}
		for _, item := range decoded {
			list.items = append(list.items, ValueOf(item))
		}
		return list
	case map[string]any:
		fields := Value{kind: abi.MapValue, keys: slices.Sorted(maps.Keys(decoded))}
		for _, key := range fields.keys {
			fields.items = append(fields.items, ValueOf(decoded[key]))
		}
		return fields
	}
	panic("sdk.ValueOf was given a type that decoded JSON does not have")
}

// IsNull reports whether the value is null or missing.
func (v Value) IsNull() bool { return v.kind == abi.NullValue }

// Bool returns a bool.
func (v Value) Bool() bool { return v.kind == abi.BoolValue && v.number != 0 }

// Int returns a number, without its fraction.
func (v Value) Int() int64 {
	if v.kind == abi.IntValue {
		return v.number
	}
	return int64(v.Float())
}

// Float returns a number.
func (v Value) Float() float64 {
	switch v.kind {
	case abi.IntValue:
		return float64(v.number)
	case abi.FloatValue:
		return math.Float64frombits(uint64(v.number))
	}
	return 0
}

// Text returns a string. Quantities, such as "100m", are strings too.
func (v Value) Text() string { return v.text }

// Time returns a timestamp, which Kubernetes writes as a string.
func (v Value) Time() time.Time {
	parsed, _ := time.Parse(time.RFC3339, v.text) // It is the zero time for any other string.
	return parsed
}

// Items returns the elements of a list.
func (v Value) Items() []Value {
	if v.kind != abi.ListValue {
		return nil
	}
	return v.items
}

// Texts returns a list of strings.
func (v Value) Texts() []string { return convertItems(v, Value.Text) }

// Keys returns the keys of a map, sorted.
func (v Value) Keys() []string { return v.keys }

// TextMap returns a map of strings.
func (v Value) TextMap() map[string]string {
	if len(v.keys) == 0 {
		return nil
	}
	texts := make(map[string]string, len(v.keys))
	for i, key := range v.keys {
		texts[key] = v.items[i].text
	}
	return texts
}

// LabelSet returns a map of strings in the form that selectors match.
func (v Value) LabelSet() (set LabelSet) {
	for i, key := range v.keys {
		set = append(set, Label{NewSymbol(key), NewSymbol(v.items[i].text)})
	}
	return set
}

// Get follows keys through maps. Where it meets a list, it returns the list of what it finds in each element.
func (v Value) Get(keys ...string) Value {
	if len(keys) == 0 {
		return v
	}
	if v.kind == abi.ListValue {
		return Value{kind: abi.ListValue, items: convertItems(v, func(item Value) Value { return item.Get(keys...) })}
	}
	i := slices.Index(v.keys, keys[0])
	if i < 0 {
		return Value{}
	}
	return v.items[i].Get(keys[1:]...)
}

func convertItems[V any](list Value, convert func(Value) V) (converted []V) {
	for _, item := range list.Items() {
		converted = append(converted, convert(item))
	}
	return converted
}
