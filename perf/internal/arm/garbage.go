package arm

import (
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/plugin"
)

// A guest with a large heap collects once in thousands of pods, so a round may
// well end before it does. To count its collections in full at any length, a round
// starts with a collected heap and ends with one more collection, which is timed.
// The guest owes the share of that for which its garbage has used up the room.

// goSmallestGoal is the size of heap below which Go does not collect.
const goSmallestGoal = 4 << 20

// heap is one guest's heap just after a forced collection.
type heap struct {
	// known is set if the guest can be asked to collect. The rest is zero otherwise.
	known bool
	// live is the bytes in use, and allocated those that it has ever allocated.
	live, allocated uint64
	// took is the time of the collection, and burnt its fuel if the guest is metered.
	took  time.Duration
	burnt uint64
	// before and after describe its collector around the collection, if told is set.
	before, after plugin.Collector
	told          bool
}

// collect forces a collection in a guest.
func collect(p *plugin.Plugin) (h heap) {
	h.before, _ = p.Collector()
	fuel := p.Fuel()
	h.took = machine.Time(func() { h.live, h.known = p.LiveHeap() })
	h.burnt = p.Fuel() - fuel
	if !h.known {
		return heap{}
	}
	h.after, h.told = p.Collector()
	h.allocated = p.Stats().GuestAllocatedBytes
	return h
}

// collections is what guests' collectors did between two readings.
type collections struct {
	// ran counts the collections that ended, and due the part of one that the rest of the garbage calls for.
	ran, due float64
	// whole is the time of one collection, and owed that of the part that is due.
	whole, owed time.Duration
	// owedFuel is the fuel of that part.
	owedFuel float64
}

// add counts one guest, from one forced collection to the next.
func (c *collections) add(from, to heap) {
	if !from.known || !to.known {
		return
	}
	// A guest that does not describe its collector is taken to collect as Go does by default.
	goal := max(2*from.live, goSmallestGoal)
	if from.told {
		goal = from.after.Goal
	}
	if goal <= from.live {
		return // It has no collector.
	}
	cycles := float64(to.allocated-from.allocated) / float64(goal-from.live)
	ran := float64(int(cycles))
	if from.told {
		ran = float64(to.before.Collections - from.after.Collections)
	}
	due := min(max(cycles-ran, 0), 1)
	c.ran += ran
	c.due += due
	c.whole += to.took
	c.owed += time.Duration(due * float64(to.took))
	c.owedFuel += due * float64(to.burnt)
}
