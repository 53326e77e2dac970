package plugin

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file has the framework's interfaces. Where the guest does not implement
// a point, or has failed and is ignorable, each gives the answer that changes nothing.

var _ fwk.SignPlugin = (*Plugin)(nil)

// PreEnqueue implements fwk.PreEnqueuePlugin.
func (p *Plugin) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	if p.preemptor != nil {
		if status := p.preemptor.PreEnqueue(ctx, pod); !status.IsSuccess() {
			return status
		}
	}
	if p.sdk == nil || !p.ops.Has(abi.PreEnqueue) {
		return nil
	}
	if p.ignorable && p.guest.Backoff().Check() != nil {
		return nil
	}
	return p.orAbsent(p.sdk.PreEnqueue(ctx, pod), fwk.Success)
}

// EventsToRegister implements fwk.EnqueueExtensions.
func (p *Plugin) EventsToRegister(ctx context.Context) ([]fwk.ClusterEventWithHint, error) {
	if p.preemptor == nil {
		return p.guestEvents(), nil
	}
	events, err := p.preemptor.EventsToRegister(ctx)
	return append(p.guestEvents(), events...), err
}

// guestEvents are all events for a guest that can reject pods and names none, as for a native plugin.
func (p *Plugin) guestEvents() []fwk.ClusterEventWithHint {
	if p.ops&rejecting == 0 {
		return nil
	}
	if events, named := p.guest.Events(); named {
		return slices.Clone(events)
	}
	return framework.UnrollWildCardResource()
}

// SignPod implements fwk.SignPlugin.
func (p *Plugin) SignPod(ctx context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	switch {
	case p.sdk != nil && p.ops.Has(abi.SignPod):
		fragments, status := p.sdk.SignPod(ctx, pod)
		// The guest may still filter the pod, so that must not be batched with others.
		return fragments, p.orAbsent(status, fwk.Unschedulable)
	case p.ops&signed != 0:
		return nil, fwk.NewStatus(fwk.Unschedulable, "the guest does not sign pods")
	}
	return nil, nil
}

// PreFilter implements fwk.PreFilterPlugin.
func (p *Plugin) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (result *fwk.PreFilterResult, status *fwk.Status) {
	if p.ops&(abi.Choosing|abi.Binding) != 0 {
		result, status = p.guest.PreFilter(ctx, state, pod, nodes)
	}
	if p.ignores(status) || status.IsSuccess() && p.ops&(1<<abi.PreFilter|filtering) == 0 {
		return nil, fwk.NewStatus(fwk.Skip)
	}
	return result, status
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (p *Plugin) PreFilterExtensions() fwk.PreFilterExtensions {
	if !p.ops.Has(abi.AddPod) && !p.ops.Has(abi.RemovePod) {
		return nil
	}
	return extensions{p}
}

// extensions has the methods that the framework reaches through a plugin's Extensions methods.
type extensions struct{ p *Plugin }

func (e extensions) AddPod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, added fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return e.changePods(ctx, abi.AddPod, state, pod, added, node)
}

func (e extensions) RemovePod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, removed fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return e.changePods(ctx, abi.RemovePod, state, pod, removed, node)
}

func (e extensions) changePods(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, other fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	if !e.p.ops.Has(op) {
		return nil
	}
	return e.p.orAbsent(e.p.guest.ChangePods(ctx, op, state, pod, other.GetPod(), node), fwk.Success)
}

func (e extensions) NormalizeScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, scores fwk.NodeScoreList) (status *fwk.Status) {
	if e.p.ops.Has(abi.NormalizeScore) {
		status = e.p.guest.NormalizeScore(ctx, state, pod, scores)
	} else {
		status = fwk.AsStatus(e.p.guest.Fault(state))
	}
	if !e.p.ignores(status) {
		return status
	}
	// The nodes that were scored before the fault must not be ahead of the others.
	for i := range scores {
		scores[i].Score = 0
	}
	return nil
}

// Filter implements fwk.FilterPlugin.
func (p *Plugin) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	switch {
	case !p.ops.Has(abi.Filter):
		return nil
	case p.sdk != nil && !p.ignorable: // A direct call, as this runs for every node.
		return p.sdk.Filter(ctx, state, pod, node)
	}
	return p.orAbsent(p.guest.Filter(ctx, state, pod, node), fwk.Success)
}

