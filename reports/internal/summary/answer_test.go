package summary_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

var simulatedRuns = flag.Int("runs", 400, "how many results each case of TestSimulatedFalseFindings has")

// simulatedResult has the default suite's shape and noise: three plugins and three arms, on one
// core and on all for 8 rounds, with memory for 6. An arm costs factor times native in every view.
func simulatedResult(random *rand.Rand, factor func(arm string) float64) *results.Result {
	measures := []struct {
		cores  results.Cores
		unit   string
		rounds int
		noise  float64
	}{
		{1, results.UnitTime, 8, 0.012}, {1, results.UnitSerialPerPod, 8, 0.025},
		{results.AllCores, results.UnitTime, 8, 0.025}, {results.AllCores, results.UnitResident, 6, 0.02},
	}
	r := &results.Result{}
	for _, plugin := range []string{"A", "B", "C"} {
		for _, m := range measures {
			// The machine's speed changes from round to round, for all arms alike.
			speeds := make([]float64, m.rounds)
			for i := range speeds {
				speeds[i] = 1e6 * math.Exp(0.1*random.NormFloat64())
			}
			key := results.Key{Tier: results.Scheduler, Plugin: plugin, Workload: "w", Nodes: 500, Cores: m.cores}
			for _, arm := range []string{results.ArmNative, results.ArmWasm, results.ArmRust, results.ArmExtender} {
				var values []float64
				for _, speed := range speeds {
					values = append(values, speed*factor(arm)*math.Exp(m.noise*random.NormFloat64()))
				}
				r.Series = append(r.Series, results.NewSeries(results.Row{Benchmark: key.Benchmark("", arm), Unit: m.unit}, values...))
			}
		}
	}
	return r
}

// TestSimulatedFalseFindings gives the rates in docs/metrics.md.
func TestSimulatedFalseFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: summarises 1,200 results")
	}
	// The arms that are listed cost twice what native does, and the others the same.
	for _, costly := range [][]string{{}, {results.ArmExtender}, {results.ArmExtender, results.ArmWasm}} {
		factor := func(arm string) float64 {
			if slices.Contains(costly, arm) {
				return 2
			}
			return 1
		}
		random := rand.New(rand.NewPCG(1, uint64(len(costly))))
		var withFalse, withFalseUncorrected, missed int
		for range *simulatedRuns {
			answer := summary.New(simulatedResult(random, factor)).Answer
			// Two of the arms are always equal, so a whole ranking is false too.
			isFalse := strings.HasPrefix(answer.Conclusion().Finding, "Cheapest")
			var isFalseUncorrected bool
			for _, f := range answer.Figures() {
				if factor(f.Arm) == 1 {
					isFalse = isFalse || !f.Unsure()
					isFalseUncorrected = isFalseUncorrected || f.P < 0.05
				} else if f.Unsure() {
					missed++
				}
			}
			if isFalse {
				withFalse++
			}
			if isFalseUncorrected {
				withFalseUncorrected++
			}
		}
		runs := float64(*simulatedRuns)
		t.Logf("with %q costly, %.1f%% of the results have a false finding, and %.1f%% would without the correction",
			costly, 100*float64(withFalse)/runs, 100*float64(withFalseUncorrected)/runs)
		// The bound is 5%, and two standard errors of the simulation.
		if float64(withFalse)/runs > 0.05+2*math.Sqrt(0.05*0.95/runs) || float64(withFalseUncorrected)/runs < 0.25 || missed > 0 {
			t.Errorf("with %q costly, %d results have a false finding and %d would without the correction; %d doubled costs were missed",
				costly, withFalse, withFalseUncorrected, missed)
		}
	}
}

