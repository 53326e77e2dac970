package worker

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/component-base/featuregate"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/verify"
)

// setting is what a workload can change about a plugin's answers besides pods and nodes.
type setting struct {
	gates map[featuregate.Feature]bool
	args  []config.PluginConfig
}

func (w worker) verify(ctx context.Context) (*job.Result, error) {
	result := &job.Result{}
	check := &verify.Check{Arms: w.Arms, Reporter: w.reporter}
	if w.VerifyTime > 0 {
		check.Deadline = awake.Now().Add(w.VerifyTime)
	}
	var done []setting
	for _, c := range w.Comparisons {
		task, err := w.task(c)
		if err != nil {
			return nil, err
		}
		objects, env, err := task.Objects()
		if err != nil {
			return nil, err
		}
		if len(w.Arms) > 1 {
			// The generated clusters come first, once for each setting: they find the most, and soonest.
			s := w.setting(task.Workload.FeatureGates(), env.Config)
			if !slices.ContainsFunc(done, func(d setting) bool { return reflect.DeepEqual(d, s) }) {
				done = append(done, s)
				err = check.Generated(ctx, env, w.Sizes...)
			}
			if err == nil {
				err = check.Workload(ctx, env, c.Workload, objects)
			}
			if err != nil {
				return nil, err
			}
		}
		if !w.CountWork {
			continue
		}
		if work, err := verify.CountWork(ctx, env, w.Arms[0], c.Workload, objects, w.reporter); err != nil {
			// It may only lack what an API server would hold. If it is broken, its samples will fail.
			klog.FromContext(ctx).Error(err, "The plugin's work could not be counted", "workload", c.Workload)
		} else if work.Pods > 0 {
			result.Work = append(result.Work, work)
		}
	}
	result.Agreement = check.Agreement()
	return result, nil
}

func (w worker) setting(gates map[featuregate.Feature]bool, cfg *config.KubeSchedulerConfiguration) setting {
	s := setting{gates: gates}
	for _, args := range cfg.Profiles[0].PluginConfig {
		if args.Name == w.Arms[0].Parts[0].Plugin {
			s.args = append(s.args, args)
		}
	}
	return s
}
