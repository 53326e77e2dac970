package sdkhost

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/schedbench/schedbench/guests/abi"
)

// protoMessage is an object of one of Kubernetes' own types.
type protoMessage interface{ Marshal() ([]byte, error) }

// kindOf takes nil too.
func kindOf(object runtime.Object) abi.Kind {
	switch object.(type) {
	case nil:
		return abi.KindNone
	case *v1.Pod:
		return abi.KindPod
	case *v1.Node:
		return abi.KindNode
	case protoMessage:
		return abi.KindOther
	}
	return abi.KindCustom
}

// objectID is the number by which the guest refers to an object. Numbers are never reused.
type objectID uint64

// objects are those that the guest can read, each with a count of the references to it.
type objects struct {
	held map[objectID]heldObject
	last objectID
}

type heldObject struct {
	object  runtime.Object
	holders int
}

func (o *objects) hold(object runtime.Object) objectID {
	o.last++
	o.held[o.last] = heldObject{object, 1}
	return o.last
}

// holdAgain holds an object under a number that it has had before.
func (o *objects) holdAgain(id objectID, object runtime.Object) {
	o.held[id] = heldObject{object, o.held[id].holders + 1}
}

func (o *objects) share(id objectID) {
	h := o.held[id]
	h.holders++
	o.held[id] = h
}

func (o *objects) release(id objectID) {
	if h := o.held[id]; h.holders > 1 {
		h.holders--
		o.held[id] = h
	} else {
		delete(o.held, id)
	}
}

func (o *objects) get(id objectID) (runtime.Object, error) {
	if h, ok := o.held[id]; ok {
		return h.object, nil
	}
	return nil, fmt.Errorf("it read object %d, which is no longer current; copy what must outlast a call or a cycle", id)
}

func (o *objects) pod(id objectID) (*v1.Pod, error) {
	object, err := o.get(id)
	pod, ok := object.(*v1.Pod)
	if err == nil && !ok {
		err = fmt.Errorf("object %d is not a pod", id)
	}
	return pod, err
}
