// Command tainttoleration is Kubernetes' in-tree TaintToleration as a guest. It
// is the example of a port that keeps the real Kubernetes types and helpers.
package main

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	v1helper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/guests/sdk/k8s"
)

func init() { sdk.Register(New) }
func main() {}

// TaintToleration is the plugin, with the feature gates that it follows.
type TaintToleration struct {
	resizePreemption, comparisons bool
	// logger is for Kubernetes' helpers. Its zero value discards.
	logger klog.Logger
}

var (
	_ sdk.PreFilterPlugin   = (*TaintToleration)(nil)
	_ sdk.FilterPlugin      = (*TaintToleration)(nil)
	_ sdk.PreScorePlugin    = (*TaintToleration)(nil)
	_ sdk.ScorePlugin       = (*TaintToleration)(nil)
	_ sdk.ScoreExtensions   = (*TaintToleration)(nil)
	_ sdk.EnqueueExtensions = (*TaintToleration)(nil)
	_ sdk.SignPlugin        = (*TaintToleration)(nil)

	untolerated = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) had untolerated taint(s)")
)

// New returns the plugin.
func New(_ []byte, handle sdk.Handle) (*TaintToleration, error) {
	return &TaintToleration{
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
		comparisons:      handle.FeatureEnabled("TaintTolerationComparisonOperators"),
	}, nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (p *TaintToleration) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeTaint, Hint: func(pod *sdk.Pod, c sdk.Change) (bool, error) {
			return (c.OldNode == nil || p.repels(c.OldNode, pod)) && !p.repels(c.NewNode, pod), nil
		}},
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodToleration},
	}
}

// SignPod implements sdk.SignPlugin.
func (*TaintToleration) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignTolerations(pod)}, nil
}

// PreFilter implements sdk.PreFilterPlugin.
func (p *TaintToleration) PreFilter(_ *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	if p.onlyResizes(pod) {
		return nil, sdk.NewStatus(sdk.Skip)
	}
	return nil, nil
}

// Filter implements sdk.FilterPlugin.
func (p *TaintToleration) Filter(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if !p.onlyResizes(pod) && p.repels(node.Node(), pod) {
		return untolerated
	}
	return nil
}

func (p *TaintToleration) onlyResizes(pod *sdk.Pod) bool {
	return p.resizePreemption && resource.IsPodResizeDeferred(k8s.Pod(pod))
}

func (p *TaintToleration) repels(node *sdk.Node, pod *sdk.Pod) bool {
	_, found := v1helper.FindMatchingUntoleratedTaint(p.logger, k8s.Node(node).Spec.Taints, k8s.Pod(pod).Spec.Tolerations, func(t *v1.Taint) bool {
		return t.Effect == v1.TaintEffectNoSchedule || t.Effect == v1.TaintEffectNoExecute
	}, p.comparisons)
	return found
}

// preferences are the pod's tolerations that can match a PreferNoSchedule taint.
type preferences []v1.Toleration

func (t preferences) Clone() sdk.StateData { return t }

// PreScore implements sdk.PreScorePlugin.
func (*TaintToleration) PreScore(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	var list preferences
	for _, toleration := range k8s.Pod(pod).Spec.Tolerations {
		if toleration.Effect == "" || toleration.Effect == v1.TaintEffectPreferNoSchedule {
			list = append(list, toleration)
		}
	}
	state.Data = list
	return nil
}

// Score counts the node's PreferNoSchedule taints that the pod does not tolerate.
func (p *TaintToleration) Score(state *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	tolerations, ok := state.Data.(preferences)
	if !ok {
		return 0, sdk.NewStatus(sdk.Error, "TaintToleration must be enabled at PreScore too")
	}
	var count int64
	taints := k8s.Node(node.Node()).Spec.Taints
	for i := range taints {
		if taints[i].Effect == v1.TaintEffectPreferNoSchedule && !v1helper.TolerationsTolerateTaint(p.logger, tolerations, &taints[i], p.comparisons) {
			count++
		}
	}
	return count, nil
}

// NormalizeScore gives the nodes with the fewest such taints the highest score.
func (*TaintToleration) NormalizeScore(_ *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	most := int64(1)
	for _, s := range scores {
		most = max(most, s.Score)
	}
	for i := range scores {
		scores[i].Score = sdk.MaxScore - sdk.MaxScore*scores[i].Score/most
	}
	return nil
}
