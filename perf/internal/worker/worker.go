// Package worker does one job in a worker process. perf.Init calls it.
package worker

import (
	"context"
	"fmt"

	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/cluster"
	"github.com/schedbench/schedbench/perf/internal/cycle"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/placement"
	"github.com/schedbench/schedbench/perf/internal/scheduler"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/plugin"
)

var measurers = map[results.Tier]tier.Measurer{
	results.Cycle:     cycle.Tier{},
	results.Scheduler: scheduler.Tier{},
	results.Cluster:   cluster.Tier{},
}

type worker struct {
	job.Job
	catalog  arm.Catalog
	reporter *job.Reporter
}

// Do does j with the catalog's plugins.
func Do(ctx context.Context, catalog arm.Catalog, j job.Job, reporter *job.Reporter) (*job.Result, error) {
	w := worker{j, catalog, reporter}
	switch j.Kind {
	case job.Inspect:
		return w.inspect(ctx)
	case job.Configure:
		return w.configure()
	case job.Verify:
		return w.verify(ctx)
	}
	task, err := w.task(j.Comparisons[0])
	if err != nil {
		return nil, err
	}
	measurer := measurers[task.Comparison.Tier]
	switch j.Kind {
	case job.FindTraits:
		return findTraits(ctx, task)
	case job.Place:
		return place(ctx, task)
	case job.Profile:
		return measurer.Profile(ctx, task)
	case job.Meter:
		return measurer.(tier.Meterer).Meter(ctx, task)
	}
	return measurer.Measure(ctx, task)
}

func (w worker) inspect(ctx context.Context) (*job.Result, error) {
	result := &job.Result{}
	for _, spec := range w.Arms {
		for _, part := range spec.Parts {
			w.reporter.Step(spec.Name, "starting "+redact.URL(part.Guest.File))
			info, err := plugin.Inspect(ctx, part.Args(w.CacheDir))
			if err != nil {
				return nil, err
			}
			result.Guests = append(result.Guests, info)
		}
	}
	return result, nil
}

func findTraits(ctx context.Context, task tier.Task) (*job.Result, error) {
	_, env, err := task.Objects()
	if err != nil {
		return nil, err
	}
	part := task.Arms[0].Parts[0]
	task.Reporter.Step("", "starting "+part.Native)
	traits, err := env.TraitsOf(ctx, part)
	return &job.Result{Traits: traits}, err
}

func place(ctx context.Context, task tier.Task) (*job.Result, error) {
	objects, env, err := task.Objects()
	if err != nil {
		return nil, err
	}
	p, err := placement.Compare(ctx, env, task.Arms, objects, task.Reporter)
	p.Plugin = task.Comparison.Plugin
	p.Workload = task.Comparison.Workload
	p.Nodes = task.Comparison.Nodes
	return &job.Result{Placement: &p}, err
}

// configure needs a worker since the default plugins depend on the feature gates, which belong to the process.
func (w worker) configure() (*job.Result, error) {
	result := &job.Result{}
	for i, spec := range w.Arms {
		task, err := w.task(w.Comparisons[i])
		if err != nil {
			return nil, err
		}
		// Only an API server can emulate an earlier release. Its workloads get today's default plugins.
		if tier.SetFeatureGates(task.Workload.FeatureGates()) != nil {
			if err := tier.SetFeatureGates(nil); err != nil {
				return nil, err
			}
		}
		data, err := spec.Deployable(task.Workload.OriginalConfig())
		if err != nil {
			return nil, err
		}
		result.Configs = append(result.Configs, data)
	}
	return result, nil
}

// task reads a comparison's workload as it was when the run was planned.
func (w worker) task(c results.Comparison) (tier.Task, error) {
	w.reporter.Step("", "reading the workload "+c.Workload)
	load, err := workload.Load(c.WorkloadRef)
	if err == nil {
		load, err = load.WithScheduler(workload.Scheduler{ConfigFile: c.SchedulerConfig, Name: c.SchedulerName, AllowRemote: c.AllowRemote, Without: c.ProfilesLeftOut})
	}
	if size := (apiobjects.Size{Nodes: c.Nodes, WarmupPods: c.WarmupPods, Pods: c.Pods}); err == nil && size != load.Size() {
		load, err = load.Resized(size)
	}
	if err == nil && load.Digest() != c.WorkloadFilesSHA256 {
		err = fmt.Errorf("%s or one of its files has changed since the run began; restore it, or start a new run", c.WorkloadRef)
	}
	return tier.Task{Job: w.Job, Comparison: c, Workload: load, Catalog: w.catalog, Reporter: w.reporter}, err
}
