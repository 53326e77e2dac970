package clusterstate

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
)

// handle is a framework as its plugins get it. It sets up what is costly when
// a plugin first asks for it, and tells the state what plugins use and do.
type handle struct {
	framework.Framework
	state *State
}

func (h handle) ClientSet() kubernetes.Interface {
	h.state.serve()
	return h.Framework.ClientSet()
}

func (h handle) KubeConfig() *rest.Config {
	h.state.serve()
	return h.state.store.Config()
}

func (h handle) SharedDRAManager() fwk.SharedDRAManager {
	manager, err := h.state.devices()
	if err != nil {
		h.state.mu.Lock()
		defer h.state.mu.Unlock()
		h.state.fail(err)
	}
	return manager
}

func (h handle) SharedCSIManager() fwk.CSIManager {
	return nodevolumelimits.NewCSIManager(h.state.informers.Storage().V1().CSINodes().Lister())
}

func (h handle) PodGroupManager() fwk.PodGroupManager {
	h.state.effects.usedPodGroups.Store(true)
	return h.Framework.PodGroupManager()
}

func (h handle) Activate(logger klog.Logger, pods map[string]*v1.Pod) {
	h.state.effects.activate(pods)
	h.Framework.Activate(logger, pods)
}

func (h handle) IterateOverWaitingPods(callback func(fwk.WaitingPod)) {
	h.state.effects.listedWaiting.Store(true)
	h.Framework.IterateOverWaitingPods(func(pod fwk.WaitingPod) { callback(waitingPod{pod, &h.state.effects}) })
}

func (h handle) GetWaitingPod(uid types.UID) fwk.WaitingPod {
	pod := h.Framework.GetWaitingPod(uid)
	if pod == nil {
		return nil
	}
	return waitingPod{pod, &h.state.effects}
}

func (h handle) RejectWaitingPod(uid types.UID) bool {
	pod := h.GetWaitingPod(uid)
	return pod != nil && pod.Reject("", "removed")
}

// loneHandle is the handle of plugins that run outside a profile. What they ask of the other plugins
// goes to the profile that began the cycle, if [Profile.Reject] did. In any other cycle there are no other plugins.
type loneHandle struct{ handle }

// profileKey is where a cycle's state has the profile that began it.
const profileKey fwk.StateKey = "schedbench/profile"

type profileData struct{ framework.Framework }

func (d profileData) Clone() fwk.StateData { return d }

// others returns the framework that runs the other plugins of a cycle.
func (h loneHandle) others(state fwk.CycleState) framework.Framework {
	if data, err := state.Read(profileKey); err == nil {
		return data.(profileData).Framework
	}
	h.state.effects.ranNoPlugins.Store(true)
	return h.Framework
}

// RunFilterPluginsWithNominatedPods stands in for the plugin that rejected the node, if the cycle has no profile.
// It does so whichever pods have been taken off the node, so preemption looks at all its candidates and evicts none.
func (h loneHandle) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	others := h.others(state)
	if others == h.Framework {
		return fwk.NewStatus(fwk.Unschedulable, "node(s) were rejected by another plugin")
	}
	return others.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
}

func (h loneHandle) RunFilterPlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	return h.others(state).RunFilterPlugins(ctx, state, pod, node)
}

func (h loneHandle) RunPreFilterExtensionAddPod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, added fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return h.others(state).RunPreFilterExtensionAddPod(ctx, state, pod, added, node)
}

func (h loneHandle) RunPreFilterExtensionRemovePod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, removed fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return h.others(state).RunPreFilterExtensionRemovePod(ctx, state, pod, removed, node)
}

func (h loneHandle) RunPreScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	return h.others(state).RunPreScorePlugins(ctx, state, pod, nodes)
}

func (h loneHandle) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	return h.others(state).RunScorePlugins(ctx, state, pod, nodes)
}
