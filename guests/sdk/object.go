package sdk

import "github.com/schedbench/schedbench/guests/abi"

// Object is a Kubernetes object. It never changes, and neither may what its
// methods return. Each part is fetched from the scheduler when it is first read.
// That is possible for as long as the object is current: a cycle's pod during
// its cycle, a node, its pods and a watched object until they change, any other
// during the call that gave it.
type Object struct {
	// id is 0 for an object made by a test.
	id uint64
	// missing are the parts not yet fetched. An object made by a test has them all.
	missing abi.Part
	// decoded is nil until the object is first decoded, or read by a path.
	decoded *decoded
}

// decoded is what is kept of an object beyond its parts.
type decoded struct {
	// whole is a pointer to its Kubernetes type.
	whole  any
	fields []keptField
	given  *givenContent
}

// keptField has a pointer to a [Field] or a [Path], and one to its value.
type keptField struct{ field, value any }

// givenContent is what a test has given an object, in the place of a host.
type givenContent struct {
	proto   []byte
	content Value
}

func newTestObject(proto []byte, content Value) Object {
	return Object{decoded: &decoded{given: &givenContent{proto, content}}}
}

// SetContent gives an object of a test's the JSON that paths read, and methods such as [Pod.Volumes].
func (o *Object) SetContent(content Value) { *o = newTestObject(o.given().proto, content) }

func (o *Object) given() givenContent {
	if given := o.kept().given; given != nil {
		return *given
	}
	return givenContent{}
}

func (o *Object) kept() *decoded {
	if o.decoded == nil {
		o.decoded = &decoded{}
	}
	return o.decoded
}

func (o *Object) keptField(field any) any {
	for _, kept := range o.kept().fields {
		if kept.field == field {
			return kept.value
		}
	}
	return nil
}

func (o *Object) keepField(field, value any) {
	o.decoded.fields = append(o.decoded.fields, keptField{field, value})
}
