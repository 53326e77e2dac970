// Package workload loads a scheduler_perf test case, built in or a user's, and
// gives it to the tiers.
//
// [Load] reads the configuration with all its templates and checks them, so
// that nothing fails later for want of a file. [Workload.Resized] sets the
// size. The cluster tier then runs what [Workload.WriteConfig] writes and
// measures the [Workload.Phases]; the other tiers take its [Workload.Objects].
//
// A cluster that `schedbench import` stored is a workload too (imported.go, room.go).
//
// scheduler_perf does not export its configuration types or its template
// functions, so this package restates them. Its tests hold it to Kubernetes'
// own configurations.
package workload

import (
	"maps"
	"path/filepath"
	"regexp"

	"k8s.io/component-base/featuregate"
)

// Workload is one workload of one test case. It never changes, and is safe for concurrent use.
type Workload struct {
	ref     string
	builtIn bool
	// spec has exactly one workload.
	spec  testCase
	files *files

	steps     []step
	phases    []Phase
	scheduler Scheduler
	profiles  profiles
	// imported is set for a user's cluster, and then gives all the objects.
	imported *importedCluster
}

var unsafeInName = regexp.MustCompile(`[^\pL\pM\pN_.+-]+`)

// Name is the workload's name in benchmark names: a built-in one's own,
// an imported one's folder, or "CASE_WORKLOAD".
func (w *Workload) Name() string {
	if w.builtIn {
		return w.ref
	}
	if w.imported != nil {
		return unsafeInName.ReplaceAllString(filepath.Base(w.ref), "_")
	}
	return unsafeInName.ReplaceAllString(w.title(), "_")
}

func (w *Workload) title() string { return w.spec.Name.Value + "/" + w.variant().Name.Value }

func (w *Workload) variant() *variant { return &w.spec.Workloads[0] }

// Ref is what [Load] takes to load the workload again, at its original size,
// from any working directory.
func (w *Workload) Ref() string { return w.ref }

// BuiltIn reports whether the workload is one of [Names].
func (w *Workload) BuiltIn() bool { return w.builtIn }

// FeatureGates returns the gates that the case and its workload set. The map is the caller's.
func (w *Workload) FeatureGates() map[featuregate.Feature]bool {
	gates := map[featuregate.Feature]bool{}
	for name, on := range w.gates() {
		gates[name] = on.Value
	}
	return gates
}

func (w *Workload) gates() featureGates {
	gates := featureGates{}
	maps.Copy(gates, w.spec.FeatureGates)
	maps.Copy(gates, w.variant().FeatureGates)
	return gates
}
