package workload

import (
	"fmt"
	"maps"
	"slices"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/validation"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// checkScheduler checks the case's feature gates, and loads and checks its scheduler configuration.
func (w *Workload) checkScheduler() error {
	if err := checkGates(w.gates()); err != nil || w.spec.SchedulerConfigPath.Value == "" {
		return err
	}
	f, err := w.files.load(w.spec.SchedulerConfigPath)
	if err != nil {
		return err
	}
	if err := f.checkObject([]byte(f.text), &configv1.KubeSchedulerConfiguration{}); err != nil {
		return err
	}
	var decoded config.KubeSchedulerConfiguration
	if _, _, err = scheme.Codecs.UniversalDecoder().Decode([]byte(f.text), nil, &decoded); err == nil {
		err = validation.ValidateKubeSchedulerConfiguration(&decoded)
	}
	if err != nil {
		return fmt.Errorf("%s: not a valid KubeSchedulerConfiguration: %w", f.path, err)
	}
	return nil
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
