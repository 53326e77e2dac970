// Command tainttoleration is a guest that decides as Kubernetes' in-tree TaintToleration
// does: it keeps pods off nodes whose taints they do not tolerate, or ranks those nodes lower.
package main

import (
	"errors"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// TaintToleration is the plugin, with the feature gates that it follows.
type TaintToleration struct {
	resizePreemption, comparisons bool
}

var (
	_ sdk.EnqueueExtensions = (*TaintToleration)(nil)
	_ sdk.SignPlugin        = (*TaintToleration)(nil)
	_ sdk.FilterPlugin      = (*TaintToleration)(nil)
	_ sdk.ScorePlugin       = (*TaintToleration)(nil)
	_ sdk.ScoreExtensions   = (*TaintToleration)(nil)

	untolerated = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) had untolerated taint(s)")
)

// New returns the plugin.
func New(config []byte, handle sdk.Handle) (*TaintToleration, error) {
	if len(config) > 0 {
		return nil, errors.New("TaintToleration takes no arguments, but was given " + string(config))
	}
	return &TaintToleration{
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
		comparisons:      handle.FeatureEnabled("TaintTolerationComparisonOperators"),
	}, nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (p *TaintToleration) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeTaint, Hint: func(pod *sdk.Pod, c sdk.Change) (bool, error) {
			return !sdk.Repels(c.NewNode, pod, p.comparisons) && (c.OldNode == nil || sdk.Repels(c.OldNode, pod, p.comparisons)), nil
		}},
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodToleration},
	}
}

// SignPod implements sdk.SignPlugin.
func (*TaintToleration) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignTolerations(pod)}, nil
}

// Filter implements sdk.FilterPlugin.
func (p *TaintToleration) Filter(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if sdk.Repels(node.Node(), pod, p.comparisons) && (!p.resizePreemption || !pod.ResizeDeferred()) {
		return untolerated
	}
	return nil
}

// Score counts the node's PreferNoSchedule taints that the pod does not tolerate.
func (p *TaintToleration) Score(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) (count int64, _ *sdk.Status) {
	taints := node.Node().Taints()
	for i := range taints {
		if taints[i].Effect == sdk.PreferNoSchedule && !sdk.Tolerates(pod.Tolerations(), &taints[i], p.comparisons) {
			count++
		}
	}
	return count, nil
}

// NormalizeScore gives the most to the nodes with the lowest count.
func (*TaintToleration) NormalizeScore(_ *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	sdk.ScaleScores(scores, true)
	return nil
}
