package sdk

// Path is a field of any object, a custom resource too, by the keys that lead to it in the object's JSON.
// The scheduler sends only that field, once for each object, and only what convert makes of it is kept.
//
//	var minMember = sdk.NewPath(sdk.Value.Int, "spec", "minMember")
type Path[V any] struct {
	keys    []string
	convert func(Value) V
}

// NewPath returns the path of those keys, which it follows as [Value.Get] does.
// Keep it in a package's variable, as each takes room in every object that it reads.
func NewPath[V any](convert func(Value) V, keys ...string) *Path[V] { return &Path[V]{keys, convert} }

// Of returns the object's value, which must not be changed.
func (p *Path[V]) Of(o *Object) V {
	if value, ok := o.keptField(p).(*V); ok {
		return *value
	}
	var value V
	if o.id != 0 {
		value = p.convert(fetchField(o.id, p.keys))
	} else {
		value = p.convert(o.given().content.Get(p.keys...))
	}
	o.keepField(p, &value)
	return value
}
