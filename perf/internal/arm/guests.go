package arm

import (
	"fmt"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// Guests are the running wasm plugins of an arm.
type Guests []*plugin.Plugin

// Stats sums the plugins' counters.
func (g Guests) Stats() plugin.Stats {
	sum := plugin.Stats{GuestAllocatedKnown: true}
	for _, p := range g {
		s := p.Stats()
		sum.Instances += s.Instances
		sum.LinearMemory += s.LinearMemory
		sum.CompileTime += s.CompileTime
		sum.StartupTime += s.StartupTime
		sum.GuestCalls += s.GuestCalls
		sum.HostCalls += s.HostCalls
		sum.BytesCopied += s.BytesCopied
		sum.GuestAllocatedBytes += s.GuestAllocatedBytes
		sum.GuestAllocatedKnown = sum.GuestAllocatedKnown && s.GuestAllocatedKnown
	}
	return sum
}

// Fault returns an error if a guest has ever trapped or broken its interface,
// even at a point whose status the scheduler does not see.
func (g Guests) Fault() error {
	for _, p := range g {
		if p.Faults() > 0 {
			return fmt.Errorf("the guest failed: %s", p.Stats().LastFault)
		}
	}
	return nil
}

// Reading is the state of an arm's guests at the start of a sample.
type Reading struct {
	stats plugin.Stats
	calls map[string]uint64
	// live is the size of their heaps after a collection, if all can tell.
	live      uint64
	liveKnown bool
}

// Read has the guests collect their garbage, so it belongs outside any timed stretch.
func (g Guests) Read() Reading {
	r := Reading{liveKnown: true}
	for _, p := range g {
		live, known := p.LiveHeap()
		r.live, r.liveKnown = r.live+live, r.liveKnown && known
	}
	r.stats, r.calls = g.Stats(), g.calls()
	return r
}

// calls counts the calls at each point that a guest implements.
func (g Guests) calls() map[string]uint64 {
	counts := map[string]uint64{}
	for _, p := range g {
		for _, c := range p.Calls() {
			counts[c.Point] += c.Count
		}
	}
	delete(counts, abi.Clone.String()) // It is the host's own housekeeping.
	return counts
}

// Uncalled lists the points that a guest implements, and at which none was called since a reading.
func (g Guests) Uncalled(since Reading) (points []string) {
	for name, count := range g.calls() {
		if count == since.calls[name] {
			points = append(points, name)
		}
	}
	point.Sort(points)
	return points
}

// Describe adds to a sample what the guests, if there are any, did for that many pods since a reading.
func (g Guests) Describe(sample *results.Sample, before Reading, pods int, compileCached bool) {
	if len(g) == 0 {
		return
	}
	var usage Usage
	usage.Add(before.stats, g.Stats())
	sample.Guest = usage.PerPod(pods, compileCached)
	sample.Guest.Uncalled = g.Uncalled(before)
	if allocated := sample.Guest.AllocatedBytesPerPod; allocated != nil {
		sample.Values = append(sample.Values, results.Value{Value: *allocated, Unit: results.UnitGuestBytes})
	}
	if after := g.Read(); before.liveKnown && after.liveKnown {
		growth := (float64(after.live) - float64(before.live)) / float64(pods)
		sample.Values = append(sample.Values, results.Value{Value: growth, Unit: results.UnitGuestGrowth})
	}
}

// Usage adds up what guests did in one or more stretches.
type Usage struct {
	last                                     plugin.Stats
	guestCalls, hostCalls, copied, allocated uint64
}

// Add counts the stretch between two results of [Guests.Stats].
func (u *Usage) Add(before, after plugin.Stats) {
	u.last = after
	u.guestCalls += after.GuestCalls - before.GuestCalls
	u.hostCalls += after.HostCalls - before.HostCalls
	u.copied += after.BytesCopied - before.BytesCopied
	u.allocated += after.GuestAllocatedBytes - before.GuestAllocatedBytes
}

// PerPod divides the stretches' counts among pods.
func (u *Usage) PerPod(pods int, compileCached bool) *results.GuestUsage {
	per := func(count uint64) float64 { return float64(count) / float64(pods) }
	usage := &results.GuestUsage{
		Instances:         u.last.Instances,
		LinearMemoryBytes: u.last.LinearMemory,
		CompileTime:       u.last.CompileTime,
		CompileCached:     compileCached,
		StartupTime:       u.last.StartupTime,
		GuestCallsPerPod:  per(u.guestCalls),
		HostCallsPerPod:   per(u.hostCalls),
		BytesCopiedPerPod: per(u.copied),
	}
	if u.last.GuestAllocatedKnown {
		usage.AllocatedBytesPerPod = new(per(u.allocated))
	}
	return usage
}
