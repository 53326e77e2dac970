package sdkhost

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// message is a Kubernetes object.
type message interface{ Marshal() ([]byte, error) }

// objectID is the number by which the guest refers to an object. Numbers are never reused.
type objectID uint64

// objects are those that the guest can read, each with a count of the references to it.
type objects struct {
	held map[objectID]heldObject
	last objectID
}

type heldObject struct {
	object  message
	holders int
}

func (o *objects) hold(object message) objectID {
	o.last++
	o.held[o.last] = heldObject{object, 1}
	return o.last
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

func (o *objects) get(id objectID) (message, error) {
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
