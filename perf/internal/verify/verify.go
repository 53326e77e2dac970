// Package verify checks that the arms of a plugin give the same answers. A
// worker makes a [Check], runs it on generated clusters and on each workload,
// and takes its [Check.Agreement]. The arms run in step, each in a cluster state
// of its own. [CountWork] runs one arm, to say how much work a workload gives it.
package verify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/verify/generate"
)

const (
	// A workload is followed for about maxPairs pairs of pod and node, and at least minPods pods.
	maxPairs = 500_000
	minPods  = 50
	// workloadTime ends a workload early for slow arms, once they have had minPods pods.
	workloadTime = 10 * time.Second
	// neighbours is how many pods in a row are taken from a workload, since templates vary with a short period.
	neighbours = 10
	// seed fixes the generated objects and every choice, so that a disagreement comes again.
	seed = 1
)

// Check compares arms' answers, and keeps count over its runs. A run stops at
// the first disagreement, with a [job.Failure] that shows a small example of it.
type Check struct {
	// Arms have one part each. The first is the reference. If there are guests
	// among them, only the extension points at which one may run are compared.
	Arms     []arm.Spec
	Reporter *job.Reporter
	// Deadline, unless it is zero, is when to stop asking about further pods, on the [awake] clock.
	Deadline time.Time

	tally tally
}

// Generated runs the arms on generated clusters of many sizes, the given ones among them.
func (c *Check) Generated(ctx context.Context, env arm.Environment, sizes ...int) error {
	set := generate.New(seed, sizes...)
	env.Namespaces = slices.Concat(env.Namespaces, set.Namespaces)
	env.Others = slices.Concat(env.Others, set.Listed)
	return c.run(ctx, env, func(s *session) error {
		clusters := set.Clusters
		if s.preempts {
			clusters = slices.Insert(slices.Clone(clusters), 1, set.Full)
		}
		for _, objects := range clusters {
			if err := s.follow(ctx, fmt.Sprintf("a generated cluster of size %d", len(objects.Nodes)), objects, objects.Pods, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// Workload runs the arms on a workload's nodes and pods.
func (c *Check) Workload(ctx context.Context, env arm.Environment, name string, objects *apiobjects.Set) error {
	pods := slices.Concat(objects.PendingPods, objects.Pods)
	if len(objects.Nodes) == 0 || len(pods) == 0 {
		c.tally.gaps.add("the workload %s was left out: without an API server it has no nodes, or no pods to schedule", name)
		return nil
	}
	pods = spread(pods, podsFor(objects))
	return c.run(ctx, env, func(s *session) error {
		start := time.Now()
		return s.follow(ctx, "the workload "+name, objects, pods, func(done int) bool {
			// A run that looks into a disagreement has to get that far.
			slow := done >= minPods && time.Since(start) > workloadTime && (s.doubted == nil || done >= s.doubted.asked)
			if slow {
				c.tally.gaps.add("the arms are slow, so the workload %s was followed for only %d pods", name, done)
			}
			return slow
		})
	})
}

// outOfTime is asked before more work is begun, and notes that the check is unfinished if there is no time for it.
func (c *Check) outOfTime() bool {
	c.tally.unfinished = !c.Deadline.IsZero() && awake.Now().After(c.Deadline)
	return c.tally.unfinished
}

// Agreement says what the runs so far have compared.
func (c *Check) Agreement() job.Agreement { return c.tally.agreement() }

func podsFor(objects *apiobjects.Set) int { return max(maxPairs/len(objects.Nodes), minPods) }

// spread picks about n pods, or all if there are fewer: runs of neighbours from
// all over the list, in random order, so that the first ones are a fair sample too.
func spread(pods []*v1.Pod, n int) []*v1.Pod {
	runs := slices.Collect(slices.Chunk(pods, neighbours))
	rand.New(rand.NewPCG(seed, 2)).Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
	return slices.Concat(runs[:min(len(runs), n/neighbours)]...)
}
