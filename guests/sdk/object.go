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
	// decoded is nil until the object is first decoded.
	decoded *decoded
}
