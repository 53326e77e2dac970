package clusterstate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func node(name, cpu string) *v1.Node {
	allocatable := v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu), v1.ResourcePods: resource.MustParse("110")}
	return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1.NodeStatus{Allocatable: allocatable}}
}

func pod(name, cpu string) *v1.Pod {
	requests := v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu)}
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name)},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: requests}}}},
	}
}

// defaultProfile is the scheduler's own, on the nodes "small" with 2 cores and "large" with 4.
func defaultProfile(t *testing.T) (*State, *Profile) {
	state, err := New(t.Context(), nil)
	check(t, err)
	state.SetNode(node("small", "2"))
	state.SetNode(node("large", "4"))
	cfg, err := latest.Default()
	check(t, err)
	profile, err := state.Profile(t.Context(), &cfg.Profiles[0], nil)
	check(t, err)
	t.Cleanup(func() { check(t, profile.Close()) })
	return state, profile
}

func TestPluginsSeeEachChangeToTheCluster(t *testing.T) {
	state, profile := defaultProfile(t)
	fits := func(want ...string) Fit {
		t.Helper()
		fit, err := profile.Filter(t.Context(), pod("asking", "3"), All, rand.New(rand.NewPCG(1, 1)))
		check(t, err)
		var got []string
		for _, node := range fit.Feasible {
			got = append(got, node.Node().Name)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Fatalf("the pod fits %q, want %q", got, want)
		}
		return fit
	}
	fits("large")
	resident, err := state.Bind(pod("resident", "2"), "large")
	check(t, err)
	if reason := fits().Reason; !strings.Contains(reason, "2 Insufficient cpu") {
		t.Errorf("the reason is %q", reason)
	}
	state.SetNode(node("small", "3"))
	fits("small")
	check(t, state.Evict(resident))
	fits("large", "small")
	check(t, state.DeleteNode("small"))
	fits("large")
}

func TestFilterStopsWhenItHasEnough(t *testing.T) {
	_, profile := defaultProfile(t)
	fit, err := profile.Filter(t.Context(), pod("asking", "1"), 1, rand.New(rand.NewPCG(1, 1)))
	check(t, err)
	if len(fit.Feasible) != 1 {
		t.Errorf("it found %d nodes, want 1", len(fit.Feasible))
	}
}
