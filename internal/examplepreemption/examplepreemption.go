// Package examplepreemption is the native twin of guests/examples/preemption.
// It is written as a fork would write it, on Kubernetes' preemption evaluator.
package examplepreemption

import (
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

const (
	// Name is the plugin's name.
	Name = "ExamplePreemption"
	// ExemptLabel protects a pod, unless the argument exemptLabel names another.
	ExemptLabel = "example.schedbench.dev/exempt"
)

// Plugin evicts pods that are not exempt, on the node that the profile's scorers like best.
type Plugin struct {
	handle      fwk.Handle
	standard    *defaultpreemption.DefaultPreemption
	exemptLabel string
}

var (
	_ fwk.PreEnqueuePlugin  = (*Plugin)(nil)
	_ fwk.EnqueueExtensions = (*Plugin)(nil)
	_ fwk.PostFilterPlugin  = (*Plugin)(nil)
)

// New is the plugin's factory.
func New(ctx context.Context, obj runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	args := struct {
		ExemptLabel string `json:"exemptLabel"`
	}{ExemptLabel}
	if err := frameworkruntime.DecodeInto(obj, &args); err != nil {
		return nil, fmt.Errorf(`%s takes a configuration like {"exemptLabel": "example.com/keep"}: %w`, Name, err)
	}
	gates := feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
	// Stopping at enough candidates would be faster, but could miss the best.
	standard, err := defaultpreemption.New(ctx, &config.DefaultPreemptionArgs{MinCandidateNodesPercentage: 100}, handle, gates)
	if err != nil {
		return nil, err
	}
	return &Plugin{handle: handle, standard: standard, exemptLabel: args.ExemptLabel}, nil
}

// Name implements fwk.Plugin.
func (*Plugin) Name() string { return Name }

// PreEnqueue holds a pod back while its victims are being evicted in the background.
func (p *Plugin) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	return p.standard.PreEnqueue(ctx, pod)
}

// EventsToRegister implements fwk.EnqueueExtensions.
func (p *Plugin) EventsToRegister(ctx context.Context) ([]fwk.ClusterEventWithHint, error) {
	return p.standard.EventsToRegister(ctx)
}

// PostFilter implements fwk.PostFilterPlugin.
func (p *Plugin) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	metrics.PreemptionAttempts.Inc()
	logic := &attempt{DefaultPreemption: p.standard, plugin: p, state: state, pod: pod}
	result, status := preemption.NewEvaluator(Name, p.handle, logic, p.standard.Executor).Preempt(ctx, state, pod, statuses)
	switch {
	case status.IsSuccess():
		return result, nil // The guest's success has no message either.
	case result != nil: // The evaluator has found no victims, and clears the nomination.
		// This code keeps later plugins from evicting the pods that this one has spared.
		return result, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "evicting pods that are not exempt would make no room")
	}
	return result, status
}

// attempt is the evaluator's logic for one pod. What it does not override is default preemption's.
type attempt struct {
	*defaultpreemption.DefaultPreemption
	plugin *Plugin
	state  fwk.CycleState
	pod    *v1.Pod
}

func (a *attempt) SelectVictimsOnNode(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo,
	victims []*preemption.DomainVictim, budgets []*policyv1.PodDisruptionBudget) ([]*v1.Pod, int, *fwk.Status) {
	if corev1helpers.PodPriority(pod) < scheduling.SystemCriticalPriority {
		victims = slices.DeleteFunc(victims, func(victim *preemption.DomainVictim) bool {
			return slices.ContainsFunc(victim.Pods(), a.plugin.isExempt)
		})
	}
	return a.DefaultPreemption.SelectVictimsOnNode(ctx, state, pod, node, victims, budgets)
}

func (p *Plugin) isExempt(pod fwk.PodInfo) bool {
	_, exempt := pod.GetPod().Labels[p.exemptLabel]
	return exempt
}

// OrderedScoreFuncs ranks by the fewest broken disruption budgets, the highest score, and then the node's name.
func (a *attempt) OrderedScoreFuncs(ctx context.Context, victims map[string]*extenderv1.Victims) []func(node string) int64 {
	names := slices.Sorted(maps.Keys(victims))
	scores, err := a.score(ctx, names, victims)
	if err != nil {
		klog.FromContext(ctx).Error(err, "Preempting without scores", "pod", klog.KObj(a.pod))
	}
	return []func(string) int64{
		func(node string) int64 { return -victims[node].NumPDBViolations },
		func(node string) int64 { return scores[node] },
		func(node string) int64 {
			position, _ := slices.BinarySearch(names, node)
			return -int64(position)
		},
	}
}

// score has the profile's scorers rate each node as it would be without its victims.
func (a *attempt) score(ctx context.Context, names []string, victims map[string]*extenderv1.Victims) (map[string]int64, error) {
	nodes := make([]fwk.NodeInfo, len(names))
	for i, name := range names {
		var err error
		if nodes[i], err = a.plugin.nodeWithout(ctx, name, victims[name].Pods); err != nil {
			return nil, err
		}
	}
	state := a.state.Clone()
	if status := a.plugin.handle.RunPreScorePlugins(ctx, state, a.pod, nodes); !status.IsSuccess() {
		return nil, status.AsError()
	}
	list, status := a.plugin.handle.RunScorePlugins(ctx, state, a.pod, nodes)
	scores := make(map[string]int64, len(list))
	for _, score := range list {
		scores[score.Name] = score.TotalScore
	}
	return scores, status.AsError()
}

// nodeWithout returns a copy of a node of the snapshot.
func (p *Plugin) nodeWithout(ctx context.Context, name string, victims []*v1.Pod) (fwk.NodeInfo, error) {
	original, err := p.handle.SnapshotSharedLister().NodeInfos().Get(name)
	if err != nil {
		return nil, err
	}
	node := original.Snapshot()
	// The copy loses the images' node counts, by which ImageLocality scores.
	maps.Copy(node.GetImageStates(), original.GetImageStates())
	for _, victim := range victims {
		if victim.Spec.NodeName != name { // It is a member of a pod group that goes whole.
			continue
		}
		if err := node.RemovePod(klog.FromContext(ctx), victim); err != nil {
			return nil, err
		}
	}
	return node, nil
}
