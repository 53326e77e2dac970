package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// threeViews is the scheduler tier on all cores and on one. Wasm adds 250 µs to
// 1 ms on both, to a serial time of 200 µs. 10 µs of each arm's time are computed.
func threeViews() *fixture {
	f := newFixture(results.Scheduler, results.Scheduler)
	f.noise = 0
	f.comparisons[1].Cores = 1
	f.extra = func(s *results.Sample) []results.Value {
		whole, _ := s.Value(results.UnitTime)
		return []results.Value{{Value: whole - 800e3, Unit: results.UnitSerialPerPod}, {Value: 10e3, Unit: results.UnitComputedPerPod}}
	}
	return f
}

func TestTheAnswerIsThreeFiguresThatNameTheirCores(t *testing.T) {
	r := open(t, threeViews().write(t))
	for name, text := range texts(t, r) {
		inOrder(t, name, text, "On all 2 cores, a pod takes 1.25× as long with wasm as with compiled-in (native) code. More cores move that towards serial time: 2.25×.",
			"1 core", "all 2 cores", "serial time", "Up to 1.0% of a pod's time is computed", "NodeNumber, basic, 500 nodes, 1 core", "Computed is the part")
	}
	svg := render(t, r, report.SVG)
	for _, want := range []string{"1 core", "all 2 cores", "serial time", "1.25×", "2.25×", "computed"} {
		if !strings.Contains(svg, want) {
			t.Errorf("the chart lacks %q", want)
		}
	}
	csv := strings.Split(render(t, r, report.CSV), "\n")
	if !slices.ContainsFunc(csv, func(row string) bool { return strings.Contains(row, "nodes=500/cores=1,") }) {
		t.Errorf("no row of the CSV has the cores in its comparison, such as %s", csv[1])
	}
}

func TestTheConditionsOfARunAreTold(t *testing.T) {
	f := threeViews()
	f.comparisons[0].Unbatched = []string{results.ArmWasm}
	f.comparisons[1].Unpinned = true
	text := oneLine(render(t, open(t, f.write(t)), report.Text))
	for _, want := range []string{"could not batch pods with wasm", "only GOMAXPROCS limited them in NodeNumber, basic, 500 nodes, 1 core"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestATrendBreaksWhereTheMethodChanged(t *testing.T) {
	earlier := newFixture(results.Cycle)
	later := newFixture(results.Cycle)
	later.seed = 1
	later.edit = func(r *results.Run) { r.Method = results.CurrentMethod }
	text := oneLine(render(t, open(t, earlier.write(t), later.write(t)), report.Markdown))
	for _, want := range []string{"Method changed", "(new segment)", "schedbench's method of measuring changed"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
