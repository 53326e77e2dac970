package plugin

import (
	"slices"
	"time"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// Stats are a plugin's costs since it was made.
type Stats struct {
	// Instances are those alive now, and LinearMemory their size in bytes.
	Instances    int
	LinearMemory uint64
	// CompileTime and StartupTime make up the time that New took once it had read the guest.
	CompileTime, StartupTime time.Duration
	// GuestCalls go into the guest, and HostCalls out of it, not counting WASI's.
	// BytesCopied is what crossed with them, either way.
	GuestCalls, HostCalls, BytesCopied uint64
	// GuestAllocatedBytes is what the guest has allocated on its own heap. Only the SDK tells.
	GuestAllocatedBytes uint64
	GuestAllocatedKnown bool
	// GotAnnotations is set if the guest has asked for the annotations of a pod or a node, or for a
	// whole one. It is always set for a guest on the upstream interface, which has only whole ones.
	GotAnnotations bool
	// Faults counts the guest's faults, also those that [Args.Ignorable] has kept from
	// their pods. LastFault describes the latest, with the start of what the guest printed.
	Faults    uint64
	LastFault string
}

// Stats returns the plugin's costs. It makes one call into an SDK guest, which it does not count.
func (p *Plugin) Stats() Stats {
	m := p.module
	s := Stats{CompileTime: p.info.CompileTime, StartupTime: p.info.StartupTime}
	s.GuestAllocatedBytes, s.GuestAllocatedKnown = p.guest.Allocated()
	s.Instances = int(m.Instances.Load())
	s.LinearMemory = uint64(m.LinearMemory.Load())
	s.GuestCalls = m.GuestCalls.Load()
	s.HostCalls = m.HostCalls.Load()
	s.BytesCopied = m.BytesCopied.Load()
	s.Faults = p.Faults()
	s.GotAnnotations = p.sdk == nil || m.GotAnnotations.Load()
	s.LastFault = p.LastFault()
	return s
}

// LastFault returns [Stats.LastFault]. Unlike Stats, it takes no lock and makes no call into the guest.
func (p *Plugin) LastFault() string {
	if fault := p.module.LastFault.Load(); fault != nil {
		return *fault
	}
	return ""
}

// LiveHeap has the guest collect its garbage, and returns the bytes that are still
// in use on its heap. A leak shows there long before linear memory grows. The call
// is not counted in [Stats], but it resets the guest's collector, so keep it out of
// anything that is being timed. The state of a pod group's members counts as in use
// until the host's own collector has freed their CycleStates.
//
// known is false for an upstream guest, for one built on an SDK that lacks the
// call, and between a fault and the start of the next instance.
func (p *Plugin) LiveHeap() (bytes uint64, known bool) {
	if p.sdk == nil {
		return 0, false
	}
	return p.sdk.LiveHeap()
}

// Collector is the state of a guest's garbage collector.
type Collector struct {
	// Collections counts those that have ended in the running instance.
	Collections uint64
	// Goal is the size of the heap by which the next is to end, or 0 if there will be none.
	Goal uint64
}

// Collector asks the guest about its garbage collector, in a call that is not counted
// in [Stats]. known is false in the same cases as for [Plugin.LiveHeap].
func (p *Plugin) Collector() (c Collector, known bool) {
	if p.sdk != nil {
		c.Collections, c.Goal, known = p.sdk.Collector()
	}
	return c, known
}

// LockHeld returns for how long, in all, the lock has been held under which the guest's
// calls take turns. More cores cannot share that time. It is cheap enough to call for every pod.
func (p *Plugin) LockHeld() time.Duration { return time.Duration(p.guest.Totals().LockHeld.Load()) }

// TakeLongestCall returns the duration of the longest call into the guest since it was last asked.
func (p *Plugin) TakeLongestCall() time.Duration {
	return time.Duration(p.guest.Totals().Longest.Swap(0))
}

// Faults returns [Stats.Faults]. Unlike Stats, it is cheap enough to call for every pod.
func (p *Plugin) Faults() uint64 { return p.module.Faults.Load() }

// CallStats are the calls into a guest at one extension point.
type CallStats struct {
	// Point is the name of the framework's method, such as Filter, AddPod or SignPod, or else
	// QueueingHint, QueueSort, Clone for the copying of a cycle's state, Changed for watched objects, or Tick.
	Point string
	// Count is the number of calls. An SDK guest filters or scores many nodes in one.
	Count uint64
	// Time includes answering the guest's requests, but not waiting for another call to end. For
	// an upstream guest's Filter and Score it is an estimate, from a random sample of the calls.
	Time time.Duration
}

// uncounted are the calls that serve measurements, and one that counts as NormalizeScore.
const uncounted abi.Ops = 1<<abi.Allocated | 1<<abi.LiveHeap | 1<<abi.Collector | 1<<abi.NormalizeNodes

// Calls returns an entry for each point that the guest implements, even if it has not been
// called there, and for Clone, Changed and Tick once it has. It makes no call into the guest and takes no lock.
func (p *Plugin) Calls() (calls []CallStats) {
	events, _ := p.guest.Events()
	hasHint := slices.ContainsFunc(events, func(event fwk.ClusterEventWithHint) bool { return event.QueueingHintFn != nil })
	for op := abi.Clone; op <= abi.Less; op++ {
		count, spent := p.guest.Totals().Of(op)
		// A guest that has abi.Hint names its events, which need not have hints.
		if uncounted.Has(op) || op == abi.Hint && !hasHint || !p.ops.Has(op) && count == 0 {
			continue
		}
		calls = append(calls, CallStats{Point: op.String(), Count: uint64(count), Time: spent})
	}
	return calls
}
