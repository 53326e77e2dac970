package sandbox

import "sync/atomic"

// Counters are totals over a module's instances. They can be read at any time.
type Counters struct {
	GuestCalls, HostCalls, BytesCopied, Faults atomic.Uint64
	FaultsByCause                              [NumCauses]atomic.Uint64
	// Fuel is what a metered module has burnt, in calls that are otherwise uncounted too.
	Fuel atomic.Uint64
	// Instances and LinearMemory count only the instances that are alive.
	Instances, LinearMemory atomic.Int64
	// GotAnnotations is set once a guest has asked for the annotations of a pod or a node, or for a whole one.
	GotAnnotations atomic.Bool
	LastFault      atomic.Pointer[string]
}
