package summary_test

import (
	"strings"
	"testing"

	"github.com/schedbench/schedbench/reports/internal/summary"
)

func TestAnIntervalThatLeavesOutZeroIsNeverCalledNoChange(t *testing.T) {
	text := lines("Cluster/arm=native", "pods/s", steady(400)...) + lines("Cluster/arm=wasm", "pods/s", 391, 362, 391, 362, 391, 362)
	for _, arm := range []string{"x", "y", "z"} {
		text += lines("Cluster/arm="+arm, "pods/s", 380, 420, 380, 420, 380, 420)
	}
	if got := summary.New(read(t, text)).Headlines[0].Sentence; !strings.Contains(got, "differs by −2") || !strings.Contains(got, "may be chance") {
		t.Errorf("got %s", got)
	}
}

func TestSentence(t *testing.T) {
	const (
		lead    = "With wasm instead of native (w, 500 nodes), "
		missing = "; not measured: the scheduler's pods/s, p99, memory."
	)
	native := lines("Cluster/arm=native", "pods/s", steady(400)...)
	for _, test := range []struct{ text, want string }{
		{native + lines("Cluster/arm=wasm", "pods/s", steady(300)...), lead + "the cluster loses 100 (100–100) of its 400 pods/s" + missing},
		{native + lines("Cluster/arm=wasm", "pods/s", steady(450)...), lead + "the cluster gains 50 (50–50) on its 400 pods/s" + missing},
		{native + lines("Cluster/arm=wasm", "pods/s", 380, 420, 380, 420, 380, 420), lead + "the cluster shows no clear change (−23 to +23) in its 400 pods/s" + missing},
		{native + lines("Cluster/arm=wasm", "pods/s", 450),
			lead + "the cluster reaches 450 pods/s against 400; figures without an interval rest on too few rounds to tell the arms apart" + missing},
		{lines("Cluster/arm=wasm", "pods/s", 450), "With wasm (w, 500 nodes), the cluster reaches 450 pods/s; there is no reference arm to compare with" + missing},
		{lines("Cluster/arm=none", "pods/s", steady(400)...) + lines("Cluster/arm=wasm", "pods/s", steady(300)...) + lines("Cycle/scan=9/arm=wasm", "ns/op", steady(70)...),
			"With wasm instead of no plugin (w, 500 nodes), the cluster loses 100 (100–100) of its 400 pods/s, " +
				"and the time per pod in the plugin's own calls (w, 500 nodes, scan=9) is 70.0 ns (70.0–70.0 ns)" + missing},
	} {
		if got := summary.New(read(t, test.text)).Headlines[0].Sentence; got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}
