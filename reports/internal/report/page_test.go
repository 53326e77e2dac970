package report_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

const (
	cycleID     = "Cycle.plugin-NodeNumber.workload-basic.nodes-500"
	schedulerID = "Scheduler.plugin-NodeNumber.workload-basic.nodes-500"
	clusterID   = "Cluster.plugin-NodeNumber.workload-basic.nodes-500"
)

func exactPage(t *testing.T, f *fixture) element {
	t.Helper()
	f.noise = 0
	return pageOf(t, open(t, f.write(t)))
}

func TestSummarySaysWhatTheDataAllows(t *testing.T) {
	tests := map[string]struct {
		change func(*fixture)
		want   []string
	}{
		"slower": {func(f *fixture) { f.noise = 0 },
			[]string{"In the plugin's own calls, a pod takes 1.50× as long"}},
		"equal":     {func(f *fixture) { f.costs["wasm"] = f.costs["native"] }, []string{"This run cannot tell wasm from"}},
		"one round": {func(f *fixture) { f.comparisons[0].Rounds = 1 }, []string{"too few rounds to tell the arms apart", "Too few rounds."}},
		"noisy":     {func(f *fixture) { f.noise = 0.2 }, []string{"High noise."}},
		"no twin": {func(f *fixture) {
			f.noise = 0
			f.comparisons[0].Arms = []string{"wasm"}
		}, []string{"With wasm the result is 15.0 µs, and there is no reference"}},
		"unverified": {func(f *fixture) { f.edit = func(r *results.Run) { r.Verification.Skipped = true } }, []string{"Verification skipped."}},
		"failed": {func(f *fixture) {
			f.edit = func(r *results.Run) {
				lost := results.Comparison{Tier: results.Cycle, Plugin: "Lost", Workload: "basic", Nodes: 9, Arms: []string{"wasm"}, Rounds: 3}
				r.Plan.Comparisons = append(r.Plan.Comparisons, lost)
				r.Failures = []results.Failure{{Comparison: lost.ID(), Arm: "wasm", Round: 1, Cause: "the guest trapped", Log: "logs/1.log"}}
			}
		}, []string{"the guest trapped", "1.log", "3 of 23 planned samples", "Read first: incomplete.", "Lost basic, 9 nodes wasmnot measured"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(results.Cycle)
			test.change(f)
			summary := pageOf(t, open(t, f.write(t))).id("summary")
			summary.has(test.want...)
			if charts := len(summary.all("svg")); charts != 2 {
				t.Errorf("the summary has %d charts, want a wide and a narrow one", charts)
			}
		})
	}
}

func TestCleanResultHasNoNotice(t *testing.T) {
	for _, p := range pageOf(t, open(t, newFixture(results.Cycle, results.Scheduler, results.Cluster).write(t))).all("p") {
		if strings.Contains(p.attr("class"), "notice") {
			t.Errorf("notice: %s", p.text())
		}
	}
}

func TestBreakdownCountsMissingAndSkippedPoints(t *testing.T) {
	f := newFixture(results.Cycle, results.Cluster)
	f.costs["native"] = []cost{{"Filter", 4000, 0.5}, {"Score", 9000, 1}}
	f.costs["wasm"] = []cost{{"Filter", 6000, 0.5}, {"PreScore", 12000, 1}}
	page := exactPage(t, f)
	for _, id := range []string{cycleID, clusterID} {
		figure := page.id(id).first("figure", "Where the time goes")
		for point, want := range map[string]float64{"Filter": 1000, "PreScore": 12000, "Score": -9000} {
			shows(t, point, figure.cell("Time per pod", point), want)
		}
		figure.has("With wasm, most is added at PreScore. The 9.00 µs less at Score is work that has moved")
	}
	shows(t, "wasm's own calls", page.id(cycleID).first("figure", "Where the time goes").cell("Time per pod", "A pod with wasm"), 15000)
	// Both arms bind 500 pods/s, so what the points add is made up for elsewhere.
	shows(t, "the cluster's rest", page.id(clusterID).first("figure", "Where the time goes").cell("Time per pod", "Outside the points"), -4000)
}

func TestSampleFilesAreShown(t *testing.T) {
	page := exactPage(t, newFixture(results.Cycle, results.Cluster))
	cluster := page.id(clusterID)
	slowest := page.id(cycleID).first("figure", "Latency distribution")
	shows(t, "native's slowest point", slowest.cell("p50", "native Score"), 9000)
	shows(t, "wasm's slowest point", slowest.cell("p50", "wasm PreScore"), 12000)
	bound := cluster.first("figure", "Pods bound over time")
	shows(t, "half", bound.cell("50%", "wasm"), 200e6)
	shows(t, "all", bound.cell("All", "wasm"), 400e6)
	shows(t, "p90", cluster.first("figure", "Latency distribution: PreScore").cell("p90", "wasm PreScore"), 1.4*12000)
	shows(t, "p10", cluster.first("figure", "Latency distribution: the whole attempt").cell("p10", "native Attempt"), 0.6*6e6)
	shows(t, "linear memory", cluster.first("figure", "Guest memory").cell("Linear memory", "wasm"), 8.4e6)
}

