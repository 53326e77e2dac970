package sdk

import "github.com/schedbench/schedbench/guests/abi"

// stores are the watched resources, in the order in which the constructor asked for them.
var stores []*Store

func (host) Watch(resource string) *Store { return watch(resource, false) }

func (host) WatchPendingPods() *Store { return watch("pods", true) }

func watch(resource string, pendingOnly bool) *Store {
	query.Text(resource)
	query.Bool(pendingOnly)
	send(abi.Watch)
	store := &Store{}
	stores = append(stores, store)
	return store
}

// serveChanged applies one change at a time, so that a handler finds the store in step with its index.
func serveChanged(d *abi.Decoder) {
	for range d.Len() {
		store := stores[d.Uint()]
		// Text would tie each name to a copy of the whole message.
		item := &Item{Namespace: string(d.Bytes()), Name: string(d.Bytes())}
		item.Object, item.Pod, item.Node = readObject(d)
		if item.Object == nil {
			store.Delete(item.Namespace, item.Name)
		} else {
			store.Put(item)
		}
	}
}

func (host) WatchNominations() { send(abi.WatchNominations) }

func (host) Activate(pods ...*Pod) {
	writePods(pods)
	send(abi.Activate)
}

func (host) NewPreemptor() Preemptor {
	send(abi.EnablePreemption)
	return preemptor{}
}

// preemptor is the [Preemptor] of a running guest.
type preemptor struct{}

func (preemptor) FindVictims(evictable []Candidate, enough int) ([]Preemption, *Status) {
	writeCandidates(evictable)
	query.Len(max(enough, 0))
	d := ask(abi.FindVictims)
	status := readStatus(&d)
	return readList(&d, func(d *abi.Decoder) Preemption {
		candidate := evictable[d.Uint()]
		candidate.Without = readPods(d, candidate.Without)
		return Preemption{Candidate: candidate, BudgetViolations: int(d.Uint())}
	}), status
}

func (preemptor) Preempt(choices []Preemption) (*Nomination, *Status) {
	query.Len(len(choices))
	for _, choice := range choices {
		writeCandidate(choice.Candidate)
	}
	for _, choice := range choices {
		query.Int(choice.Score)
	}
	d := ask(abi.Preempt)
	status := readStatus(&d)
	if !d.Bool() {
		return nil, status
	}
	return &Nomination{d.Text()}, status
}
