package testcase

import (
	"maps"
	"slices"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
	"k8s.io/kubernetes/pkg/features"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// FeatureGates returns the gates that the case and its workload set. The map is the caller's.
func (tc *Case) FeatureGates() map[featuregate.Feature]bool {
	gates := map[featuregate.Feature]bool{}
	for name, on := range tc.gates() {
		gates[name] = on.Value
	}
	return gates
}

func (tc *Case) gates() featureGates {
	gates := featureGates{}
	maps.Copy(gates, tc.spec.FeatureGates)
	maps.Copy(gates, tc.variant().FeatureGates)
	return gates
}

func checkGates(gates featureGates) error {
	known := utilfeature.DefaultMutableFeatureGate.GetAll()
	// With this gate off, scheduler_perf emulates the previous release, which has other locks.
	declared := gates[features.NodeDeclaredFeatures]
	emulated := declared.Given() && !declared.Value
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		gate := gates[name]
		spec, ok := known[name]
		if !ok {
			return gate.Errorf("%w", yamlfile.Unknown("feature gate", string(name), sortedKeys(known)))
		}
		if spec.LockToDefault && spec.Default != gate.Value && !emulated {
			return gate.Errorf("the feature gate %s is locked to %t in this version of Kubernetes; remove the line", name, spec.Default)
		}
	}
	return nil
}
