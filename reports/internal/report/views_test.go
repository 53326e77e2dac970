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
	const want = "With wasm instead of native (basic, 500 nodes), a pod costs 1.25× (1.25–1.25) on 1 core, 1.25× (1.25–1.25) on all 2 cores " +
		"and 2.25× (2.25–2.25) in serial time. The scheduler on all 2 cores loses 200"
	for name, text := range map[string]string{
		"page": pageOf(t, r).id("summary").text(), "terminal": render(t, r, report.Text), "Markdown": render(t, r, report.Markdown),
	} {
		for _, want := range []string{want, "up to 1.0% of a pod's time is computed", "NodeNumber, basic, 500 nodes, 1 core", "Computed is the part"} {
			if !strings.Contains(oneLine(text), want) {
				t.Errorf("the %s lacks %q:\n%s", name, want, text)
			}
		}
	}
	svg := render(t, r, report.SVG)
	for _, want := range []string{"1 core", "all 2 cores", "serial time", "+25.0%", "+125.0%", "computed"} {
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
