package summary

import (
	"maps"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Guests lists the wasm modules that the run recorded for an arm.
func (c *Comparison) Guests(arm string) []results.Guest {
	if c.Folder == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Folder.Run.Guests), func(g results.Guest) bool {
		return g.Arm != arm || !slices.Contains(c.Plan.Plugins(), g.Plugin)
	})
}

// Args writes the plugin arguments that the user set for a guest, as "callTimeout=1s".
func Args(g results.Guest) string {
	var args []string
	for _, key := range slices.Sorted(maps.Keys(g.Args)) {
		args = append(args, key+"="+g.Args[key])
	}
	return strings.Join(args, ", ")
}

// addGuestAllocations gives each cell that counts only the host its guest's share.
func (c *Comparison) addGuestAllocations() {
	for _, host := range c.Metrics {
		if host.GuestUnit == "" || host.Point != "" || c.Tier == "" {
			continue
		}
		if c.Metric("", host.GuestUnit) == nil {
			c.addGuestMetric(host.GuestUnit)
		}
		for _, cell := range host.Cells {
			if guest := c.Metric("", host.GuestUnit).Cell(cell.Arm); guest != nil {
				cell.GuestShare = human.Bytes.Format(guest.Value.Center)
			} else if cell.Arm == results.ArmWasm || len(c.Guests(cell.Arm)) > 0 {
				cell.GuestShare = "unknown"
			}
		}
	}
}

// addGuestMetric takes the guests' allocations from the sample files, which is
// the only place where a folder of format 1 has them.
func (c *Comparison) addGuestMetric(unit string) {
	group := results.Group{Row: results.Row{Benchmark: c.Benchmark("", ""), Unit: unit}}
	for _, arm := range c.Arms {
		if len(c.Guests(arm)) == 0 {
			continue
		}
		series := results.NewSeries(results.Row{Benchmark: c.Benchmark("", arm), Unit: unit})
		d, _ := c.detail(arm) // [Comparison.Details] names the files that cannot be read.
		for _, s := range d.samples {
			if s.Guest != nil && s.Guest.AllocatedBytesPerPod != nil {
				series.Values = append(series.Values, *s.Guest.AllocatedBytesPerPod)
				series.Iterations = append(series.Iterations, s.Pods)
			}
		}
		if len(series.Values) > 0 {
			group.Arms = append(group.Arms, series)
		}
	}
	if len(group.Arms) > 0 {
		c.Metrics = append(c.Metrics, newMetric(c, group))
	}
}

func (s *Summary) memoryOf(c *Comparison) *Comparison {
	if c.Tier == "" {
		return nil
	}
	for _, other := range append([]*Comparison{c}, s.Comparisons...) {
		if other.Plugin == c.Plugin && other.Workload == c.Workload && other.Nodes == c.Nodes && other.Metric("", results.UnitResident) != nil {
			return other
		}
	}
	return nil
}

// LessWork says how an arm's guests do less work than the compiled plugins, in words that continue
// "The guest". It returns "" if they are not known to, or if the reference is not native.
func (c *Comparison) LessWork(arm string) string {
	if !slices.Contains(c.plannedArms(), results.ArmNative) {
		return ""
	}
	var ways []string
	for _, g := range c.Guests(arm) {
		if g.LessWork != "" {
			ways = append(ways, g.LessWork)
		}
	}
	ways = distinct(ways)
	if len(ways) > 1 {
		return results.Tuned
	}
	return strings.Join(ways, "")
}
