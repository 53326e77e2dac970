// Command nodeunschedulable is a guest that decides as Kubernetes' in-tree
// NodeUnschedulable does: it keeps pods off cordoned nodes unless they tolerate that.
package main

import "github.com/schedbench/schedbench/guests/sdk"

func init() { sdk.Register(New) }
func main() {}

// NodeUnschedulable is the plugin, with the feature gates that it follows.
type NodeUnschedulable struct {
	resizePreemption, comparisons bool
}

var (
	_ sdk.PreFilterPlugin   = withPreFilter{}
	_ sdk.BatchFilterPlugin = (*NodeUnschedulable)(nil)
	_ sdk.EnqueueExtensions = (*NodeUnschedulable)(nil)
	_ sdk.SignPlugin        = (*NodeUnschedulable)(nil)

	cordon   = &sdk.Taint{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"}
	cordoned = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) were unschedulable")
)

// withPreFilter is the plugin when its PreFilter has something to decide. An
// extension point that a guest does not implement costs no call.
type withPreFilter struct{ *NodeUnschedulable }

// New returns the plugin.
func New(_ []byte, handle sdk.Handle) (sdk.BatchFilterPlugin, error) {
	p := &NodeUnschedulable{
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
		comparisons:      handle.FeatureEnabled("TaintTolerationComparisonOperators"),
	}
	if p.resizePreemption {
		return withPreFilter{p}, nil
	}
	return p, nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (p *NodeUnschedulable) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeTaint, Hint: func(_ *sdk.Pod, c sdk.Change) (bool, error) {
			return (c.OldNode == nil || c.OldNode.Unschedulable()) && !c.NewNode.Unschedulable(), nil
		}},
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodToleration, Hint: func(_ *sdk.Pod, c sdk.Change) (bool, error) {
			return sdk.Tolerates(c.NewPod.Tolerations(), cordon, p.comparisons), nil
		}},
	}
}

// SignPod implements sdk.SignPlugin.
func (*NodeUnschedulable) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{sdk.SignTolerations(pod)}, nil
}

// PreFilter implements sdk.PreFilterPlugin.
func (withPreFilter) PreFilter(_ *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	if pod.ResizeDeferred() {
		return nil, sdk.NewStatus(sdk.Skip)
	}
	return nil, nil
}

// FilterBatch implements sdk.BatchFilterPlugin.
func (p *NodeUnschedulable) FilterBatch(_ *sdk.CycleState, pod *sdk.Pod, batch *sdk.Batch) {
	if p.resizePreemption && pod.ResizeDeferred() {
		return
	}
	rejectCordoned(batch, sdk.Tolerates(pod.Tolerations(), cordon, p.comparisons))
}

// rejectCordoned is a function of its own because, in Go's wasm, each turn of a
// loop costs more the larger its function is.
func rejectCordoned(batch *sdk.Batch, tolerated bool) {
	for i, node := range batch.Nodes() {
		if node.Node().Unschedulable() && !tolerated {
			batch.SetStatus(i, cordoned)
		}
	}
}
