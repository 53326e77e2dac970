package summary

import (
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// FootprintTitle heads a table of footprints.
const FootprintTitle = "Size of each guest, and what it adds to the scheduler's start-up and memory"

// Footprint is what an arm's guests cost the scheduler apart from time for a pod.
type Footprint struct {
	Plugin, Setting, Arm string
	// Bytes is the size of the guests' files.
	Bytes int64
	// These are the differences from the reference arm, or nil if not measured.
	Startup, Resident, Peak *stats.Estimate
}

// Footprints has an entry for each arm with a guest, of each plugin whose headline rests on a measure of memory.
func (s *Summary) Footprints() (all []Footprint) {
	for _, h := range s.Answer.Headlines {
		for _, arm := range h.Arms {
			c := h.Figure(arm, memoryView).Comparison
			if c == nil {
				continue
			}
			if guests := c.Guests(arm); len(guests) > 0 {
				all = append(all, c.footprint(arm, guests))
			}
		}
	}
	return all
}

func (c *Comparison) footprint(arm string, guests []results.Guest) Footprint {
	added := func(unit string) *stats.Estimate {
		if cell := c.Metric("", unit).Cell(arm); cell.Compared() {
			return &cell.Difference
		}
		return nil
	}
	f := Footprint{Plugin: c.Plugin, Setting: c.Setting(), Arm: arm, Startup: added(results.UnitStartup), Resident: added(results.UnitResident), Peak: added(results.UnitPeakResident)}
	for _, g := range guests {
		f.Bytes += g.Bytes
	}
	return f
}
