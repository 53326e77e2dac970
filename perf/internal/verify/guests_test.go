package verify

import (
	"io"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

func TestOrdinaryFaultsOfAGuest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests")
	}
	const name = names.NodeUnschedulable
	for fault, want := range map[string][]string{
		"past-128":     {"on Filter", "unschedulable: true"},
		"permit-waits": {"on Permit", "wasm:   Wait"},
		"sign-panics":  {"the guest failed", "no signature"},
		"":             nil,
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			agreement, err := generated(t, environment(t), compiled("native", name), wasm(t, name, testguest.Faulty(t, fault)))
			if want != nil {
				wantFailure(t, err, "wasm", want...)
			} else if err != nil || !agreement.Exercised || len(agreement.Gaps) != 1 || !strings.Contains(agreement.Gaps[0], "no update of the waiting pod") {
				t.Errorf("got %+v, %v", agreement, err)
			}
		})
	}
}

func TestOnlyThePointsWithinTheLimitAreCompared(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests")
	}
	t.Parallel()
	waits := testguest.Faulty(t, "permit-waits")
	for _, tc := range []struct {
		plugin    string
		points    []string
		exercised bool
	}{
		{names.NodeUnschedulable, []string{"Filter"}, true},
		{names.NodeUnschedulable, []string{"PreFilter", "Reserve"}, false},
		// The reference filters and scores, and the guest does neither as it does.
		{names.TaintToleration, []string{"PreFilter", "PostFilter"}, false},
	} {
		agreement, err := generated(t, environment(t), compiled("native", tc.plugin), wasm(t, tc.plugin, waits, tc.points...))
		if err != nil || agreement.Exercised != tc.exercised {
			t.Errorf("%v: got %+v, %v", tc.points, agreement, err)
		}
		if slices.ContainsFunc(agreement.Tally, func(o job.AnswerCount) bool { return o.Point == "Score" }) {
			t.Errorf("%v: Score is counted: %+v", tc.points, agreement)
		}
	}
}

// The example port is verified whole, at Filter alone, and by its scores before they are normalised.
func TestEachHalfOfAPortCanBeVerified(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds a guest on Kubernetes' types")
	}
	t.Parallel()
	const name = names.TaintToleration
	file := testguest.Build(t, "github.com/schedbench/schedbench/guests/examples/tainttoleration")
	for _, points := range [][]string{nil, {"Filter"}, {"PreScore", "Score"}} {
		if agreement, err := generated(t, environment(t), compiled("native", name), wasm(t, name, file, points...)); err != nil || !agreement.Exercised {
			t.Errorf("%v: got %+v, %v", points, agreement, err)
		}
	}
}

func TestWorkIsCounted(t *testing.T) {
	objects := &apiobjects.Set{}
	for _, name := range []string{"node-1", "node-2", "node-3", "node-4"} {
		node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}, Spec: v1.NodeSpec{Unschedulable: name == "node-1"}}
		objects.Nodes = append(objects.Nodes, node)
	}
	for _, name := range []string{"pod-1", "pod-2", "pod-9"} {
		objects.Pods = append(objects.Pods, &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}})
	}
	objects.Pods[0].Spec.Tolerations = []v1.Toleration{{Operator: v1.TolerationOpExists}}
	objects.Pods[1].Spec.NodeSelector = map[string]string{"name": "node-2"}
	for name, want := range map[string]results.Work{
		names.NodeUnschedulable: {Filtered: 12, Rejected: 2},
		"NodeNumber":            {Scored: 12, Ranked: 2},
		names.NodeAffinity:      {SkippedFilter: 2, SkippedScore: 3, Filtered: 4, Rejected: 3},
	} {
		want.Plugin = name
		want.Workload = "small"
		want.Pods = 3
		arms := []arm.Spec{compiled("native", name)}
		if name != names.NodeAffinity && !testing.Short() {
			file, err := builtin.File(t.Context(), name, "wasm")
			if err != nil {
				t.Fatal(err)
			}
			arms = append(arms, wasm(t, name, file))
		}
		for _, spec := range arms {
			if got, err := CountWork(t.Context(), environment(t), spec, "small", objects, job.NewReporter(io.Discard)); got != want || err != nil {
				t.Errorf("%s: got %+v, %v, want %+v", spec.Name, got, err, want)
			}
		}
	}
}

func BenchmarkGenerated(b *testing.B) {
	for _, name := range builtin.Names() {
		b.Run(name, func(b *testing.B) {
			file, err := builtin.File(b.Context(), name, "wasm")
			if err != nil {
				b.Fatal(err)
			}
			arms := []arm.Spec{compiled("native", name), wasm(b, name, file)}
			for b.Loop() {
				if _, err := generated(b, environment(b), arms...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
