package sdkhost

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// This file answers a guest's questions about feature gates. A guest outlives the Kubernetes
// that it was written for, so it may ask for a gate that has since been removed.

// registeredGates are the names that this binary knows, also those that are newer than an emulated
// version. They are listed once, since that copies every gate, and none is added after the flags are parsed.
var registeredGates = sync.OnceValue(func() sets.Set[string] {
	names := sets.New[string]()
	for name := range utilfeature.DefaultMutableFeatureGate.GetAllVersioned() {
		names.Insert(string(name))
	}
	return names
})

func (in *instance) serveFeatureEnabled(name string) error {
	enabled, err := featureEnabled(name)
	in.answer.Bool(enabled)
	return err
}

// featureEnabled fails for a name that was never a gate: false would hide a misspelling.
func featureEnabled(name string) (bool, error) {
	switch {
	case registeredGates().Has(name):
		return utilfeature.DefaultFeatureGate.Enabled(featuregate.Feature(name)), nil
	case graduatedGates.Has(name):
		return true, nil
	case withdrawnGates.Has(name):
		return false, nil
	}
	err := fmt.Errorf("it asked for %.100q, which is not a feature gate of this Kubernetes", name)
	all := registeredGates().Union(graduatedGates).Union(withdrawnGates)
	nearest := yamlfile.Nearest(name, sets.List(all))
	if nearest != "" {
		return false, fmt.Errorf("%w; did you mean %q?", err, nearest)
	}
	return false, err
}
