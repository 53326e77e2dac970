package report_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// realResult is from `schedbench run --suite quick --plugin NodeNumber --rounds 6`
// on a busy machine, less its logs and the file names in its profiles.
const (
	realResult    = "testdata/real"
	realCycleID   = "Cycle.plugin-NodeNumber.workload-basic.nodes-100"
	realClusterID = "Cluster.plugin-NodeNumber.workload-basic.nodes-100"
)

// readSamples reads bench.txt with none of the code under test.
func readSamples(t *testing.T) map[[2]string][]float64 {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(realResult, results.BenchFile))
	must(t, err)
	samples := map[[2]string][]float64{}
	for line := range strings.Lines(string(data)) {
		name, ok := strings.CutPrefix(line, "Benchmark")
		if !ok {
			continue
		}
		fields := strings.Fields(name)
		for pair := range slices.Chunk(fields[2:], 2) {
			v, err := strconv.ParseFloat(pair[0], 64)
			must(t, err)
			key := [2]string{strings.TrimSuffix(fields[0], "-2"), pair[1]}
			samples[key] = append(samples[key], v)
		}
	}
	return samples
}

func median(values []float64) float64 {
	v := slices.Sorted(slices.Values(values))
	n := len(values)
	return (v[(n-1)/2] + v[n/2]) / 2
}

// mean is harmonic for a rate.
func mean(unit string, values []float64) float64 {
	var sum, inverses float64
	for _, v := range values {
		sum += v
		inverses = inverses + 1/v
	}
	if unit == "pods/s" {
		return float64(len(values)) / inverses
	}
	return sum / float64(len(values))
}

// builtInName is what a report calls an arm of the real result.
func builtInName(arm string) string { return strings.Replace(arm, "wasm", "Go wasm", 1) }

func anchor(id string) string { return strings.NewReplacer("/", ".", "=", "-").Replace(id) }

func TestRealPageAgreesWithItsSamples(t *testing.T) {
	folder, err := results.OpenFolder(realResult)
	must(t, err)
	page := pageOf(t, open(t, realResult))
	samples := readSamples(t)
	page.id("summary").has("High noise.")
	titles := map[results.Tier]map[string]string{
		results.Cycle: {"ns/op": "Plugin time", "B/op": "Bytes allocated", "allocs/op": "Host allocations"},
		results.Cluster: {"pods/s": "Throughput", "cpu-ns/pod": "CPU time", "algorithm-ns/pod": "Algorithm time",
			"B/pod": "Bytes allocated", "allocs/pod": "Host allocations"},
	}
	for _, c := range folder.Run.Plan.Comparisons {
		for unit, title := range titles[c.Tier] {
			figure := page.id(anchor(c.ID())).first("figure", title)
			native := samples[[2]string{c.ID() + "/arm=native", unit}]
			for _, arm := range c.Arms {
				what := c.ID() + " " + arm + " " + unit
				values := samples[[2]string{c.ID() + "/arm=" + arm, unit}]
				name := builtInName(arm)
				row := []string{name}
				if title == "Bytes allocated" {
					row = []string{"Host bytes", name}
				}
				shows(t, what, figure.cell("Each round", row...), values...)
				shows(t, what, figure.cell("Mean", row...), mean(unit, values))
				if arm == "native" || slices.Contains(native, 0) {
					continue
				}
				ratio := mean(unit, values) / mean(unit, native)
				if unit == "pods/s" {
					ratio = 1 / ratio
				}
				shows(t, what+" overhead", figure.cell("Overhead", row...), ratio)
				if arm == "wasm" && unit == "ns/op" {
					shows(t, "the answer", page.id("summary").cell("own calls", name), ratio)
				}
			}
		}
	}
}

func TestRealLatenciesAgreeWithTheirSamples(t *testing.T) {
	page := pageOf(t, open(t, realResult))
	checked := 0
	for key, values := range readSamples(t) {
		id, rest, ok := strings.Cut(key[0], "/point=")
		heading := map[string]string{"ns/op": "Mean", "p50-ns": "p50", "p90-ns": "p90", "p99-ns": "p99"}[key[1]]
		if !ok || heading == "" {
			continue
		}
		point, arm, _ := strings.Cut(rest, "/arm=")
		figure := page.id(anchor(id)).first("figure", "Latency by extension point")
		want := median(values)
		if heading == "Mean" {
			want = mean(key[1], values)
		}
		shows(t, key[0]+" "+key[1], figure.cell(heading, point, builtInName(arm)), want)
		checked++
	}
	if checked == 0 {
		t.Error("the result has no point")
	}
}

// In the cycle tier the points are all there is, so no time lies outside them.
func TestRealBreakdownAddsUp(t *testing.T) {
	page := pageOf(t, open(t, realResult)).id(realCycleID)
	steps := page.first("figure", "Where the time goes")
	steps.lacks("Outside the points")
	for _, arm := range []string{"native", "Go wasm"} {
		shows(t, arm, steps.cell("Time per pod", "A pod with "+arm), numbers(t, page.first("figure", "Plugin time").cell("Mean", arm))[0])
	}
}

func TestRealProfilesAgreeWithTheirFiles(t *testing.T) {
	folder, err := results.OpenFolder(realResult)
	must(t, err)
	page := pageOf(t, open(t, realResult))
	checked := 0
	for _, ref := range folder.Run.Profiles {
		if ref.Kind != results.CPUProfile || !strings.HasPrefix(ref.Comparison, "Cycle") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(realResult, ref.File))
		must(t, err)
		parsed, err := profile.ParseData(data)
		must(t, err)
		var total int64
		for _, s := range parsed.Sample {
			total += s.Value[1]
		}
		figure := page.id(anchor(ref.Comparison)+"-profiles").first("figure", builtInName(ref.Arm)+"Over")
		shows(t, ref.File, figure.cell("Itself", "All functions"), float64(total)/float64(ref.Pods))
		checked++
	}
	if checked == 0 {
		t.Error("the result has no CPU profile of the cycle tier")
	}
}

func BenchmarkPage(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(len(render(b, open(b, realResult), report.HTML))), "page-B")
	}
}

func TestStoredProfilesStartBelowTheHarness(t *testing.T) {
	functions := strings.Join(pageOf(t, open(t, realResult)).flameFunctions(), " ")
	for function, want := range map[string]bool{
		"drive.(*Cycle).Score": true, "drive.(*Cycle).Filter": true, "nodenumber.(*Plugin).PreScore": true, "cycle.(*track)": false, "cycle.Round": false,
	} {
		if strings.Contains(functions, function) != want {
			t.Errorf("the flame graphs have %s: %t", function, !want)
		}
	}
}
