package verify

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// workTime is how long a slow plugin's work is counted. The pods come in random order, so fewer are a fair sample too.
// mostWorkTime ends the count even before [minPods].
const workTime, mostWorkTime = 2 * time.Second, 10 * time.Second

// CountWork counts an arm's answers for a fair sample of a workload's measured
// pods, on all its nodes. The plugin runs alone, and each pod goes to one of the
// nodes that it accepts. A workload without nodes or pods has no counts.
func CountWork(ctx context.Context, env arm.Environment, spec arm.Spec, name string, objects *apiobjects.Set, reporter *job.Reporter) (results.Work, error) {
	work := results.Work{Plugin: spec.Parts[0].Plugin, Workload: name}
	if len(objects.Nodes) == 0 || len(objects.Pods) == 0 {
		return work, nil
	}
	s, err := (&Check{Arms: []arm.Spec{spec}, Reporter: reporter}).start(ctx, env)
	if err != nil {
		return work, err
	}
	defer s.close()
	s.where = "the workload " + name
	if err := s.load(objects); err != nil {
		return work, err
	}
	r := s.arms[0]
	sequence := apiobjects.NewSequence(objects.Pods, seed)
	start := time.Now()
	for step := range min(sequence.Len(), podsFor(objects)) {
		if spent := time.Since(start); step >= minPods && spent > workTime || spent > mostWorkTime {
			break
		}
		pod := sequence.Pod(step)
		var feasible []string
		var failed error
		began := time.Now()
		if err := s.call(r, pod, func() { feasible, failed = r.countWork(ctx, pod, &work) }); err != nil {
			return work, err
		}
		reporter.PodTook(r.Name, time.Since(began))
		if failed != nil {
			return work, job.Blame(r.Name, fmt.Errorf("on %s: %w", s.where, failed))
		}
		err := s.change(func(r *running) error {
			if len(feasible) > 0 {
				if err := r.bind(pod, feasible[s.random.IntN(len(feasible))]); err != nil {
					return err
				}
			}
			return r.changeNodes(objects, step)
		})
		if err != nil {
			return work, err
		}
	}
	return work, nil
}

// countWork adds one pod's answers to work, and returns the nodes that the pod fits.
func (r *running) countWork(ctx context.Context, pod *v1.Pod, work *results.Work) (feasible []string, err error) {
	c := r.Driver.Begin(ctx, pod, r.nodes)
	defer c.End()
	if err := c.Filter(r.nodes); err != nil {
		return nil, err
	}
	if err := c.Score(); err != nil {
		return nil, err
	}
	work.Pods++
	rejections := len(c.Nodes) - len(c.Feasible)
	switch preFilter, _ := c.Status(point.PreFilter); {
	case rejections == 0 && !r.Driver.Filters():
	case preFilter.IsSkip():
		work.SkippedFilter++
	default:
		work.Filtered += len(c.Nodes)
		work.Rejected += rejections
	}
	switch {
	case scored(r.Driver, c):
		work.Scored += len(c.Feasible)
		if ranks(c.Totals()) {
			work.Ranked++
		}
	case r.Driver.Scores() && len(c.Feasible) > 0:
		work.SkippedScore++
	}
	for _, node := range c.Feasible {
		feasible = append(feasible, node.Node().Name)
	}
	return feasible, nil
}
