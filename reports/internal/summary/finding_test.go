package summary_test

import (
	"fmt"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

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

func TestSixRoundsOfAMedianCanShowADifference(t *testing.T) {
	const units = "ns/op %[1]v p99-ns %[1]v startup-ns %[1]v rss-B"
	s := summary.New(read(t, lines("Scheduler/arm=native", fmt.Sprintf(units, 10), steady(10)...), lines("Scheduler/arm=wasm", fmt.Sprintf(units, 20), steady(20)...)))
	for _, m := range s.Comparisons[0].Metrics {
		if got := m.Cell("wasm").Finding(); got != summary.Worse {
			t.Errorf("twice the %s in 6 rounds is %q", m.Unit, got)
		}
	}
}

func TestNoWorkMovesFromAPointThatThePluginLacks(t *testing.T) {
	r := read(t, lines("Scheduler/arm=native", "ns/op", steady(100)...), lines("Scheduler/arm=wasm", "ns/op", steady(150)...),
		lines("Scheduler/point=Score/arm=native", "ns/op", steady(100)...), lines("Scheduler/point=Score/arm=wasm", "ns/op", steady(90)...),
		lines("Scheduler/point=PreFilter/arm=wasm", "ns/op", steady(60)...))
	for point, want := range map[string]summary.Finding{"Filter": summary.Better, "Score": summary.Moved} {
		s := summary.New(inFolder(r, func(run *results.Run, _ *results.Comparison) {
			run.Guests = []results.Guest{{Plugin: "P", Arm: "wasm", ExtensionPoints: []string{point}}}
		}))
		if got := s.Comparisons[0].Metric("Score", results.UnitTime).Cell("wasm").Finding(); got != want {
			t.Errorf("for a guest that has only %s, a saving at Score is %q, want %q", point, got, want)
		}
	}
}
