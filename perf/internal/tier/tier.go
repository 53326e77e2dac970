// Package tier says what a tier has to do. Package tiers lists each one's [Planner],
// and package worker each one's [Measurer].
package tier

import (
	"context"
	"fmt"
	"time"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// Planner answers what a plan has to know of a tier. It runs no plugin.
type Planner interface {
	// Unsupported says why the tier cannot run a workload, or "" if it can.
	Unsupported(*workload.Workload) string
	// Pairing chooses how the arms share the machine. It is asked again once their plugins have been inspected.
	Pairing(*workload.Workload, []arm.Spec) results.Pairing
	// RoundsPerJob is the most rounds that one call of Measure takes.
	RoundsPerJob(results.Comparison) int
	Estimate(results.Comparison) Estimate
	// LeastPods is the fewest pods that an arm gets in a job, given how many a scheduler has to place before the measured ones.
	LeastPods(c results.Comparison, scheduledFirst int) int
}

// Measurer measures a comparison. It runs in a worker, and may take over its process.
type Measurer interface {
	// Measure returns a sample of each arm for each of the task's rounds.
	Measure(context.Context, Task) (*job.Result, error)
	// Profile returns the profiles of each arm.
	Profile(context.Context, Task) (*job.Result, error)
}

// Estimate is about how long things take on two cores, for all of a
// comparison's arms. It feeds only the time left and the dealing of shards.
type Estimate struct {
	// Job is for RoundsPerJob rounds.
	Job, Profiles time.Duration
	// Footprint is for one round's start-up and memory, in a tier that measures them apart.
	Footprint time.Duration
	// Fuel is for counting that, in a tier that does.
	Fuel time.Duration
}

// Task is a job on one comparison, with what the worker has loaded for it.
type Task struct {
	job.Job
	Comparison results.Comparison
	Workload   *workload.Workload
	Catalog    arm.Catalog
	Reporter   *job.Reporter
}

// Objects sets the process's feature gates, and returns the workload's objects
// and what arms need to run on them without a scheduler.
func (t Task) Objects() (*apiobjects.Set, arm.Environment, error) {
	if err := SetFeatureGates(t.Workload.FeatureGates()); err != nil {
		return nil, arm.Environment{}, err
	}
	objects, err := t.Workload.Objects()
	if err != nil {
		return nil, arm.Environment{}, err
	}
	cfg, err := schedconfig.Decode(t.Workload.SchedulerConfig())
	return objects, arm.Environment{Catalog: t.Catalog, Config: cfg, Namespaces: objects.Namespaces, Others: objects.Others, CacheDir: t.CacheDir}, err
}

// SetFeatureGates makes the process's feature gates the defaults with the given changes.
func SetFeatureGates(changes map[featuregate.Feature]bool) error {
	gates := utilfeature.DefaultMutableFeatureGate
	values := map[string]bool{}
	for name, spec := range gates.GetAll() {
		if gates.ExplicitlySet(name) {
			values[string(name)] = spec.Default
		}
	}
	for name, enabled := range changes {
		values[string(name)] = enabled
	}
	if len(values) == 0 {
		return nil
	}
	if err := gates.SetFromMap(values); err != nil {
		return fmt.Errorf("setting the workload's feature gates without an API server: %w; use --tier cluster --no-verify", err)
	}
	return nil
}