func TestAnIntervalIsWidenedUntilItAgreesWithItsMark(t *testing.T) {
	slightly := lines("Cluster/arm=native", "pods/s", steady(400)...) + lines("Cluster/arm=wasm", "pods/s", 391, 362, 391, 362, 391, 362)
	alone := summary.New(read(t, slightly)).Answer
	var noise string
	for _, arm := range []string{"x", "y", "z"} {
		noise += lines("Cluster/arm="+arm, "pods/s", 380, 420, 380, 420, 380, 420)
	}
	among := summary.New(read(t, slightly, noise)).Answer
	if f := alone.Figures()[0]; alone.Confidence != 0.95 || f.Text() != "1.06×" || f.Overhead.Lo <= 1 || f.Difference.Hi >= 0 {
		t.Errorf("alone, wasm is %s, %+v at %v", f.Text(), f.Overhead, alone.Confidence)
	}
	if f := among.Figures()[0]; among.Confidence != 1-0.05/4 || f.Text() != "~1.06×" || f.Overhead.Lo >= 1 || f.Difference.Hi <= 0 {
		t.Errorf("among four, wasm is %s, %+v at %v", f.Text(), f.Overhead, among.Confidence)
	}
}

func TestConclusion(t *testing.T) {
	const asNative = " as with compiled-in (native) code"
	arm := func(name string, ns ...float64) string { return lines("Scheduler/arm="+name, "ns/op", ns...) }
	otherPlugin := func(text ...string) string { return strings.ReplaceAll(strings.Join(text, ""), "plugin=P", "plugin=Q") }
	native := arm("native", steady(100)...)
	wasm := arm("wasm", steady(110)...)
	for name, test := range map[string]struct{ text, want string }{
		"one guest": {native + wasm, "On all cores, a pod takes 1.10× as long with wasm" + asNative + "."},
		"unsure": {native + arm("wasm", 95, 107, 95, 107, 95, 107),
			"This run cannot tell wasm from compiled-in (native) code. On all cores, a pod takes perhaps 1.01× as long with wasm" + asNative + "."},
		"one round": {native + arm("wasm", 150),
			"There are too few rounds to tell the arms apart. On all cores, a pod takes ~1.50× as long with wasm" + asNative + "."},
		"no reference": {wasm, "With wasm the result is 110 ns, and there is no reference to compare it with."},
		"a new plugin": {arm("none", steady(100)...) + wasm, "On all cores, a pod takes 1.10× as long with wasm as with no plugin (none)."},
		"ranked": {native + wasm + arm("rust", steady(105)...) + arm("extender", steady(200)...),
			"Cheapest is rust, then wasm, then an extender. On all cores, a pod takes 1.10× as long with wasm" + asNative + ", 1.05× with rust and 2.00× with an extender."},
		"two guests that overlap": {native + wasm + arm("rust", 104, 112, 104, 112, 104, 112) + arm("extender", steady(200)...),
			"Costliest is an extender. On all cores, a pod takes 1.10× as long with wasm" + asNative + ", 1.08× with rust and 2.00× with an extender."},
		"plugins that disagree on the order": {native + wasm + arm("rust", steady(105)...) + otherPlugin(native, wasm, arm("rust", steady(130)...)),
			"On all cores, a pod takes up to 1.10× as long with wasm" + asNative + " and 1.30× with rust."},
		"an arm that lacks the costliest plugin": {native + wasm + arm("rust", steady(105)...) + otherPlugin(native, arm("wasm", steady(300)...)),
			"On all cores, a pod takes up to 3.00× as long with wasm" + asNative + "."},
		"no scheduler tier": {strings.ReplaceAll(native+wasm, "Scheduler", "Cycle") + lines("Cluster/arm=native", "pods/s", steady(400)...) + lines("Cluster/arm=wasm", "pods/s", steady(320)...),
			"In a cluster, a pod takes 1.25× as long with wasm" + asNative + ". In the plugin's own calls: 1.10×."},
	} {
		if got := summary.New(read(t, test.text)).Answer.Conclusion().String(); got != test.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, test.want)
		}
	}
}

func TestAnotherTierStandsInForAnArmThatTheSchedulerTierLacks(t *testing.T) {
	scheduler := lines("Scheduler/arm=native", "ns/op", 100) + lines("Scheduler/arm=wasm", "ns/op", 110)
	cluster := lines("Cluster/arm=native", "pods/s", 400) + lines("Cluster/arm=wasm", "pods/s", 390)
	for text, want := range map[string]int{scheduler + cluster: 1, scheduler + cluster + lines("Cluster/arm=extender", "pods/s", 300): 2} {
		if views := summary.New(read(t, text)).Answer.Views; len(views) != want {
			t.Errorf("the views are %+v, want %d", views, want)
		}
	}
}
