package main

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/guests/sdk/k8s"
)

// gates is a handle with some feature gates on.
type gates struct {
	sdk.Handle
	on []string
}

func (g gates) FeatureEnabled(name string) bool { return slices.Contains(g.on, name) }

func newPlugin(t *testing.T, on ...string) *TaintToleration {
	t.Helper()
	plugin, err := New(nil, gates{on: on})
	if err != nil {
		t.Fatal(err)
	}
	return plugin
}

func nodeWith(taints ...v1.Taint) *sdk.Node {
	return k8s.NewNode(&v1.Node{Spec: v1.NodeSpec{Taints: taints}})
}

func podWith(tolerations ...v1.Toleration) *sdk.Pod {
	return k8s.NewPod(&v1.Pod{Spec: v1.PodSpec{Tolerations: tolerations}})
}

var level5 = v1.Taint{Key: "level", Value: "5", Effect: v1.TaintEffectNoSchedule}

func TestNodeHint(t *testing.T) {
	hint := newPlugin(t).EventsToRegister()[0].Hint
	for _, test := range []struct {
		name     string
		old, new *sdk.Node
		want     bool
	}{
		{"added clean", nil, nodeWith(), true},
		{"added tainted", nil, nodeWith(level5), false},
		{"taint removed", nodeWith(level5), nodeWith(), true},
		{"taint stays", nodeWith(level5), nodeWith(level5), false},
		{"always clean", nodeWith(), nodeWith(), false},
	} {
		got, err := hint(podWith(), sdk.Change{OldNode: test.old, NewNode: test.new})
		if got != test.want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", test.name, got, err, test.want)
		}
	}
}

func TestFeatureGates(t *testing.T) {
	node := sdk.NewNodeInfo(sdk.NodeInfoData{Node: nodeWith(level5)})
	for gate, pod := range map[string]*sdk.Pod{
		"TaintTolerationComparisonOperators": podWith(v1.Toleration{Key: "level", Operator: v1.TolerationOpGt, Value: "3"}),
		"InPlacePodVerticalScalingSchedulerPreemption": k8s.NewPod(&v1.Pod{Status: v1.PodStatus{
			Conditions: []v1.PodCondition{{Type: v1.PodResizePending, Reason: v1.PodReasonDeferred}},
		}}),
	} {
		if newPlugin(t).Filter(&sdk.CycleState{}, pod, node).IsSuccess() {
			t.Errorf("the pod fits without %s", gate)
		}
		if !newPlugin(t, gate).Filter(&sdk.CycleState{}, pod, node).IsSuccess() {
			t.Errorf("the pod does not fit with %s", gate)
		}
	}
}

func TestSignPod(t *testing.T) {
	sign := func(key string) string {
		pod := sdk.NewPod(sdk.PodData{Tolerations: []sdk.Toleration{{Key: key}}}, nil)
		fragments, status := newPlugin(t).SignPod(pod)
		if !status.IsSuccess() || len(fragments) != 1 {
			t.Fatalf("got %v, %v; want one fragment", fragments, status)
		}
		return string(fragments[0].JSON)
	}
	if a, b := sign("a"), sign("b"); a == b {
		t.Errorf("pods with different tolerations are both signed %s", a)
	}
}
