package worker

import (
	"context"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/verify"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// edgeSeeds is how many generated clusters a verification runs.
const edgeSeeds = 2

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
		cfg, err := arm.DecodeConfig(nil)
		if err == nil {
			err = check("the generated edge cases", objects, arm.Environment{Catalog: w.catalog, Config: cfg, Namespaces: objects.Namespaces, CacheDir: w.CacheDir})
		}
		if err != nil {
			return nil, err
		}
	}
	for _, c := range w.Comparisons {
		task, err := w.task(c)
		if err != nil {
			return nil, err
		}
		objects, env, err := task.Objects()
		if err == nil {
			err = check("the workload "+c.Workload, objects, env)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}