func TestClusterProfilesKeepToTheScheduler(t *testing.T) {
	profiles := exactPage(t, newFixture(results.Cluster)).id(clusterID + "-profiles")
	profiles.lacks("endpoints.handle")
	cpu := profiles.first("div", "CPU time per pod").first("figure", "wasm minus native")
	for function, want := range map[string]float64{
		"plugin.PreScore": 11000, "plugin.Score": -6000, "runtime._ExternalCode (guest code)": 2000, "All functions": 7000,
	} {
		shows(t, function, cpu.cell("Itself", function), want)
	}
	shows(t, "allocations", profiles.first("div", "Host bytes allocated").first("figure", "nativeOver").cell("Itself", "plugin.Score"), 9000)
	if got := profiles.first("div", "Share of the guest").cell("Itself", "plugin.PreScore"); got != "80.0%" {
		t.Errorf("the guest's PreScore has %s, want 80.0%%", got)
	}
}

func TestDamagedFilesCostOnlyTheirOwnPart(t *testing.T) {
	f := newFixture(results.Cluster)
	f.noise = 0
	dir := f.write(t)
	writeFile(t, filepath.Join(dir, "profiles/0-1-cpu.pprof"), []byte("\x1f\x8b cut"))
	must(t, os.Remove(filepath.Join(dir, "profiles/0-1-guest.pprof")))
	writeFile(t, filepath.Join(dir, "samples/0-0-1.json"), []byte("{"))
	writeFile(t, filepath.Join(dir, "samples/0-0-2.json"), []byte(`{"points":[{"point":"Score","percentilesNs":[1]}]}`))
	page := pageOf(t, open(t, dir))
	profiles := page.id("profiles")
	profiles.has("profiles/0-1-cpu.pprof is damaged", "profiles/0-1-guest.pprof is missing")
	shows(t, "native's CPU", profiles.first("figure", "nativeOver").cell("Itself", "All functions"), 10000)
	shows(t, "allocations", profiles.first("div", "Host bytes allocated").cell("Itself", "All functions"), 5000)
	page.id(clusterID).has("lack 2 samples", "0-0-1.json is damaged", "0-0-2.json is damaged", "Pods bound over time")
}

func TestResultWithoutProfilesSaysSo(t *testing.T) {
	f := newFixture(results.Cycle)
	f.edit = func(r *results.Run) { r.Profiles = nil }
	exactPage(t, f).id("profiles").has("This result has no profiles")
}

func TestScalingAndLogarithmicAxes(t *testing.T) {
	f := newFixture(results.Cycle, results.Cycle)
	f.comparisons[0].Nodes = 5000
	f.comparisons[1].Arms = []string{"native", "wasm", "extender"}
	page := exactPage(t, f)
	scaling := page.id("overview").first("figure", "Plugin time per pod by number of nodes")
	shows(t, "5,000 nodes", scaling.cell("Mean", "5,000", "wasm"), 150e3)
	shows(t, "one node", scaling.cell("Per node", "500", "wasm"), 30)
	page.id(cycleID).first("figure", "Plugin time per pod").has("(log scale)")
	page.id(cycleID+"0").first("figure", "Plugin time per pod").lacks("(log scale)")
}

// The chart is checked by its geometry: where its marks lie among its ticks.
func TestChartMarksLieAtTheirValues(t *testing.T) {
	svg := exactPage(t, newFixture(results.Cycle)).id(cycleID).all("svg")[0]
	number := func(text string) float64 {
		v, err := strconv.ParseFloat(text, 64)
		must(t, err)
		return v
	}
	tick := func(label string) float64 {
		text := svg.first("text", label)
		return number(text.attr("x")) + number(text.attr("textLength"))/2
	}
	zero := tick("0")
	ten := tick("10 µs")
	for color, want := range map[string]float64{"color-native": 10, "color-wasm": 15} {
		paths := svg.all("path")
		median := paths[slices.IndexFunc(paths, func(p element) bool { return p.attr("class") == color })]
		x := number(regexp.MustCompile(`[\d.]+`).FindString(median.attr("d")))
		if got := 10 * (x - zero) / (ten - zero); got < want-0.05 || got > want+0.05 {
			t.Errorf("the median in %s lies at %.2f µs, want %v", color, got, want)
		}
		dots := paths[slices.IndexFunc(paths, func(p element) bool { return p.attr("class") == color+" soft" })]
		if n := strings.Count(dots.attr("d"), "M"); n != 10 {
			t.Errorf("%s has %d dots for 10 rounds", color, n)
		}
	}
}

