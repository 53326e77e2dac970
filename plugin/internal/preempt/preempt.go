// Package preempt runs Kubernetes' preemption evaluator on nodes and victims that a guest has chosen.
// [Preemptor.FindVictims] narrows the pods that may go to those that must, and [Preemptor.Preempt] evicts.
package preempt

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// Preemptor is one plugin's way to evict pods.
type Preemptor struct {
	// standard has the executor, which knows whose evictions are under way.
	standard *defaultpreemption.DefaultPreemption
}

// Attempt is the arguments of PostFilter.
type Attempt struct {
	State    fwk.CycleState
	Pod      *v1.Pod
	Statuses fwk.NodeToStatusReader
}

// Candidate is a node of the snapshot, and some of its pods.
type Candidate struct {
	Node fwk.NodeInfo
	Pods []*v1.Pod
	// Score ranks it in [Preemptor.Preempt].
	Score int64
}

// Found is a candidate, by its index, on which the pod fits without the victims.
type Found struct {
	Index            int
	Victims          []*v1.Pod
	BudgetViolations int
}

// New is for the factory of the plugin with that name.
func New(ctx context.Context, name string, handle fwk.Handle) (*Preemptor, error) {
	gates := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	// The guest says how many candidates are enough, so these need only be valid.
	standard, err := defaultpreemption.New(ctx, &config.DefaultPreemptionArgs{MinCandidateNodesPercentage: 100}, handle, gates)
	if err != nil {
		return nil, err
	}
	standard.Evaluator.PluginName = name
	return &Preemptor{standard}, nil
}

// PreEnqueue holds a pod back while its victims are being evicted in the background.
func (p *Preemptor) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	return p.standard.PreEnqueue(ctx, pod)
}

// EventsToRegister returns the events after which PreEnqueue is asked again.
func (p *Preemptor) EventsToRegister(ctx context.Context) ([]fwk.ClusterEventWithHint, error) {
	return p.standard.EventsToRegister(ctx)
}

func (p *Preemptor) evaluator(logic preemption.Interface) *preemption.Evaluator {
	evaluator := *p.standard.Evaluator
	evaluator.Interface = logic
	return &evaluator
}

// FindVictims is default preemption's dry run, with only the candidates' pods open to eviction.
// It returns those among the given pods that are victims. enough is 0 to try all candidates.
func (p *Preemptor) FindVictims(ctx context.Context, attempt Attempt, candidates []Candidate, enough int) ([]Found, *fwk.Status) {
	indexes, err := indexByNode(candidates)
	if err != nil {
		return nil, fwk.AsStatus(err)
	}
	pod, err := p.standard.Evaluator.PodLister.Pods(attempt.Pod.Namespace).Get(attempt.Pod.Name)
	if err != nil {
		return nil, fwk.AsStatus(err)
	}
	if eligible, why := p.standard.PodEligibleToPreemptOthers(ctx, pod, attempt.Statuses.Get(pod.Status.NominatedNodeName)); !eligible {
		return nil, fwk.NewStatus(fwk.Unschedulable, why)
	}
	budgets, err := p.standard.Evaluator.PdbLister.List(labels.Everything())
	if err != nil || len(candidates) == 0 {
		return nil, fwk.AsStatus(err)
	}
	if enough == 0 {
		enough = len(candidates)
	}
	evictable := map[types.UID]*v1.Pod{}
	for _, candidate := range candidates {
		for _, pod := range candidate.Pods {
			evictable[pod.UID] = pod
		}
	}
	logic := *p.standard
	logic.IsEligiblePod = func(_ fwk.NodeInfo, victim preemption.Victim, _ *v1.Pod) bool {
		return !slices.ContainsFunc(victim.Pods(), func(member fwk.PodInfo) bool { return evictable[member.GetPod().UID] == nil })
	}
	results, _, err := p.evaluator(&logic).DryRunPreemption(ctx, attempt.State, pod, nodesOf(candidates), budgets, 0, int32(enough))
	if err != nil && len(results) == 0 {
		return nil, fwk.AsStatus(err)
	}
	found := make([]Found, len(results))
	for i, result := range results {
		found[i] = Found{Index: indexes[result.Name()], BudgetViolations: int(result.Victims().NumPDBViolations)}
		for _, victim := range result.Victims().Pods {
			// The members of a pod group that are on other nodes follow these in Preempt.
			if victim.Spec.NodeName == result.Name() {
				found[i].Victims = append(found[i].Victims, evictable[victim.UID])
			}
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return a.Index - b.Index })
	return found, nil
}

// Preempt has the evaluator check the candidates, choose one, and evict its pods.
func (p *Preemptor) Preempt(ctx context.Context, attempt Attempt, candidates []Candidate) (*fwk.PostFilterResult, *fwk.Status) {
	indexes, err := indexByNode(candidates)
	if err != nil {
		return nil, fwk.AsStatus(err)
	}
	metrics.PreemptionAttempts.Inc()
	logic := &chosen{DefaultPreemption: p.standard, candidates: candidates, indexes: indexes}
	return p.evaluator(logic).Preempt(ctx, attempt.State, attempt.Pod, onlyNodes{attempt.Statuses, nodesOf(candidates)})
}

func indexByNode(candidates []Candidate) (map[string]int, error) {
	indexes := make(map[string]int, len(candidates))
	for i, candidate := range candidates {
		name := candidate.Node.Node().Name
		if _, repeated := indexes[name]; repeated {
			return nil, fmt.Errorf("the guest named node %s in two candidates; Kubernetes' preemption takes one for each node", name)
		}
		indexes[name] = i
	}
	return indexes, nil
}

func nodesOf(candidates []Candidate) []fwk.NodeInfo {
	nodes := make([]fwk.NodeInfo, len(candidates))
	for i, candidate := range candidates {
		nodes[i] = candidate.Node
	}
	return nodes
}

func uidsOf(pods []*v1.Pod) sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for _, pod := range pods {
		uids.Insert(pod.UID)
	}
	return uids
}
