package summary_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

func titles(s *summary.Summary) (all []string) {
	for _, n := range s.Notices {
		all = append(all, n.Title)
	}
	return all
}

func TestControl(t *testing.T) {
	for name, test := range map[string]struct {
		control      []float64
		guest, warns bool
	}{
		"near 1":               {control: []float64{99, 102, 98, 101, 103, 100}},
		"surely off, a trifle": {control: steady(100.5)},
		"surely off":           {control: steady(104), warns: true},
		"far off":              {control: []float64{90, 150, 95, 140, 100, 130}, warns: true},
		"a user's guest":       {control: steady(150), guest: true},
	} {
		r := read(t, lines("Scheduler/arm=native", "ns/op", steady(100)...), lines("Scheduler/arm=control", "ns/op", test.control...))
		s := summary.New(inFolder(r, func(run *results.Run, _ *results.Comparison) {
			if test.guest {
				run.Guests = []results.Guest{{Plugin: "P", Arm: "control", File: "mine.wasm"}}
			}
		}))
		c := s.Comparisons[0]
		want := "[] noise floor"
		if test.guest {
			want = "[control] worse"
		}
		if got := fmt.Sprint(c.Subjects(), " ", c.Main().Cell("control").Finding()); got != want || slices.Contains(titles(s), "Control is not near 1") != test.warns {
			t.Errorf("%s: got %s with %q, want %s", name, got, titles(s), want)
		}
	}
}

func TestPrecision(t *testing.T) {
	r := read(t, lines("Scheduler/arm=native", "ns/op", steady(100)...), lines("Scheduler/arm=wasm", "ns/op", steady(120)...),
		lines("Scheduler/arm=mine", "ns/op", 97, 103, 97, 103, 97, 103))
	// The margin is 2.571 × 0.03286 × √(1/6) = 0.0345 on the logarithm, or 3.51%.
	for precision, want := range map[float64]string{
		0: "6 rounds", 0.036: "6 rounds", 0.02: "6 rounds; ±2% needs about 3 min", 0.03: "6 rounds; ±3% needs about 80 s",
	} {
		s := summary.New(inFolder(r, func(_ *results.Run, c *results.Comparison) {
			c.Precision = precision
			c.Took = time.Minute
		}))
		if got := s.Comparisons[0].Status(); got != want || slices.Contains(titles(s), "Precision not reached") != strings.Contains(want, "needs") {
			t.Errorf("got %q with %q, want %q", got, titles(s), want)
		}
	}
}

func TestNoticesOfARun(t *testing.T) {
	for _, test := range []struct {
		tier string
		edit func(*results.Run, *results.Comparison)
		want string
	}{
		{"Scheduler", func(_ *results.Run, c *results.Comparison) { c.Pods = 600 }, ""},
		{"Cluster", func(_ *results.Run, c *results.Comparison) { c.Pods = 1500 }, ""},
		{"Scheduler", func(_ *results.Run, c *results.Comparison) { c.Pods = 1500 }, "only 40% of the workload's 1,500 pods"},
		{"Cycle", func(_ *results.Run, c *results.Comparison) { c.Pods = 601 }, "Partly covered"},
		{"Cycle", func(r *results.Run, _ *results.Comparison) { r.Verification.Unexercised = []string{"P"} }, "true Not exercised The workload never made P"},
		{"Cycle", func(r *results.Run, _ *results.Comparison) {
			r.Guests = []results.Guest{{Plugin: "P", Arm: "wasm", Warnings: []string{"it turns batching off"}}}
		}, "Guest warning P, Go wasm: it turns batching off"},
	} {
		s := summary.New(inFolder(read(t, lines(test.tier+"/arm=wasm", "ns/op", steady(1)...)), test.edit))
		if got := fmt.Sprint(s.Notices); !strings.Contains(got, test.want) || test.want == "" && len(s.Notices) > 0 {
			t.Errorf("got %s, want %q", got, test.want)
		}
	}
}
