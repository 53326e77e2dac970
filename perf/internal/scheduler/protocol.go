package scheduler

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

// step is what a command asks of an arm.
type step int

const (
	// start stores the Changes, builds the scheduler, and has it bind one pod.
	start step = iota
	// warmUp schedules pods that stay for good.
	warmUp
	// turn schedules measured pods, which leave again as later ones come.
	turn
	// confine sets GOMAXPROCS.
	confine
	// begin and end lie around the turns that count.
	begin
	end
	// collect runs a garbage collection between two of those.
	collect
)

// command goes from the coordinator to an arm, as gob.
type command struct {
	Step step
	// Pods have to be bound before the arm replies.
	Pods []encoded
	// Changes are in the order of their After.
	Changes []change
	// Resident is how many measured pods of earlier turns may stay.
	Resident int
	// GiveWay has the bound pods of a turn leave if the others find no room.
	GiveWay bool
	// PodLeaves is set if the pod of a start is a measured one, which does not stay for good.
	PodLeaves bool
	// Cores is for confine.
	Cores int
}

// change is a [apiobjects.Change] with its place in a turn.
type change struct {
	Object encoded
	Delete bool
	// After is how many of the command's pods are bound first.
	After int
}

// reply answers a command. One more, an empty one, says that the process has started.
type reply struct {
	// Took is the time that the scheduler ran, or that a collection took.
	Took time.Duration
	// CollectionsSoFar counts the process's garbage collections.
	CollectionsSoFar uint64
	// CompileTime answers start. It is that of the arm's guests.
	CompileTime time.Duration

	// These answer a turn. Serial is the part of Took that more cores cannot share.
	Serial time.Duration
	// Used is by the whole process, which has that many Cores.
	Used         observe.Process
	Cores        int
	Observations []observe.Observation
	// LongestCall is that into a guest.
	LongestCall time.Duration
	// Burnt is the fuel of metered guests since begin.
	Burnt uint64
	// CollectionsDue is how many collections between turns the garbage of this one calls for.
	CollectionsDue float64

	// Totals and Profiles answer end.
	Totals   *totals
	Profiles []job.ProfileData

	// interference is what the coordinator saw meanwhile.
	interference interference
}

// totals are what is known of an arm only at the end.
type totals struct {
	// Collection is the time of one more collection between turns, if the arm has those.
	Collection time.Duration
	Guests     arm.Work
	Settings   *results.Settings
	// FuelPerPod is all that a job to meter the guests gets.
	FuelPerPod float64
}

// encoded is an object as an API server sends it. Decoding it is the arm's work, as it is a scheduler's.
type encoded struct {
	Resource string
	Protobuf []byte
}

// object is an object of a resource that [newObject] knows.
type object interface {
	apiobjects.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func encode(o apiobjects.Object) encoded {
	data, err := o.(object).Marshal()
	if err != nil {
		panic(fmt.Sprintf("encoding %s: %v", o.GetName(), err)) // No value of these types is beyond protobuf.
	}
	return encoded{resourceOf(o), data}
}

func (e encoded) decode() (object, error) {
	o := newObject[e.Resource]()
	return o, o.Unmarshal(e.Protobuf)
}

// The resources that workloads make in this tier.
const (
	namespaces = "namespaces"
	nodes      = "nodes"
	pods       = "pods"
	services   = "services"
)

var newObject = map[string]func() object{
	namespaces: func() object { return &v1.Namespace{} },
	nodes:      func() object { return &v1.Node{} },
	pods:       func() object { return &v1.Pod{} },
	services:   func() object { return &v1.Service{} },
}

func resourceOf(o apiobjects.Object) string {
	switch o.(type) {
	case *v1.Namespace:
		return namespaces
	case *v1.Node:
		return nodes
	case *v1.Pod:
		return pods
	}
	return services
}
