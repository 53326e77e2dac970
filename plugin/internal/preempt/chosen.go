package preempt

import (
	"cmp"
	"context"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/klog/v2"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
)

// chosen is the evaluator's logic for candidates whose victims are settled. What it does not override is default preemption's.
type chosen struct {
	*defaultpreemption.DefaultPreemption
	candidates []Candidate
	// indexes has each node's place in candidates.
	indexes map[string]int
}

// onlyNodes has the evaluator try those nodes, and no others.
type onlyNodes struct {
	fwk.NodeToStatusReader
	nodes []fwk.NodeInfo
}

func (o onlyNodes) NodesForStatusCode(fwk.NodeInfoLister, fwk.Code) ([]fwk.NodeInfo, error) {
	return o.nodes, nil
}

func (c *chosen) GetOffsetAndNumCandidates(nodes int32) (offset, enough int32) { return 0, nodes }

// SelectVictimsOnNode checks that the pod fits without the candidate's victims, and counts those that a budget protects.
func (c *chosen) SelectVictimsOnNode(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo,
	present []*preemption.DomainVictim, budgets []*policy.PodDisruptionBudget) (pods []*v1.Pod, violations int, status *fwk.Status) {
	victims := c.victimsAmong(present, node.Node().Name)
	for _, victim := range victims {
		for _, member := range victim.Pods() {
			if status := c.remove(ctx, state, pod, node, victim, member); !status.IsSuccess() {
				return nil, 0, status
			}
			pods = append(pods, member.GetPod())
		}
	}
	if status := c.Evaluator.Handler.RunFilterPluginsWithNominatedPods(ctx, state, pod, node); !status.IsSuccess() {
		return nil, 0, status
	}
	protected, _ := preemption.FilterVictimsWithPDBViolation(victims, budgets)
	for _, victim := range protected {
		violations += victim.ViolateCount
	}
	return pods, violations, nil
}

// victimsAmong returns the pods and pod groups that have one of the candidate's pods. The evaluator wants the most important first.
func (c *chosen) victimsAmong(present []*preemption.DomainVictim, node string) []*preemption.DomainVictim {
	named := uidsOf(c.candidates[c.indexes[node]].Pods)
	victims := slices.DeleteFunc(slices.Clone(present), func(victim *preemption.DomainVictim) bool {
		return !slices.ContainsFunc(victim.Pods(), func(member fwk.PodInfo) bool { return named.Has(member.GetPod().UID) })
	})
	slices.SortStableFunc(victims, func(a, b *preemption.DomainVictim) int {
		switch {
		case preemption.MoreImportantVictim(a, b):
			return -1
		case preemption.MoreImportantVictim(b, a):
			return 1
		}
		return 0
	})
	return victims
}

// remove takes a victim's pod out of the state, and off the node if it is there. Other nodes are the snapshot's own, and stay as they are.
func (c *chosen) remove(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo, victim *preemption.DomainVictim, member fwk.PodInfo) *fwk.Status {
	if home := member.GetPod().Spec.NodeName; home != node.Node().Name {
		node = victim.AffectedNodes()[home]
	} else if err := node.RemovePod(klog.FromContext(ctx), member.GetPod()); err != nil {
		return fwk.AsStatus(err)
	}
	return c.Evaluator.Handler.RunPreFilterExtensionRemovePod(ctx, state, pod, member, node)
}

// OrderedScoreFuncs drops all nodes but those with the fewest violations and then the highest score.
// It returns no functions of its own, since those would replace the evaluator's, which are to break the ties.
func (c *chosen) OrderedScoreFuncs(_ context.Context, nodes map[string]*extenderv1.Victims) []func(string) int64 {
	compare := func(a, b string) int {
		return cmp.Or(cmp.Compare(nodes[b].NumPDBViolations, nodes[a].NumPDBViolations),
			cmp.Compare(c.candidates[c.indexes[a]].Score, c.candidates[c.indexes[b]].Score))
	}
	best := slices.MaxFunc(slices.Collect(maps.Keys(nodes)), compare)
	maps.DeleteFunc(nodes, func(name string, _ *extenderv1.Victims) bool { return compare(name, best) < 0 })
	return nil
}
