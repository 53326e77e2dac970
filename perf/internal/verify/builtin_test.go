package verify

import (
	"os"
	"strings"
	"testing"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

func builtInArm(t *testing.T, name, armName string) arm.Spec {
	t.Helper()
	file, err := guests.ArmPath(t.Context(), name, armName)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Size() >= 4e6 {
		t.Errorf("%s is not under 4 MB: %+v, %v", file, info, err)
	}
	spec := wasm(t, name, file)
	spec.Name, spec.Parts[0].Guest.BuiltIn = armName, true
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
		{names.NodeResourcesFit, "{scoringStrategy: {type: MostAllocated}}", "MostAllocated"},
		{names.NodeResourcesFit, "{ignoredResources: [example.com/unused]}", "example.com/unused"},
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
