package arm

import (
	"fmt"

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
