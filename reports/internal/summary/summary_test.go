package summary_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// lines gives a benchmark line of plugin P for each round. name is a tier's
// benchmark and what follows the nodes, as in "Cycle/point=Score/arm=wasm".
func lines(name, unit string, rounds ...float64) string {
	tier, rest, _ := strings.Cut(name, "/")
	var text strings.Builder
	for _, v := range rounds {
		fmt.Fprintf(&text, "Benchmark%s/plugin=P/workload=w/nodes=500/%s 100 %v %s\n", tier, rest, v, unit)
	}
	return text.String()
}

// steady is the same value in six rounds.
func steady(v float64) []float64 { return slices.Repeat([]float64{v}, 6) }

func read(t *testing.T, text ...string) *results.Result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench.txt")
	if err := os.WriteFile(path, []byte(strings.Join(text, "")), 0o666); err != nil {
		t.Fatal(err)
	}
	r, err := results.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// inFolder makes r the result of a run, whose plan has r's first comparison as edit leaves it.
func inFolder(r *results.Result, edit func(*results.Run, *results.Comparison)) *results.Result {
	run := &results.Run{Plan: results.Plan{Comparisons: []results.Comparison{{Tier: r.Series[0].Comparison.Tier, Plugin: "P", Workload: "w", Nodes: 500}}}}
	edit(run, &run.Plan.Comparisons[0])
	r.Folders = []*results.Folder{{Run: run}}
	return r
}

func TestArmsAndPointsHaveAFixedOrder(t *testing.T) {
	var text []string
	for _, arm := range []string{"none", "mine", "extender", "wasm", "native"} {
		text = append(text, lines("Cluster/arm="+arm, "pods/s", 1))
	}
	for _, point := range []string{"Attempt", "Score", "Novel", "SignPod"} {
		text = append(text, lines("Cluster/point="+point+"/arm=wasm", "ns/op", 1))
	}
	c := summary.New(read(t, text...)).Comparisons[0]
	got := fmt.Sprint(c.Arms, c.Subjects(), c.Points())
	if want := "[native wasm mine extender none] [wasm mine] [SignPod Score Novel Attempt]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSectionsGoDownFromTheCluster(t *testing.T) {
	s := summary.New(read(t, "BenchmarkOther 1 5 widgets\n", lines("Cycle/arm=wasm", "allocs/op 7 ns/op", 1),
		lines("Cluster/arm=wasm", "cpu-ns/pod 7 pods/s 7 allocs/pod", 1), lines("Scheduler/arm=wasm", "pods/s 7 ns/op", 1)))
	var got []string
	for _, section := range s.Sections() {
		got = append(got, string(section.Tier)+":"+section.Comparisons[0].Main().Unit)
		for _, column := range section.Columns {
			got = append(got, column.Short)
		}
	}
	if want := "[cluster:pods/s pods/s CPU/pod scheduler:ns/op time cycle:ns/op time guest B host allocs]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFindings(t *testing.T) {
	for _, test := range []struct {
		unit         string
		native, wasm []float64
		want         summary.Finding
	}{
		{"ns/op", steady(10), steady(12), summary.Worse},
		{"ns/op", steady(10), steady(8), summary.Better},
		{"pods/s", steady(10), steady(8), summary.Worse},
		{"allocs/op", steady(0), steady(2), summary.Worse},
		{"ns/op", steady(10), []float64{9, 11, 9, 11, 9, 11}, summary.Indistinguishable},
		{"ns/op", steady(10), steady(99)[:5], summary.TooFewRounds},
		{"ns/op", nil, steady(10), ""},
	} {
		s := summary.New(read(t, lines("Cluster/arm=native", test.unit, test.native...), lines("Cluster/arm=wasm", test.unit, test.wasm...)))
		if got := s.Comparisons[0].Main().Cell("wasm").Finding(); got != test.want {
			t.Errorf("%v against %v %s is %q, want %q", test.wasm, test.native, test.unit, got, test.want)
		}
	}
}

func TestBreakdownOfTheCycleTierAddsUpToItsTime(t *testing.T) {
	text := []string{lines("Cycle/arm=wasm", "ns/op", steady(30)...)}
	for point, ns := range map[string]float64{"Filter": 10, "Score": 20, "SignPod": 500, "QueueingHint": 500, "PostFilter": 500} {
		text = append(text, lines("Cycle/point="+point+"/arm=wasm", "ns/op", steady(ns)...))
	}
	if b := summary.New(read(t, text...)).Comparisons[0].Breakdowns()[0]; b.Sum.Arm.Center != 30 || len(b.Shares) != 2 {
		t.Errorf("the breakdown is %+v, want Filter and Score, with 30 ns", b)
	}
}

func TestTrendsMarkEachChangeOfWorkload(t *testing.T) {
	var history []*summary.Summary
	for _, hash := range []string{"a", "a", "b", "", "b"} {
		r := read(t, lines("Cycle/arm=native", "ns/op", 1), lines("Cycle/arm=wasm", "ns/op", 2))
		if hash != "" {
			inFolder(r, func(_ *results.Run, c *results.Comparison) { c.WorkloadSHA256 = hash })
		}
		history = append(history, summary.New(r))
	}
	var got []bool
	trend := (&summary.Report{History: history}).Trends()[0]
	for i := range trend.Points {
		got = append(got, trend.BreaksAt(i))
	}
	if want := []bool{false, false, true, true, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACostThatMostRoundsMissStillCounts(t *testing.T) {
	rounds := []float64{10, 10, 10, 10, 10, 40}
	c := summary.New(read(t, lines("Scheduler/arm=native", "ns/op 10 p99-ns", steady(10)...), lines("Scheduler/arm=wasm", "ns/op 10 p99-ns", rounds...))).Comparisons[0]
	if cell := c.Main().Cell("wasm"); cell.Value.Center != 15 || cell.Overhead.Center != 1.5 {
		t.Errorf("wasm takes %v ns, or %v times native's; want 15 and 1.5", cell.Value.Center, cell.Overhead.Center)
	}
	if got := c.Main().Statistic() + " " + c.Metric("", "p99-ns").Statistic(); got != "mean median" {
		t.Errorf("the time and its p99 are %q", got)
	}
}
