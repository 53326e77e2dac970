package figure

import (
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// guests lists what the Go heap does not show.
func (m Maker) guests(details []summary.Detail) []Figure {
	f := Figure{Title: "Guest memory and calls",
		Note: "Medians over the rounds, summed over an arm's guests. Compilation is one sample's: a cold one if there was any.",
		Table: newTable([]string{"Arm"}, "Instances", "Linear memory", "Allocated in the guest per pod", "Copied per pod",
			"Guest calls per pod", "Host calls per pod", "Compilation", "Start-up")}
	for _, d := range details {
		g := d.Guest()
		if g == nil {
			continue
		}
		allocated, compile := blank, Cell{Text: ns.Format(float64(g.CompileTime))}
		if g.AllocatedBytesPerPod != nil {
			allocated = Cell{Text: human.Bytes.Format(*g.AllocatedBytesPerPod)}
		}
		if g.CompileCached {
			compile.Aside = "from the cache"
		}
		f.Table.Add(m.arm(d.Arm), Cell{Text: human.Int(g.Instances)}, Cell{Text: human.Bytes.Format(float64(g.LinearMemoryBytes))},
			allocated, Cell{Text: human.Bytes.Format(g.BytesCopiedPerPod)},
			Cell{Text: human.Count.Format(g.GuestCallsPerPod)}, Cell{Text: human.Count.Format(g.HostCallsPerPod)},
			compile, Cell{Text: ns.Format(float64(g.StartupTime))})
	}
	if len(f.Table.Rows) == 0 {
		return nil
	}
	return []Figure{f}
}
