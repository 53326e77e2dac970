package scheduler

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

// step is what a command asks of an arm.
type step int

const (
	// start stores the Changes, builds the scheduler, and has it bind one pod or gang, if there are Pods.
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
	// play makes some changes of a replay, and lets the scheduler come to rest.
	play
	// probe is play for finding gangs: pods that were rejected are tried again if a new one waits at Permit.
	probe
)

// command goes from the coordinator to an arm, as gob.
type command struct {
	Step step
	// Pods have to be bound before the arm replies.
	Pods []encoded
	// Belongings come before the Pods, and leave after them.
	Belongings []encoded
	// Changes are in the order of their After.
	Changes []change
	// Resident is how many measured pods of earlier turns may stay.
	Resident int
	// GiveWay has the bound pods of a turn leave if the others find no room.
	GiveWay bool
	// PodLeaves is set if the pod of a start is a measured one, which does not stay for good.
	PodLeaves bool
	// Repeat is set if a turn is the last one again. That one's pods leave first.
	Repeat bool
	// Cores is for confine.
	Cores int

	// These are for start. Orderly has the scheduler learn of departures and belongings before a turn's pods come.
	Orderly bool
	// Devices has the controller of resource claims run.
	Devices bool
	// Plays is set if play or probe will follow, and no turn.
	Plays bool

	// These are for play. Measured are those of the pods in Changes whose times count.
	Measured []types.UID
	// Awaited have to be bound before the arm replies. They may be of earlier commands.
	Awaited []types.UID
	// Retry has a probe try rejected pods again in any case.
	Retry bool
}

// change is a [apiobjects.Change] with its place in a turn.
type change struct {
	Object           encoded
	Delete, Graceful bool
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

	// Stuck, if set, says why a pod is not bound. The arm takes no further command.
	Stuck string
	// Bound answers probe, with the pods that have been bound since the last one.
	Bound []types.UID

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

// encoded is an object as an API server sends it: a custom resource
// as JSON, and any other as protobuf. Decoding it is the arm's work, as it is a scheduler's.
type encoded struct {
	Kind schema.GroupVersionKind
	Data []byte
}

// message is an object of one of Kubernetes' own types.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func encode(o apiobjects.Object) encoded {
	var data []byte
	var err error
	if custom, isCustom := o.(*unstructured.Unstructured); isCustom {
		data, err = custom.MarshalJSON()
	} else {
		data, err = o.(message).Marshal()
	}
	if err != nil {
		panic(fmt.Sprintf("encoding %s: %v", o.GetName(), err)) // The object was decoded from JSON.
	}
	return encoded{apiobjects.KindOf(o), data}
}

func (e encoded) decode() (apiobjects.Object, error) {
	o := apiobjects.New(e.Kind)
	if custom, isCustom := o.(*unstructured.Unstructured); isCustom {
		return o, custom.UnmarshalJSON(e.Data)
	}
	return o, o.(message).Unmarshal(e.Data)
}

func encodeChange(c apiobjects.Change) change {
	return change{Object: encode(c.Object), Delete: c.Delete, Graceful: c.Graceful}
}
