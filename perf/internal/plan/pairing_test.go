package plan

import (
	"slices"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/tiers"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

func TestWhichArmsShareACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: loads every workload")
	}
	comparing := func(plugin string, arms int) []arm.Spec {
		return slices.Repeat([]arm.Spec{{Parts: []arm.Part{{Plugin: plugin}}}}, arms)
	}
	for _, name := range workload.Names() {
		w, err := workload.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		want := results.ProfilePerArm
		if slices.Contains([]string{"churn", "preemption", "priorities", "unschedulable", "volumes"}, name) {
			want = results.ClusterPerArm
		}
		if got := tiers.Of(results.Cluster).Pairing(w, comparing("NodeNumber", 2)); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
		for _, arms := range [][]arm.Spec{comparing("NodeNumber", 1), comparing("PrioritySort", 2)} {
			if got := tiers.Of(results.Cluster).Pairing(w, arms); got != results.ClusterPerArm {
				t.Errorf("%s has %s for %+v", name, got, arms)
			}
		}
	}
}
