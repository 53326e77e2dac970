// Package worker does one job in a worker process.
package worker

import (
	"context"
	"fmt"

	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/cluster"
	"github.com/schedbench/schedbench/perf/internal/cycle"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/verify"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// edgeSeeds is how many generated scenes a verification runs.
const edgeSeeds = 2

type worker struct {
	job.Job
	catalog  arm.Catalog
	reporter *job.Reporter
}

// Do does j with the catalog's plugins.
func Do(ctx context.Context, catalog arm.Catalog, j job.Job, reporter *job.Reporter) (*job.Result, error) {
	w := worker{j, catalog, reporter}
	switch {
	case j.Kind == job.Inspect:
		return w.inspect(ctx)
	case j.Kind == job.Verify:
		return w.verify(ctx)
	case j.Comparisons[0].Tier == results.Cycle:
		return w.cycle(ctx, j.Comparisons[0])
	}
	load, err := w.load(j.Comparisons[0])
	if err != nil {
		return nil, err
	}
	sample := cluster.Sample{
		Workload: load, Arm: j.Arms[0], Catalog: catalog, NoBatching: j.NoBatching, Profile: j.Kind == job.Profile, Reporter: reporter,
	}
	return nil, sample.Run()
}

func (w worker) inspect(ctx context.Context) (*job.Result, error) {
	result := &job.Result{}
	for _, spec := range w.Arms {
		for _, part := range spec.Parts {
			w.reporter.Step(spec.Name, "starting "+part.Guest.File)
			info, err := plugin.Inspect(ctx, part.Args(w.CacheDir))
			if err != nil {
				return nil, err
			}
			result.Guests = append(result.Guests, info)
		}
	}
	return result, nil
}

// load reads a comparison's workload as it was when the run was planned.
func (w worker) load(c results.Comparison) (*workload.Workload, error) {
	w.reporter.Step("", "reading the workload "+c.Workload)
	load, err := workload.Load(c.WorkloadRef)
	if err != nil {
		return nil, err
	}
	if size := (workload.Size{Nodes: c.Nodes, WarmupPods: c.WarmupPods, Pods: c.Pods}); size != load.Size() {
		if load, err = load.Resized(size); err != nil {
			return nil, err
		}
	}
	if load.Digest() != c.WorkloadSHA256 {
		return nil, fmt.Errorf("%s or one of its templates has changed since the run began; restore it, or start a new run", c.WorkloadRef)
	}
	return load, nil
}

// stage sets a workload's feature gates, and returns its objects and what arms need to run on them.
func (w worker) stage(c results.Comparison) (*workload.Objects, arm.Environment, error) {
	load, err := w.load(c)
	if err != nil {
		return nil, arm.Environment{}, err
	}
	if err := setGates(load.FeatureGates()); err != nil {
		return nil, arm.Environment{}, err
	}
	objects, err := load.Objects()
	if err != nil {
		return nil, arm.Environment{}, err
	}
	env, err := w.env(load.SchedulerConfig(), objects)
	return objects, env, err
}

func (w worker) env(schedulerConfig []byte, objects *workload.Objects) (arm.Environment, error) {
	cfg, err := arm.DecodeConfig(schedulerConfig)
	return arm.Environment{Catalog: w.catalog, Config: cfg, Namespaces: objects.Namespaces, CacheDir: w.CacheDir}, err
}

// setGates makes the process's feature gates the defaults with the given changes.
func setGates(changes map[featuregate.Feature]bool) error {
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

func (w worker) cycle(ctx context.Context, c results.Comparison) (*job.Result, error) {
	objects, env, err := w.stage(c)
	if err != nil {
		return nil, err
	}
	round := cycle.Round{Comparison: c, Arms: w.Arms, Environment: env, Objects: objects, Reporter: w.reporter}
	result := &job.Result{}
	if w.Kind == job.Profile {
		result.Profiles, err = round.Profile(ctx)
	} else {
		result.Samples, err = round.Measure(ctx)
	}
	return result, err
}

func (w worker) verify(ctx context.Context) (*job.Result, error) {
	result := &job.Result{}
	check := func(name string, objects *workload.Objects, env arm.Environment) error {
		equal, err := verify.Check{Arms: w.Arms, Environment: env, Reporter: w.reporter}.Run(ctx, name, objects)
		result.Answers += equal
		return err
	}
	// The edge cases come first: they are small, so a disagreement on them is easy to read.
	for seed := range uint64(edgeSeeds) {
		objects := verify.EdgeCases(seed)
		env, err := w.env(nil, objects)
		if err == nil {
			err = check("the generated edge cases", objects, env)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, c := range w.Comparisons {
		objects, env, err := w.stage(c)
		if err == nil {
			err = check("the workload "+c.Workload, objects, env)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}
