// Package verify checks that the arms of a plugin give the same answers. It
// runs them in step, each in a cluster state of its own, on a workload's pods and
// nodes and on generated edge cases.
package verify

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

const (
	// A workload is followed for about maxPairs pairs of pod and node, and at least minPods pods.
	maxPairs = 50_000
	minPods  = 20
	// evictEvery is how often a bound pod leaves.
	evictEvery = 3
)

// Check is a comparison of answers.
type Check struct {
	// Arms have one part each. The first is the reference.
	Arms        []arm.Spec
	Environment arm.Environment
	Reporter    *job.Reporter
}

// runner is one arm in a check.
type runner struct {
	*arm.Standalone
	kind  arm.Kind
	bound []*v1.Pod
}

// Run runs the arms on the objects, and returns how many answers it found equal
// to the reference's. It stops at the first that is not.
func (c Check) Run(ctx context.Context, name string, objects *workload.Objects) (int, error) {
	runners := make([]*runner, len(c.Arms))
	for i, spec := range c.Arms {
		c.Reporter.Step(spec.Name, "loading the plugin")
		standalone, err := c.Environment.Standalone(ctx, spec)
		if err != nil {
			return 0, job.Blame(spec.Name, err)
		}
		defer func() { _ = standalone.Close() }() // The outcome stands either way.
		runners[i] = &runner{Standalone: standalone, kind: spec.Parts[0].Kind}
		if runners[i].bound, err = standalone.Populate(objects); err != nil {
			return 0, err
		}
	}
	equal := 0
	for step, pod := range spread(objects.Pods, max(maxPairs/len(objects.Nodes), minPods)) {
		var want *answers
		for _, r := range runners {
			c.Reporter.Step(r.Name, fmt.Sprintf("answering for pod %s of %s", pod.Name, name))
			got, err := r.answer(ctx, objects, step, pod.DeepCopy())
			if err != nil {
				return 0, job.Blame(r.Name, fmt.Errorf("on %s: %w", name, err))
			}
			if want == nil {
				want = got
				continue
			}
			n, difference := compare(want, got, r.kind == arm.Extender)
			if difference != nil {
				return 0, job.Blame(r.Name, difference.describe(c.Arms[0].Name, r.Name, name, pod))
			}
			equal += n
		}
	}
	return equal, nil
}

// spread picks up to n pods: runs of neighbours, since templates vary with a
// short period, from all over the list.
func spread(pods []*v1.Pod, n int) []*v1.Pod {
	const run = 10
	if len(pods) <= n {
		return pods
	}
	var picked []*v1.Pod
	for i, runs := 0, n/run; i < runs; i++ {
		from := i * len(pods) / runs
		picked = append(picked, pods[from:from+run]...)
	}
	return picked
}

// answers are all that an arm said about one pod.
type answers struct {
	nodes    []*v1.Node
	statuses []*fwk.Status
	feasible []*v1.Node
	scores   []int64
	// victimNode was asked about again without one of its pods.
	victimNode    *v1.Node
	withoutVictim *fwk.Status
	// chosen is the node that the pod went to, and refusal what Reserve, Permit or PreBind said to that.
	chosen  *v1.Node
	refusal *fwk.Status
}

func nodesOf(infos []fwk.NodeInfo) []*v1.Node {
	nodes := make([]*v1.Node, len(infos))
	for i, info := range infos {
		nodes[i] = info.Node()
	}
	return nodes
}

// answer moves the arm's cluster state on by one step, and takes pod through a cycle.
func (r *runner) answer(ctx context.Context, objects *workload.Objects, step int, pod *v1.Pod) (*answers, error) {
	all, err := r.advance(objects, step)
	if err != nil {
		return nil, err
	}
	c := r.Driver.Begin(ctx, pod, all)
	defer c.End()
	if err := c.Filter(all); err != nil {
		return nil, err
	}
	a := &answers{nodes: nodesOf(all), statuses: c.Statuses, feasible: nodesOf(c.Feasible)}
	occupied := slices.DeleteFunc(slices.Clone(all), func(n fwk.NodeInfo) bool { return len(n.GetPods()) == 0 })
	if len(occupied) > 0 {
		node := occupied[step%len(occupied)]
		a.victimNode = node.Node()
		if a.withoutVictim, err = c.FilterChanged(node, node.GetPods()[:1], nil); err != nil {
			return nil, err
		}
	}
	if len(c.Feasible) == 0 {
		return a, r.Guests.Fault()
	}
	if err := c.Score(); err != nil {
		return nil, err
	}
	a.scores, a.chosen = c.Totals(), a.feasible[step%len(a.feasible)]
	if a.refusal, err = c.Bind(a.chosen.Name); err != nil {
		return nil, err
	}
	if a.refusal == nil {
		bound, err := r.State.Bind(pod, a.chosen.Name)
		if err != nil {
			return nil, err
		}
		r.bound = append(r.bound, bound)
	}
	return a, r.Guests.Fault()
}

// advance makes the changes that come before a step's pod, and returns the nodes.
func (r *runner) advance(objects *workload.Objects, step int) ([]fwk.NodeInfo, error) {
	if err := r.ChangeNodes(objects, step); err != nil {
		return nil, err
	}
	if step%evictEvery == 0 && len(r.bound) > 0 {
		if err := r.State.Evict(r.bound[0]); err != nil {
			return nil, err
		}
		r.bound = r.bound[1:]
	}
	return r.State.Update()
}
