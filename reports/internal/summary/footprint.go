package summary

import (
	"slices"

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
	for _, h := range s.Headlines {
		i := slices.IndexFunc(h.Comparisons, func(c *Comparison) bool { return c.Memory == c })
		if i < 0 {
			continue
		}
		c := h.Comparisons[i]
		for _, arm := range c.Lineup() {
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

// Lineup returns the arms under test, from the one nearest to native code: Rust, then Go, then plain Go.
func (c *Comparison) Lineup() []string {
	arms := c.Subjects()
	if i := slices.Index(arms, results.ArmRust); i > 0 {
		arms = slices.Insert(slices.Delete(arms, i, i+1), 0, results.ArmRust)
	}
	return arms
}

// builtInLabels say what the built-in guests are written in.
var builtInLabels = map[string]string{results.ArmRust: "Rust", results.ArmWasm: "Go (wasm)", results.ArmPlain: "plain Go"}

// Label names an arm among others: by its language if its guests are built in.
func (c *Comparison) Label(arm string) string {
	guests := c.Guests(arm)
	if label, ok := builtInLabels[arm]; ok && len(guests) > 0 && !slices.ContainsFunc(guests, func(g results.Guest) bool { return g.File != "" }) {
		return label
	}
	return arm
}
