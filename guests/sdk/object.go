package sdk

import "github.com/schedbench/schedbench/guests/abi"

// Object is a Kubernetes object. It never changes, and neither may what its
// methods return. Each part is fetched from the scheduler when it is first read.
// That is possible for as long as the object is current: a cycle's pod during
// its cycle, a node and its pods until they change, any other during the call
// that gave it.
type Object struct {
	id uint64
	// missing are the parts not yet fetched. An object made by a test has them all.
	missing abi.Part
	proto   []byte
	decoded any
}

// Decode returns the object as its real Kubernetes type, such as v1.Pod. It
// decodes once and keeps the result. Package k8s has shorthands for pods and nodes.
func Decode[T any, P interface {
	*T
	Unmarshal([]byte) error
}](o *Object) (P, error) {
	if typed, ok := o.decoded.(P); ok {
		return typed, nil
	}
	encoded := o.proto
	if o.missing&abi.Proto != 0 {
		encoded = fetchProto(o.id)
	}
	typed := P(new(T))
	if err := typed.Unmarshal(encoded); err != nil {
		return nil, err
	}
	o.decoded = typed
	return typed, nil
}
