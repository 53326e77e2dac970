package verify

import (
	"slices"
	"testing"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/kubernetes/pkg/features"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
)

// Every run verifies its guests with the default feature gates, so this has the others.
func TestRustGuestsAgreeBehindFeatureGates(t *testing.T) {
	testguest.NeedsRust(t)
	if testing.Short() {
		t.Skip("slow: builds guests")
	}
	featuregatetesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, featuregatetesting.FeatureOverrides{
		features.TaintTolerationComparisonOperators:           true,
		features.InPlacePodVerticalScalingSchedulerPreemption: true,
	})
	for _, name := range builtin.Names() {
		if !slices.Contains(builtin.Arms(name), results.ArmRust) {
			continue
		}
		rust := builtInArm(t, name, results.ArmRust)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if agreement, err := generated(t, environment(t), compiled("native", name), rust); err != nil || !agreement.Exercised {
				t.Errorf("got %+v, %v", agreement, err)
			}
		})
	}
}
