package clusterstate

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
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

// Profile builds a profile from the in-tree plugins and the given ones, which
// replace any of the same name. Closing it closes its plugins.
func (w *State) Profile(ctx context.Context, profile *config.KubeSchedulerProfile, outOfTree frameworkruntime.Registry) (*Profile, error) {
	registry := plugins.NewInTreeRegistry()
	maps.Copy(registry, outOfTree)
	for name, factory := range registry {
		registry[name] = func(ctx context.Context, args runtime.Object, building fwk.Handle) (fwk.Plugin, error) {
			return factory(ctx, args, handle{building.(framework.Framework), w})
		}
	}
	w.informers.started.Store(false)
	built, err := frameworkruntime.NewFramework(ctx, registry, profile, w.options...)
	if err != nil {
		return nil, err
	}
	return &Profile{built, w}, w.StartInformers()
}

var unresolvable = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) were rejected by another plugin")

// Reject begins a cycle in which a pod fits no node, and returns the statuses for PostFilter. Those
// of the candidates that the profile rejects have its status, and no eviction would help on any other node.
// It returns nil if a PreFilter says that none would anywhere, since the later ones have then not run.
// In this cycle, the plugins that have the state's own Handle can run those of the profile.
func (p *Profile) Reject(ctx context.Context, state fwk.CycleState, pod *v1.Pod, candidates []fwk.NodeInfo) (*framework.NodeToStatus, error) {
	state.Write(profileKey, profileData{p.Framework})
	statuses := framework.NewNodeToStatus(map[string]*fwk.Status{}, unresolvable)
	narrowed, preFiltered, _ := p.RunPreFilterPlugins(ctx, state, pod)
	if preFiltered.Code() == fwk.UnschedulableAndUnresolvable {
		return nil, nil
	}
	if !preFiltered.IsSuccess() && !preFiltered.IsRejected() {
		return nil, preFiltered.AsError()
	}
	for _, node := range candidates {
		if !narrowed.AllNodes() && !narrowed.NodeNames.Has(node.Node().Name) {
			continue
		}
		status := preFiltered
		if status.IsSuccess() {
			status = p.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
		}
		if status.IsRejected() {
			statuses.Set(node.Node().Name, status)
		} else if !status.IsSuccess() {
			return nil, status.AsError()
		}
	}
	return statuses, nil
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
	if err := p.state.Settle(); err != nil {
		return Fit{}, err
	}
	fit := Fit{State: framework.NewCycleState()}
	fit.State.Write(framework.PodsToActivateKey, framework.NewPodsToActivate())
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
