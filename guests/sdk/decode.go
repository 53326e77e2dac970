package sdk

// unmarshaler is a pointer to one of Kubernetes' types.
type unmarshaler[T any] interface {
	*T
	Unmarshal([]byte) error
}

// Decode returns the object as its real Kubernetes type, such as v1.Pod. Package k8s has shorthands
// for pods and nodes. The result is kept with the object, as long as there is room: once a large
// cluster's pods have filled much of the guest's memory, the rest are decoded again and again. A [Field] avoids that.
// A custom resource has no such type: read it with a [Path] or with [NewJSONField].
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

func unmarshal[T any, P unmarshaler[T]](o *Object) (P, error) {
	encoded := o.given().proto
	if o.id != 0 {
		encoded = fetchProto(o.id)
	}
	typed := P(new(T))
	if err := typed.Unmarshal(encoded); err != nil {
		return nil, err
	}
	return typed, nil
}

// Field is a value that is worked out from a whole object, once for each object.
// Only the value is kept, where a whole pod takes some 15 kB. Package k8s has a shorthand for pods.
type Field[V any] struct {
	read func(*Object) (V, error)
}

// NewField returns the field that pick reads. Keep it in a package's variable, as each takes room in every object.
func NewField[V, T any, P unmarshaler[T]](pick func(P) V) *Field[V] {
	return &Field[V]{read: func(o *Object) (value V, err error) {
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

// NewJSONField returns the field that is the whole object as a V, such as a custom resource's own Go type:
//
//	var podGroupOf = sdk.NewJSONField[PodGroup](json.Unmarshal)
func NewJSONField[V any](unmarshal func(data []byte, value any) error) *Field[*V] {
	return &Field[*V]{read: func(o *Object) (*V, error) {
		value := new(V)
		return value, unmarshal(jsonOf(o), value)
	}}
}

// Of returns the object's value, which must not be changed.
func (f *Field[V]) Of(o *Object) (V, error) {
	if value, ok := o.keptField(f).(*V); ok {
		return *value, nil
	}
	value, err := f.read(o)
	if err == nil {
		o.keepField(f, &value)
	}
	return value, err
}
