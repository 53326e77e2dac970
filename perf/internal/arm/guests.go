package arm

import (
	"fmt"
	"time"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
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
		sum.GotAnnotations = sum.GotAnnotations || s.GotAnnotations
		sum.GuestAllocatedKnown = sum.GuestAllocatedKnown && s.GuestAllocatedKnown
	}
	return sum
}

// Fault returns an error if a guest has ever trapped or broken its interface,
// even at a point whose status the scheduler does not see.
func (g Guests) Fault() error { return FaultOf(g) }

// FaultOf is [Guests.Fault] for guests that are known only as the framework has them.
func FaultOf[G interface{ LastFault() string }](guests []G) error {
	for _, guest := range guests {
		if fault := guest.LastFault(); fault != "" {
			return fmt.Errorf("the guest failed: %s", fault)
		}
	}
	return nil
}

// Reading is the state of an arm's guests at the start of a sample.
type Reading struct {
	stats plugin.Stats
	calls map[string]uint64
	fuel  uint64
	// heaps has an entry for each guest.
	heaps []heap
}

// Read has the guests collect their garbage, so it belongs outside any timed stretch.
func (g Guests) Read() Reading {
	var r Reading
	for _, p := range g {
		r.heaps = append(r.heaps, collect(p))
	}
	r.stats = g.Stats()
	r.calls = g.calls()
	r.fuel = g.fuel()
	g.TakeLongestCall() // That was the collection.
	return r
}

// TakeLongestCall returns the duration of the longest call into a guest since it was last asked, or since [Guests.Read].
func (g Guests) TakeLongestCall() (longest time.Duration) {
	for _, p := range g {
		longest = max(longest, p.TakeLongestCall())
	}
	return longest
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

// Work is what an arm's guests did in a sample. It is zero for an arm without any.
type Work struct {
	Usage  *results.GuestUsage
	Values []results.Value
	// OwedPerPod is the nanoseconds that it would take them to collect the garbage that is left. The tier adds it to a pod's time.
	OwedPerPod float64
	// Collected is set if a guest's collector ran.
	Collected bool
}

// Work returns what the guests did for that many pods since a reading. Like [Guests.Read], it has them collect.
func (g Guests) Work(before Reading, pods int, compileCached bool) Work {
	if len(g) == 0 {
		return Work{}
	}
	after := g.Read()
	var usage Usage
	usage.Add(before.stats, after.stats)
	w := Work{Usage: usage.PerPod(pods, compileCached)}
	w.Usage.Uncalled = g.Uncalled(before)
	if allocated := w.Usage.AllocatedBytesPerPod; allocated != nil {
		w.Values = append(w.Values, results.Value{Value: *allocated, Unit: results.UnitGuestBytes})
	}

	var collected collections
	var growth float64
	known := true
	told := true
	for i, to := range after.heaps {
		from := before.heaps[i]
		collected.add(from, to)
		growth += float64(to.live) - float64(from.live)
		known = known && from.known && to.known
		told = told && from.told && to.told
	}
	w.Usage.CollectionTime = collected.whole
	w.OwedPerPod = float64(collected.owed) / float64(pods)
	if known {
		w.Values = append(w.Values, results.Value{Value: growth / float64(pods), Unit: results.UnitGuestGrowth})
	}
	if told {
		w.Collected = collected.ran > 0
		w.Values = append(w.Values, results.Value{Value: 1000 * (collected.ran + collected.due) / float64(pods), Unit: results.UnitGuestCollections})
	}
	return w
}

// AddTo puts the work into a sample, in whose pods the longest call into a guest took that long.
func (w Work) AddTo(sample *results.Sample, longestCall time.Duration) {
	sample.Guest = w.Usage
	sample.Values = append(sample.Values, w.Values...)
	if w.Collected {
		sample.Values = append(sample.Values, results.Value{Value: float64(longestCall), Unit: results.UnitGuestPause})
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
		GotAnnotations:    u.last.GotAnnotations,
	}
	if u.last.GuestAllocatedKnown {
		usage.AllocatedBytesPerPod = new(per(u.allocated))
	}
	return usage
}