func compare(t *testing.T, base, head string) *report.Report {
	t.Helper()
	r := open(t, head)
	baseResult, err := results.Open(base)
	must(t, err)
	p, err := policy.Load("")
	must(t, err)
	must(t, r.CompareWith(baseResult, p))
	return r
}

func TestRegressionHasItsProfileDifference(t *testing.T) {
	f := newFixture(results.Cycle)
	base := f.write(t)
	f.seed = 1
	same := pageOf(t, compare(t, base, f.write(t)))
	same.id("summary").has("the gate says PASS")
	same.id("changes").lacks("Regression of")

	f.costs["wasm"][0].ns += 6000
	slower := pageOf(t, compare(t, base, f.write(t)))
	slower.id("summary").has("the gate says FAIL: 1 regressed")
	regression := slower.id("changes").first("div", "Regression of wasm: NodeNumber")
	if change := numbers(t, regression.cell("Change"))[0]; change < 37 || change > 43 {
		t.Errorf("the change is %v%%, want about 40%%", change)
	}
	shows(t, "PreScore", regression.first("figure", "CPU time per pod, head minus base").cell("Itself", "plugin.PreScore"), 6000)
	regression.lacks("bytes allocated")
}

func TestTrendFollowsTheTimeOfTheRuns(t *testing.T) {
	var dirs []string
	for _, day := range []uint64{2, 0, 1} {
		f := newFixture(results.Cycle)
		f.seed = day
		f.noise = 0
		f.costs["wasm"] = []cost{{"Score", 10000 * float64(2+day), 1}}
		dirs = append(dirs, f.write(t))
	}
	latest := filepath.Join(t.TempDir(), "latest")
	must(t, os.Symlink(dirs[0], latest))
	page := pageOf(t, open(t, append(dirs, latest)...))
	page.id("summary").has("takes 4.00× as long")
	trend := page.id("trend").first("figure", "Plugin time per pod, wasm")
	for number, want := range map[string]float64{"1": 2, "2": 3, "3": 4} {
		shows(t, "result "+number, trend.cell("Overhead", number), want)
	}
	if rows := len(trend.all("tr")); rows != 4 {
		t.Errorf("the trend has %d rows, want a heading and 3", rows)
	}
}

func TestPlainBenchmarkFile(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "bench.txt"), []byte(`cpu: Some CPU
BenchmarkParse-8 100 1200 ns/op 50 MB/s 0 allocs/op
BenchmarkParse-8 100 1400 ns/op 40 MB/s 0 allocs/op
BenchmarkSort/arm=native-8 1 0 ns/op
BenchmarkSort/arm=mine-8 1 3e12 ns/op
--- FAIL: BenchmarkLost
`))
	page := pageOf(t, open(t, path))
	page.id("summary").has("Some CPU", "BenchmarkLost")
	page.id("guide").lacks("Tier")
	shows(t, "Parse", page.id("benchmarks").first("figure", "ns/op").cell("Median", "Parse"), 1300)
	page.id("benchmarks").first("figure", "MB/s").has("higher is better")
}

func TestRunSection(t *testing.T) {
	exactPage(t, newFixture(results.Cycle)).id("run").has(
		`schedbench run --guest-config '{"a": '\''b'\''}'`, strings.Repeat("ab", 32), "Test CPU", "v1.37.2")
}

func TestTrendBreaksWhereTheWorkloadChanged(t *testing.T) {
	var dirs []string
	for day, hash := range []string{"old", "old", "new", "new"} {
		f := newFixture(results.Cycle)
		f.seed = uint64(day)
		f.comparisons[0].WorkloadSHA256 = hash
		dirs = append(dirs, f.write(t))
	}
	pageOf(t, open(t, dirs[:2]...)).lacks("another workload")
	r := open(t, dirs...)
	trend := pageOf(t, r).id("trend").first("figure", "Plugin time per pod, wasm")
	if got := trend.cell("Result", "3"); !strings.HasSuffix(got, "another workload from here on") || strings.Count(trend.text(), "from here on") != 1 {
		t.Errorf("the third result is %q in: %s", got, trend.text())
	}
	var segments []string
	for _, path := range trend.all("path") {
		if path.attr("stroke-dasharray") != "" && path.attr("class") == "color-wasm" {
			segments = append(segments, path.attr("d"))
		}
	}
	// The last is the legend's.
	if len(segments) != 3 || len(strings.Fields(segments[0])) != 4 || len(strings.Fields(segments[1])) != 4 {
		t.Errorf("the lines are %q, want two of two points each", segments)
	}
	if out := render(t, r, report.Markdown); !strings.Contains(out, "Workload changed") {
		t.Errorf("Markdown does not say so:\n%s", out)
	}
}
