package figure

import (
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// guests lists the memory and the calls of the arms that run a guest.
func (m Maker) guests(c *summary.Comparison, details []summary.Detail) []Figure {
	memory := Figure{Title: "Guest memory",
		Note:  "Linear memory is only the guest's own heap and stack. Compiling it and its machine code can cost the process far more.",
		Table: layout.NewTable([]string{"Arm"}, "Resident memory added", "Peak added", "Linear memory", "Instances", "One collection")}
	if c.Memory != nil && c.Memory != c {
		memory.Note += " Resident and peak memory are from the " + string(c.Memory.Tier) + " tier."
	}
	calls := Figure{Title: "Guest calls and start-up",
		Note:  "Summed over an arm's guests. Figures per pod are means over the rounds. Compilation is one sample's: a cold one if there was any.",
		Table: layout.NewTable([]string{"Arm"}, "Copied per pod", "Guest calls per pod", "Host calls per pod", "Compilation", "Start-up")}
	for _, d := range details {
		g := d.Guest()
		if g == nil {
			continue
		}
		added := func(unit string) layout.Cell {
			if cell := c.Memory.Metric("", unit).Cell(d.Arm); cell.Compared() {
				return layout.Difference(human.Bytes, cell.Difference)
			}
			memory.Finding = "This result does not say what the guest adds to the scheduler's resident and peak memory, so do not size a limit from it. " +
				"The scheduler tier measures both, against a reference arm."
			return layout.Cell{Text: "not measured", Tone: layout.Unsure}
		}
		collection := layout.Blank
		if g.CollectionTime > 0 {
			collection = layout.Cell{Text: ns.Format(float64(g.CollectionTime))}
		}
		memory.Table.Add(m.Arm(d.Arm), added(results.UnitResident), added(results.UnitPeakResident),
			layout.Cell{Text: human.Bytes.Format(float64(g.LinearMemoryBytes))}, layout.Cell{Text: human.Int(g.Instances)}, collection)
		compile := layout.Cell{Text: ns.Format(float64(g.CompileTime))}
		if g.CompileCached {
			compile.Aside = "from the cache"
		}
		calls.Table.Add(m.Arm(d.Arm), layout.Cell{Text: human.Bytes.Format(g.BytesCopiedPerPod)},
			layout.Cell{Text: human.Count.Format(g.GuestCallsPerPod)}, layout.Cell{Text: human.Count.Format(g.HostCallsPerPod)},
			compile, layout.Cell{Text: ns.Format(float64(g.StartupTime))})
		if len(g.Uncalled) > 0 {
			calls.Finding = strings.TrimSpace(calls.Finding + " Implemented by " + m.names.Name(d.Arm) + " but never called here, so not measured: " + strings.Join(g.Uncalled, ", ") + ".")
		}
	}
	if len(memory.Table.Rows) == 0 {
		return nil
	}
	return []Figure{memory, calls}
}

// footprints sets the guests of the headlines side by side. It returns one figure, or none.
func (m Maker) footprints(s *summary.Summary) []Figure {
	all := s.Footprints()
	if len(all) == 0 {
		return nil
	}
	added := func(kind human.Kind, e *stats.Estimate) layout.Cell {
		if e == nil {
			return layout.Blank
		}
		return layout.Difference(kind, *e)
	}
	t := layout.NewTable([]string{"Arm"}, "size", "start-up", "memory", "peak mem")
	for i, f := range all {
		if i == 0 || all[i-1].Plugin != f.Plugin {
			t.Add(layout.Cell{Text: f.Plugin, Aside: f.Setting, Tone: layout.Subheading})
		}
		t.Add(m.Arm(f.Arm), layout.Cell{Text: human.Bytes.Format(float64(f.Bytes))},
			added(ns, f.Startup), added(human.Bytes, f.Resident), added(human.Bytes, f.Peak))
	}
	return []Figure{{Title: summary.FootprintTitle, Table: t}}
}
