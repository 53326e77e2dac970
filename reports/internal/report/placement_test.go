package report_test

import (
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

func TestPlacementAndWhatAnImportLeftOut(t *testing.T) {
	packing := func(unschedulable int, spread float64) *results.Packing {
		return &results.Packing{Unschedulable: unschedulable, NodesUsed: 90, CPU: results.Utilization{Min: 0.1, Max: 0.9, StdDev: spread}}
	}
	f := newFixture(results.Scheduler)
	f.comparisons[0].WorkloadNotes = []string{"pods without their volume claims: 3"}
	f.comparisons[0].ReadBlanked = []string{"wasm"}
	f.comparisons[0].SchedulerNotes = []string{"the extender at http://gpu.example is left out"}
	f.edit = func(run *results.Run) {
		run.Placements = []results.Placement{{Plugin: "NodeNumber", Workload: "basic", Nodes: 500, Pods: 200, Arms: []results.ArmPlacement{
			{Arm: "native", Packing: packing(0, 0.05)}, {Arm: "wasm", Packing: packing(0, 0.05)},
			{Arm: "none", Differing: 50, Packing: packing(7, 0.125)}, {Arm: "control", Packing: packing(1, 0.05)},
		}}}
	}
	r := open(t, f.write(t))
	page := pageOf(t, r)
	page.id("summary").has("pods without their volume claims: 3")
	page.id("summary").has("as wasm, reads annotations")
	page.id("summary").has("the extender at http://gpu.example is left out")
	shares := page.id("placement").first("figure", "Pods with other best nodes")
	packings := page.id("placement").first("figure", "Packing of")
	if share, left := shares.cell("Share", "none"), packings.cell("Unschedulable", "none"); share != "25%" || left != "7" || packings.cell("CPU spread", "none") != "12.5%" {
		t.Errorf("none differs for %s, and leaves %s pods with a spread of %s", share, left, packings.cell("CPU spread", "none"))
	}
	shows(t, "the fullest node", packings.cell("Most CPU", "none"), 90)
	const sentence = "none has other best nodes than native for 25% of 200 pods; wasm has the same best nodes as native for all 200 pods."
	for _, format := range []report.Format{report.Text, report.Markdown} {
		if out := oneLine(render(t, r, format)); !strings.Contains(out, sentence) {
			t.Errorf("%s lacks the sentence:\n%s", format, out)
		}
	}
}
