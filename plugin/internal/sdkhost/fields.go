package sdkhost

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file sends any field of any object, by the keys that lead to it in JSON. It converts only that field.

var annotationsPath = []string{"metadata", "annotations"}

func (in *instance) serveObjectField(id objectID, keys []string) error {
	object, err := in.objects.get(id)
	if err != nil {
		return err
	}
	if common := min(len(keys), len(annotationsPath)); slices.Equal(keys[:common], annotationsPath[:common]) {
		in.guest.module.GotAnnotations.Store(true)
	}
	root, err := contentOf(object)
	if err != nil {
		return err
	}
	writeField(&in.answer, root, keys)
	in.earnGrace(fetchedPart{object: object, request: abi.ObjectField, path: strings.Join(keys, "\x00")})
	return nil
}

func (in *instance) serveObjectJSON(id objectID) error {
	object, err := in.objects.get(id)
	if err != nil {
		return err
	}
	in.guest.module.GotAnnotations.Store(true)
	encoded, err := json.Marshal(object)
	in.answer.Buf = append(in.answer.Buf, encoded...)
	in.earnGrace(fetchedPart{object: object, request: abi.ObjectJSON})
	return err
}

// contentOf returns a view of the object as its JSON has it.
func contentOf(object runtime.Object) (value.Value, error) {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		return value.NewValueInterface(custom.Object), nil
	}
	return value.NewValueReflect(object)
}

// writeField follows keys through maps, and through each element of a list.
func writeField(e *abi.Encoder, v value.Value, keys []string) {
	switch {
	case v.IsList():
		list := v.AsList()
		e.Uint(uint64(abi.ListValue))
		e.Len(list.Length())
		for i := range list.Length() {
			writeField(e, list.At(i), keys)
		}
	case len(keys) == 0:
		writeValue(e, v)
	case v.IsMap() && v.AsMap().Has(keys[0]):
		field, _ := v.AsMap().Get(keys[0])
		writeField(e, field, keys[1:])
	default:
		e.Uint(uint64(abi.NullValue))
	}
}

// writeValue writes anything but a list.
func writeValue(e *abi.Encoder, v value.Value) {
	switch {
	case v.IsBool():
		e.Uint(uint64(abi.BoolValue))
		e.Bool(v.AsBool())
	case v.IsInt():
		e.Uint(uint64(abi.IntValue))
		e.Int(v.AsInt())
	case v.IsFloat():
		e.Uint(uint64(abi.FloatValue))
		e.Uint(math.Float64bits(v.AsFloat()))
	case v.IsString():
		e.Uint(uint64(abi.StringValue))
		e.Text(v.AsString())
	case v.IsMap():
		writeFields(e, v.AsMap())
	default:
		e.Uint(uint64(abi.NullValue))
	}
}

func writeFields(e *abi.Encoder, fields value.Map) {
	var keys []string
	fields.Iterate(func(key string, _ value.Value) bool {
		keys = append(keys, key)
		return true
	})
	slices.Sort(keys)
	e.Uint(uint64(abi.MapValue))
	e.Len(len(keys))
	for _, key := range keys {
		field, _ := fields.Get(key)
		e.Text(key)
		writeField(e, field, nil)
	}
}
