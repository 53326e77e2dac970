// Command nodeaffinity is a guest that decides as Kubernetes' in-tree NodeAffinity does with
// its default arguments: it holds a pod to its node selector and affinity, and ranks nodes by its preferences.
package main

import (
	"errors"
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// NodeAffinity is the plugin, with the feature gate that it follows.
type NodeAffinity struct {
	resizePreemption bool
	// checked is the last pod whose preferences were found valid, so that Score need not check them for each node.
	checked *sdk.Pod
}

var (
	_ sdk.EnqueueExtensions = (*NodeAffinity)(nil)
	_ sdk.SignPlugin        = (*NodeAffinity)(nil)
	_ sdk.PreFilterPlugin   = (*NodeAffinity)(nil)
	_ sdk.FilterPlugin      = (*NodeAffinity)(nil)
	_ sdk.PreScorePlugin    = (*NodeAffinity)(nil)
	_ sdk.ScorePlugin       = (*NodeAffinity)(nil)
	_ sdk.ScoreExtensions   = (*NodeAffinity)(nil)

	skip     = sdk.NewStatus(sdk.Skip)
	mismatch = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) didn't match Pod's node affinity/selector")
	conflict = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "pod affinity terms conflict")
)

// New returns the plugin.
func New(config []byte, handle sdk.Handle) (*NodeAffinity, error) {
	if len(config) > 0 {
		return nil, errors.New("this NodeAffinity covers only the default arguments, with no addedAffinity, but was given " + string(config))
	}
	return &NodeAffinity{resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption")}, nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (*NodeAffinity) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeLabel, Hint: func(pod *sdk.Pod, c sdk.Change) (bool, error) {
		if hasRejectedTerm(pod.NodeAffinity().Required) { // The in-tree hint can then fail, which queues the pod.
			return true, nil
		}
		required := sdk.NewRequiredNodes(pod)
		return required.Matches(c.NewNode) && (c.OldNode == nil || !required.Matches(c.OldNode)), nil
	}}}
}

func hasRejectedTerm(selector *sdk.NodeSelector) bool {
	return selector != nil && slices.ContainsFunc(selector.Terms, func(term sdk.NodeSelectorTerm) bool { return sdk.Rejected(term.MatchExpressions) })
}

// SignPod implements sdk.SignPlugin.
func (*NodeAffinity) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignNodeAffinity(pod)}, nil
}

// demands is a cycle's state, which never changes.
type demands struct{ *sdk.RequiredNodes }

func (d demands) Clone() sdk.StateData { return d }

// PreFilter implements sdk.PreFilterPlugin.
func (p *NodeAffinity) PreFilter(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	required := sdk.NewRequiredNodes(pod)
	if required.Empty() || p.resizePreemption && pod.ResizeDeferred() {
		return nil, skip
	}
	state.Data = demands{required}
	names, named := namedNodes(pod.NodeAffinity().Required)
	if named && len(names) == 0 {
		return nil, conflict
	}
	return names, nil
}

// namedNodes returns the only nodes that can match if every term names its node, as a DaemonSet's pods do.
func namedNodes(selector *sdk.NodeSelector) (names []string, named bool) {
	if selector == nil {
		return nil, false
	}
	for _, term := range selector.Terms {
		var own []sdk.Symbol
		for _, r := range term.MatchFields {
			if r.Operator == sdk.OpIn {
				own = append(own, r.Values...) // It has exactly one.
			}
		}
		own = slices.Compact(own)
		switch len(own) {
		case 0:
			return nil, false
		case 1: // No node has two names.
			names = append(names, own[0].String())
		}
	}
	return names, len(selector.Terms) > 0
}

// Filter implements sdk.FilterPlugin.
func (p *NodeAffinity) Filter(state *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	required, ok := state.Data.(demands)
	if !ok { // The profile has no PreFilter.
		required = demands{sdk.NewRequiredNodes(pod)}
	}
	if required.Matches(node.Node()) || p.resizePreemption && pod.ResizeDeferred() {
		return nil
	}
	return mismatch
}

// PreScore implements sdk.PreScorePlugin.
func (p *NodeAffinity) PreScore(_ *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	if len(pod.NodeAffinity().Preferred) == 0 {
		return skip
	}
	return p.checkPreferences(pod)
}

// checkPreferences fails a pod that has a preference which Kubernetes rejects, unless that has no weight.
func (p *NodeAffinity) checkPreferences(pod *sdk.Pod) *sdk.Status {
	for _, preferred := range pod.NodeAffinity().Preferred {
		for _, r := range preferred.Term.MatchExpressions {
			if r.Operator == sdk.OpUnknown && preferred.Weight != 0 {
				return sdk.NewStatus(sdk.Error, "the preferred node affinity for "+r.Key.String()+" has values that do not suit its operator, or that no label can have")
			}
		}
	}
	p.checked = pod
	return nil
}

// Score sums the weights of the terms that the node matches.
func (p *NodeAffinity) Score(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) (sum int64, _ *sdk.Status) {
	if p.checked != pod { // The profile has no PreScore.
		status := p.checkPreferences(pod)
		if status != nil {
			return 0, status
		}
	}
	preferred := pod.NodeAffinity().Preferred
	for i := range preferred {
		if preferred[i].Term.Matches(node.Node()) {
			sum += preferred[i].Weight
		}
	}
	return sum, nil
}

// NormalizeScore implements sdk.ScoreExtensions.
func (*NodeAffinity) NormalizeScore(_ *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	sdk.ScaleScores(scores, false)
	return nil
}
