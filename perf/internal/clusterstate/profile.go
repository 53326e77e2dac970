package clusterstate

import (
	"context"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// Profile is a whole profile of the scheduler's framework, which answers questions about a [State].
type Profile struct {
	framework.Framework
	state *State
}

// Profile builds a profile from the in-tree plugins and the given ones. The caller closes it.
func (w *State) Profile(ctx context.Context, profile *config.KubeSchedulerProfile, outOfTree frameworkruntime.Registry) (*Profile, error) {
	registry := plugins.NewInTreeRegistry()
	if err := registry.Merge(outOfTree); err != nil {
		return nil, err
	}
	built, err := frameworkruntime.NewFramework(ctx, registry, profile, w.options...)
	if err != nil {
		return nil, err
	}
	w.StartInformers(ctx)
	return &Profile{built, w}, nil
}

// Fit is what a profile's filters say about a pod.
type Fit struct {
	// State is the cycle's, for scoring.
	State    fwk.CycleState
	Feasible []fwk.NodeInfo
	// Reason is the scheduler's message, if no node is feasible.
	Reason string
}

// All is never enough nodes for [Profile.Filter].
const All = 0

// Filter looks for nodes that a pod fits, until it has enough. It starts at a node that random picks.
func (p *Profile) Filter(ctx context.Context, pod *v1.Pod, enough int, random *rand.Rand) (Fit, error) {
	nodes, err := p.state.Update()
	if err != nil {
		return Fit{}, err
	}
	fit := Fit{State: framework.NewCycleState()}
	diagnosis := framework.Diagnosis{NodeToStatus: framework.NewDefaultNodeToStatus()}
	narrowed, status, _ := p.RunPreFilterPlugins(ctx, fit.State, pod)
	if status.IsRejected() {
		fit.Reason = status.Message()
		return fit, nil
	} else if !status.IsSuccess() {
		return fit, status.AsError()
	}
	start := random.IntN(max(len(nodes), 1))
	for _, node := range slices.Concat(nodes[start:], nodes[:start]) {
		if !narrowed.AllNodes() && !narrowed.NodeNames.Has(node.Node().Name) {
			continue
		}
		switch status := p.RunFilterPlugins(ctx, fit.State, pod, node); {
		case status.IsRejected():
			diagnosis.NodeToStatus.Set(node.Node().Name, status)
		case !status.IsSuccess():
			return fit, status.AsError()
		default:
			fit.Feasible = append(fit.Feasible, node)
			if len(fit.Feasible) == enough {
				return fit, nil
			}
		}
	}
	if len(fit.Feasible) == 0 {
		fit.Reason = (&framework.FitError{Pod: pod, NumAllNodes: len(nodes), Diagnosis: diagnosis}).Error()
	}
	return fit, nil
}