// PostFilter implements fwk.PostFilterPlugin.
func (p *Plugin) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	if p.ops.Has(abi.PostFilter) {
		result, status := p.guest.PostFilter(ctx, state, pod, statuses)
		// An upstream guest that exports the function without implementing it answers Success
		// with no result. Passing that on would keep DefaultPreemption from running.
		answered := p.sdk != nil || result != nil || !status.IsSuccess()
		if answered && !p.ignores(status) {
			return result, status
		}
	}
	return p.passPostFilter(state), fwk.NewStatus(fwk.Unschedulable)
}

// PreScore implements fwk.PreScorePlugin.
func (p *Plugin) PreScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	if p.ops&(1<<abi.PreScore|scoring) == 0 {
		return fwk.NewStatus(fwk.Skip)
	}
	return p.orAbsent(p.guest.PreScore(ctx, state, pod, nodes), fwk.Skip)
}

// Score implements fwk.ScorePlugin.
func (p *Plugin) Score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	switch {
	case !p.ops.Has(abi.Score):
		return 0, nil
	case p.sdk != nil && !p.ignorable:
		return p.sdk.Score(ctx, state, pod, node)
	}
	score, status := p.guest.Score(ctx, state, pod, node)
	return score, p.orAbsent(status, fwk.Success)
}

// ScoreExtensions implements fwk.ScorePlugin.
func (p *Plugin) ScoreExtensions() fwk.ScoreExtensions {
	if !p.ops.Has(abi.NormalizeScore) && !p.ignorable {
		return nil
	}
	return extensions{p}
}

// Reserve implements fwk.ReservePlugin.
func (p *Plugin) Reserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	if p.ops&abi.Binding == 0 {
		return nil
	}
	status, _, _ := p.guest.AtNode(ctx, abi.Reserve, state, pod, node)
	return p.orAbsent(status, fwk.Success)
}

// Unreserve implements fwk.ReservePlugin.
func (p *Plugin) Unreserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	p.endBinding(ctx, abi.Unreserve, state, pod, node)
}

// Permit implements fwk.PermitPlugin.
func (p *Plugin) Permit(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) (*fwk.Status, time.Duration) {
	if !p.ops.Has(abi.Permit) {
		return nil, 0
	}
	status, timeout, _ := p.guest.AtNode(ctx, abi.Permit, state, pod, node)
	return p.orAbsent(status, fwk.Success), timeout
}

// PreBindPreFlight implements fwk.PreBindPlugin.
func (p *Plugin) PreBindPreFlight(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) (*fwk.PreBindPreFlightResult, *fwk.Status) {
	switch {
	case !p.ops.Has(abi.PreBind) || p.stubs.Has(abi.PreBind):
		// Any other answer makes the scheduler write the pod's nominated node to the API server.
		// AllowParallel keeps it from splitting its neighbours' parallel group.
		return &fwk.PreBindPreFlightResult{AllowParallel: true}, fwk.NewStatus(fwk.Skip)
	case !p.ops.Has(abi.PreBindPreFlight):
		return nil, nil
	}
	status, _, parallel := p.guest.AtNode(ctx, abi.PreBindPreFlight, state, pod, node)
	return &fwk.PreBindPreFlightResult{AllowParallel: parallel || p.ignores(status)}, p.orAbsent(status, fwk.Skip)
}

// PreBind implements fwk.PreBindPlugin.
func (p *Plugin) PreBind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	if !p.ops.Has(abi.PreBind) {
		return nil
	}
	status, _, _ := p.guest.AtNode(ctx, abi.PreBind, state, pod, node)
	return p.orAbsent(status, fwk.Success)
}

// Bind implements fwk.BindPlugin.
func (p *Plugin) Bind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	if !p.ops.Has(abi.Bind) || p.stubs.Has(abi.Bind) { // A stub's 0 would claim that the pod is bound.
		return fwk.NewStatus(fwk.Skip)
	}
	status, _, _ := p.guest.AtNode(ctx, abi.Bind, state, pod, node)
	return p.orAbsent(status, fwk.Skip)
}

// PostBind implements fwk.PostBindPlugin.
func (p *Plugin) PostBind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	p.endBinding(ctx, abi.PostBind, state, pod, node)
}

// endBinding makes one of the two calls that have no status to carry an error.
func (p *Plugin) endBinding(ctx context.Context, op abi.Op, state fwk.CycleState, pod *v1.Pod, node string) {
	if p.ops&abi.Binding == 0 {
		return
	}
	if status, _, _ := p.guest.AtNode(ctx, op, state, pod, node); status.IsError() && !p.ignores(status) {
		klog.FromContext(ctx).Error(status.AsError(), "The guest missed the end of a binding", "plugin", p.name, "point", op.String(), "pod", klog.KObj(pod))
	}
}
