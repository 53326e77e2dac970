package sdk

import "github.com/schedbench/schedbench/guests/abi"

// decoded is what is kept of an object's Kubernetes type.
type decoded struct {
	whole any
	// fields has a pointer to the value of each [Field], by its index, or nil.
	fields []any
}

// unmarshaler is a pointer to one of Kubernetes' types.
type unmarshaler[T any] interface {
	*T
	Unmarshal([]byte) error
}

// Decode returns the object as its real Kubernetes type, such as v1.Pod. Package k8s has shorthands
// for pods and nodes. The result is kept with the object, as long as there is room: once a large
// cluster's pods have filled much of the guest's memory, the rest are decoded again and again. A [Field] avoids that.
func Decode[T any, P unmarshaler[T]](o *Object) (P, error) {
	if typed, ok := o.kept().whole.(P); ok {
		return typed, nil
	}
	typed, err := unmarshal[T, P](o)
	if err == nil {
		o.decoded.whole = typed
		limitKept(o)
	}
	return typed, err
}

func (o *Object) kept() *decoded {
	if o.decoded == nil {
		o.decoded = &decoded{}
	}
	return o.decoded
}

func unmarshal[T any, P unmarshaler[T]](o *Object) (P, error) {
	encoded := o.proto
	if o.missing&abi.Proto != 0 {
		encoded = fetchProto(o.id)
	}
	typed := P(new(T))
	if err := typed.Unmarshal(encoded); err != nil {
		return nil, err
	}
	return typed, nil
}

// fieldCount numbers the fields.
var fieldCount int

// Field is a value that is worked out from an object's Kubernetes type, once for each object.
// Only the value is kept, where a whole pod takes some 15 kB. Package k8s has a shorthand for pods.
type Field[V any] struct {
	index int
	read  func(*Object) (V, error)
}

// NewField returns the field that pick reads. Keep it in a package's variable, as each takes room in every object.
func NewField[V, T any, P unmarshaler[T]](pick func(P) V) *Field[V] {
	fieldCount++
	return &Field[V]{index: fieldCount - 1, read: func(o *Object) (value V, err error) {
		typed, ok := o.decoded.whole.(P)
		if !ok {
			typed, err = unmarshal[T, P](o)
		}
		if err != nil {
			return value, err
		}
		return pick(typed), nil
	}}
}

// Of returns the object's value, which must not be changed.
func (f *Field[V]) Of(o *Object) (V, error) {
	kept := o.kept()
	if f.index >= len(kept.fields) {
		kept.fields = append(kept.fields, make([]any, fieldCount-len(kept.fields))...)
	}
	if value, ok := kept.fields[f.index].(*V); ok {
		return *value, nil
	}
	value, err := f.read(o)
	if err == nil {
		kept.fields[f.index] = &value
	}
	return value, err
}
