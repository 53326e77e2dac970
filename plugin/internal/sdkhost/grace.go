package sdkhost

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// This file gives a call time beyond callTimeout for what it takes in. Package sandbox says why.

// updatesGrace is the time beyond callTimeout that the guest gets for the updates that it is about to be sent.
func (n *nodes) updatesGrace() time.Duration { return time.Duration(len(n.stale)) * sandbox.ItemGrace }

// uncheckedFetches is how many parts a call can fetch before the host looks for repeats. A warm call needs far fewer.
const uncheckedFetches = 256

// fetchedPart is a part of an object, or else of a NodeInfo. The object is there
// by its address, since it gets a new number each time that it is lent.
type fetchedPart struct {
	object runtime.Object
	slot   *slot
	part   abi.Part
	// request is set in the place of part for the whole object in JSON, and for the field at path.
	request abi.Request
	path    string
}

// fetchedParts tells a call that is making progress from one that asks for the same parts without end.
type fetchedParts struct {
	count int
	seen  sets.Set[fetchedPart]
}

func (f *fetchedParts) add(part fetchedPart) (isNew bool) {
	f.count++
	switch {
	case f.count <= uncheckedFetches:
		return true
	case f.seen == nil:
		f.seen = sets.New[fetchedPart]()
	case f.seen.Has(part):
		return false
	}
	f.seen.Insert(part)
	return true
}

// earnGrace is for a part that is now in in.answer.
func (in *instance) earnGrace(part fetchedPart) {
	if in.running().fetched.add(part) {
		in.AddGrace(sandbox.ItemGrace + time.Duration(len(in.answer.Buf))*sandbox.ByteGrace)
	}
}
