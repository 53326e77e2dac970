package verify

import (
	"os"
	"strings"
	"testing"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

func builtInArm(t *testing.T, name, armName string) arm.Spec {
	t.Helper()
	file, err := builtin.File(t.Context(), name, armName)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Size() >= 4e6 {
		t.Errorf("%s is not under 4 MB: %+v, %v", file, info, err)
	}
	spec := wasm(t, name, file)
	spec.Name = armName
	spec.Parts[0].Guest.BuiltIn = true
	return spec
}

// Every run verifies its guests with the default feature gates, so this has the others.
func TestPlainBuiltInGuestsAgreeBehindFeatureGates(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests")
	}
	featuregatetesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, featuregatetesting.FeatureOverrides{
		features.TaintTolerationComparisonOperators:           true,
		features.InPlacePodVerticalScalingSchedulerPreemption: true,
	})
	for name, armName := range map[string]string{
		names.NodeResourcesFit: "wasm", names.NodeAffinity: "wasm", names.TaintToleration: "wasm", names.PodTopologySpread: "wasm",
		names.NodeUnschedulable: "plain",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if agreement, err := generated(t, environment(t), compiled("native", name), builtInArm(t, name, armName)); err != nil || !agreement.Exercised {
				t.Errorf("got %+v, %v", agreement, err)
			}
		})
	}
}

func TestBuiltInGuestsFollowOrRefuseTheProfilesArguments(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests")
	}
	for _, tc := range []struct{ name, args, refusal string }{
		{names.NodeResourcesFit, "{scoringStrategy: {type: LeastAllocated}}", ""},
		{names.NodeAffinity, "{addedAffinity: {}}", "addedAffinity"},
		{names.PodTopologySpread, "{defaultingType: List, defaultConstraints: []}", ""},
		{names.PodTopologySpread, "{defaultingType: List, defaultConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]}", "rack"},
	} {
		env := environment(t)
		var err error
		if env.Config, err = schedconfig.Decode([]byte("profiles: [{pluginConfig: [{name: " + tc.name + ", args: " + tc.args + "}]}]")); err != nil {
			t.Fatal(err)
		}
		running, err := env.Standalone(t.Context(), builtInArm(t, tc.name, "wasm"))
		if err == nil {
			err = running.Close()
		}
		if refused := err != nil && strings.Contains(err.Error(), "covers only") && strings.Contains(err.Error(), tc.refusal); refused != (tc.refusal != "") || err != nil && !refused {
			t.Errorf("%s with %s: got %v", tc.name, tc.args, err)
		}
	}
}

func TestNodeResourcesFitAgreesUnderEveryStrategy(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests")
	}
	const resources = "resources: [{name: cpu, weight: 3}, {name: memory}, {name: ephemeral-storage, weight: 2}, {name: example.com/gpu, weight: 5}, {name: hugepages-2Mi}]"
	const shape = "requestedToCapacityRatio: {shape: [{utilization: 10, score: 0}, {utilization: 45, score: 10}, {utilization: 90, score: 3}]}"
	arms := []arm.Spec{compiled("native", names.NodeResourcesFit), builtInArm(t, names.NodeResourcesFit, results.ArmWasm)}
	// The Rust tests say so where this leaves Rust out.
	if builtin.CheckRust(t.Context()) == nil {
		arms = append(arms, builtInArm(t, names.NodeResourcesFit, results.ArmRust))
	}
	for name, args := range map[string]string{
		"least": "{ignoredResourceGroups: [example.com], scoringStrategy: {type: LeastAllocated, " + resources + "}}",
		"most":  "{ignoredResources: [example.com/gpu, hugepages-2Mi], scoringStrategy: {type: MostAllocated}}",
		"shape": "{scoringStrategy: {type: RequestedToCapacityRatio, " + resources + ", " + shape + "}}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := environment(t)
			var err error
			if env.Config, err = schedconfig.Decode([]byte("profiles: [{pluginConfig: [{name: NodeResourcesFit, args: " + args + "}]}]")); err != nil {
				t.Fatal(err)
			}
			if agreement, err := generated(t, env, arms...); err != nil || !agreement.Exercised {
				t.Errorf("got %+v, %v", agreement, err)
			}
		})
	}
}
