// Copyright 2019 The Kubernetes Authors.
// Licensed under the Apache License, Version 2.0.
// Adapted from k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration
// and plugins/helper, at v1.37.2, to run as a guest.

// Command tainttoleration is Kubernetes' TaintToleration plugin as a guest. It
// shows how in-tree code ports on the real Kubernetes types, so it keeps the
// original's shape. The original's verbose log lines are left out.
package main

import (
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
	v1helper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/guests/sdk/k8s"
)

func init() { sdk.Register(New) }
func main() {}

// TaintToleration checks whether a pod tolerates a node's taints.
type TaintToleration struct {
	comparisonOperators bool
	resizePreemption    bool
}

var (
	_ sdk.EnqueueExtensions = (*TaintToleration)(nil)
	_ sdk.SignPlugin        = (*TaintToleration)(nil)
	_ sdk.PreFilterPlugin   = (*TaintToleration)(nil)
	_ sdk.FilterPlugin      = (*TaintToleration)(nil)
	_ sdk.PreScorePlugin    = (*TaintToleration)(nil)
	_ sdk.ScorePlugin       = (*TaintToleration)(nil)
	_ sdk.ScoreExtensions   = (*TaintToleration)(nil)
)

var (
	untolerated = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) had untolerated taint(s)")
	discard     = klog.Logger{}
)

// New returns the plugin, set up by the scheduler's feature gates.
func New(_ []byte, handle sdk.Handle) (*TaintToleration, error) {
	return &TaintToleration{
		comparisonOperators: handle.FeatureEnabled("TaintTolerationComparisonOperators"),
		resizePreemption:    handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
	}, nil
}

// SignPod tells that the plugin treats pods with the same tolerations alike.
func (pl *TaintToleration) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignTolerations(pod)}, nil
}

// EventsToRegister names the events that may make a rejected pod fit.
func (pl *TaintToleration) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeTaint, Hint: pl.isSchedulableAfterNodeChange},
		// Any change of the pod's own tolerations is worth a try, so it needs no hint.
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodToleration},
	}
}

func (pl *TaintToleration) isSchedulableAfterNodeChange(pod *sdk.Pod, change sdk.Change) (bool, error) {
	original := k8s.Node(change.OldNode)
	modified := k8s.Node(change.NewNode)
	wasUntolerated := original == nil || pl.hasUntoleratedTaint(k8s.Pod(pod), original)
	return wasUntolerated && !pl.hasUntoleratedTaint(k8s.Pod(pod), modified), nil
}

// PreFilter skips a pod that already runs and only waits to be resized.
func (pl *TaintToleration) PreFilter(_ *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	if pl.awaitsResize(pod) {
		return nil, sdk.NewStatus(sdk.Skip)
	}
	return nil, nil
}

// Filter rejects a node with a NoSchedule or NoExecute taint that the pod does not tolerate.
func (pl *TaintToleration) Filter(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if !pl.awaitsResize(pod) && pl.hasUntoleratedTaint(k8s.Pod(pod), k8s.Node(node.Node())) {
		return untolerated
	}
	return nil
}

func (pl *TaintToleration) awaitsResize(pod *sdk.Pod) bool {
	return pl.resizePreemption && resource.IsPodResizeDeferred(k8s.Pod(pod))
}

func (pl *TaintToleration) hasUntoleratedTaint(pod *v1.Pod, node *v1.Node) bool {
	_, found := v1helper.FindMatchingUntoleratedTaint(discard, node.Spec.Taints, pod.Spec.Tolerations, forbidsScheduling, pl.comparisonOperators)
	return found
}

func forbidsScheduling(taint *v1.Taint) bool {
	return taint.Effect == v1.TaintEffectNoSchedule || taint.Effect == v1.TaintEffectNoExecute
}

// preScoreState is the pod's tolerations that can match a PreferNoSchedule taint.
type preScoreState struct{ tolerations []v1.Toleration }

// Clone returns the state itself, since it never changes.
func (s *preScoreState) Clone() sdk.StateData { return s }

// PreScore picks the tolerations that Score needs.
func (pl *TaintToleration) PreScore(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	s := &preScoreState{}
	for _, toleration := range k8s.Pod(pod).Spec.Tolerations {
		// An empty effect matches all effects.
		if toleration.Effect == "" || toleration.Effect == v1.TaintEffectPreferNoSchedule {
			s.tolerations = append(s.tolerations, toleration)
		}
	}
	state.Data = s
	return nil
}

// Score counts the node's PreferNoSchedule taints that the pod does not tolerate.
func (pl *TaintToleration) Score(state *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	s, ok := state.Data.(*preScoreState)
	if !ok {
		return 0, sdk.AsStatus(errors.New("the cycle has no state from PreScore; enable the plugin there too"))
	}
	var count int64
	taints := k8s.Node(node.Node()).Spec.Taints
	for i := range taints {
		if taints[i].Effect == v1.TaintEffectPreferNoSchedule &&
			!v1helper.TolerationsTolerateTaint(discard, s.tolerations, &taints[i], pl.comparisonOperators) {
			count++
		}
	}
	return count, nil
}

// NormalizeScore turns the counts into scores: the highest becomes 0, and none becomes [sdk.MaxScore].
func (pl *TaintToleration) NormalizeScore(_ *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	highest := int64(1) // Where all counts are 0, any divisor will do.
	for i := range scores {
		highest = max(highest, scores[i].Score)
	}
	for i := range scores {
		scores[i].Score = sdk.MaxScore - sdk.MaxScore*scores[i].Score/highest
	}
	return nil
}
