package summary_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// noisy gives the lines of a plugin's arm in the scheduler tier, with 2% of noise.
func noisy(random *rand.Rand, plugin int, arm string, cost float64, rounds int) string {
	var text strings.Builder
	for range rounds {
		fmt.Fprintf(&text, "BenchmarkScheduler/plugin=P%d/workload=w/nodes=5/arm=%s 100 %v ns/op %v p99-ns\n",
			plugin, arm, cost*(1+0.02*random.NormFloat64()), cost*(1+0.02*random.NormFloat64()))
	}
	return text.String()
}

func TestFindingsAreCorrectedForTheNumberOfRows(t *testing.T) {
	const runs, plugins = 40, 30
	random := rand.New(rand.NewPCG(1, 2))
	var falseRuns, uncorrected int
	for range runs {
		text := []string{noisy(random, 0, "native", 100, 6), noisy(random, 0, "wasm", 125, 6)}
		for plugin := 1; plugin < plugins; plugin++ {
			text = append(text, noisy(random, plugin, "native", 100, 6), noisy(random, plugin, "wasm", 100, 6))
		}
		comparisons := summary.New(read(t, text...)).Comparisons
		slower := comparisons[0]
		if mean, median := slower.Main().Cell("wasm").Finding(), slower.Metric("", results.UnitP99).Cell("wasm").Finding(); mean != summary.Worse || median != summary.TooFewRounds {
			t.Fatalf("25%% more in 6 rounds is %q for the mean and %q for the median", mean, median)
		}
		wrong := 0
		for _, c := range comparisons[1:] {
			for _, m := range c.Metrics {
				cell := m.Cell("wasm")
				if f := cell.Finding(); f == summary.Worse || f == summary.Better {
					wrong = 1
				}
				if cell.CouldBeChance() {
					uncorrected++
				}
			}
		}
		falseRuns += wrong
	}
	if falseRuns > 4 || uncorrected < 10 {
		t.Errorf("%d of %d runs have a false finding, and the correction removed %d", falseRuns, runs, uncorrected)
	}
}

func TestAMedianIsJudgedAmongThoseOfItsUnit(t *testing.T) {
	units := "ns/op %[1]v p50-ns %[1]v p99-ns %[1]v rss-B"
	s := summary.New(read(t, lines("Scheduler/arm=native", fmt.Sprintf(units, 10), steady(10)...),
		lines("Scheduler/arm=control", fmt.Sprintf(units, 10), steady(10)...), lines("Scheduler/arm=wasm", fmt.Sprintf(units, 20), steady(20)...)))
	for _, m := range s.Comparisons[0].Metrics {
		if got := m.Cell("wasm").Finding(); got != summary.Worse {
			t.Errorf("twice the %s in 6 rounds is %q", m.Unit, got)
		}
	}
}

func TestMovedWork(t *testing.T) {
	for preScore, want := range map[float64]summary.Finding{0: summary.Better, 10: summary.Better, 45: summary.Moved, 200: summary.Moved} {
		s := summary.New(read(t, lines("Cycle/arm=native", "ns/op", steady(100)...), lines("Cycle/arm=wasm", "ns/op", steady(52+preScore)...),
			lines("Cycle/point=Score/arm=native", "ns/op", steady(100)...), lines("Cycle/point=Score/arm=wasm", "ns/op", steady(52)...),
			lines("Cycle/point=PreScore/arm=wasm", "ns/op", steady(preScore)...)))
		if got := s.Comparisons[0].Metric("Score", results.UnitTime).Cell("wasm").Finding(); got != want {
			t.Errorf("48 ns less at Score and %v more at PreScore is %q, want %q", preScore, got, want)
		}
	}
}

func TestNoiseInASchedulerIsNoMovedWork(t *testing.T) {
	s := summary.New(read(t, lines("Scheduler/arm=native", "ns/op", steady(1000)...), lines("Scheduler/arm=wasm", "ns/op", steady(1200)...),
		lines("Scheduler/point=Permit/arm=native", "ns/op", 2, 2, 2, 20, 2, 2), lines("Scheduler/point=Permit/arm=wasm", "ns/op", 2, 3, 2, 2, 3, 2),
		lines("Scheduler/point=PreScore/arm=wasm", "ns/op", steady(200)...)))
	if got := s.Comparisons[0].Metric("Permit", results.UnitTime).Cell("wasm").Finding(); got != summary.Indistinguishable {
		t.Errorf("one slow round of the reference makes Permit %q", got)
	}
}
