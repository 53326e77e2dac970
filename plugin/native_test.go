package plugin_test

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/plugin/testdata/rules"
)

// nativeRules is package rules as a native plugin: the differential test's reference.
// It converts the framework's objects for each call, and keeps no answer and no NodeInfo.
type nativeRules struct {
	sdk.Handle // The methods that the rules do not call.
	handle     fwk.Handle
	rules      *rules.Plugin
	// failures counts the calls in which the guest would have failed.
	failures atomic.Uint64
	// pods and nodes are conversions of objects that never change, by the object's address.
	pods, nodes sync.Map
	// postFiltering is the running PostFilter call.
	postFiltering struct {
		ctx   context.Context
		state fwk.CycleState
		pod   *v1.Pod
	}
}

func newNativeRules(handle fwk.Handle) *nativeRules {
	n := &nativeRules{handle: handle}
	n.rules = rules.New(n, func() *sdk.Status {
		n.failures.Add(1)
		return sdk.NewStatus(sdk.Error, nativeFailure)
	})
	return n
}

// nativeFailure is the reason of the status that stands for a fault.
const nativeFailure = "the guest would fail here"

const nativeKey fwk.StateKey = "nativeRules"

type nativeState struct{ sdk.CycleState }

func (s *nativeState) Clone() fwk.StateData {
	return &nativeState{sdk.CycleState{Data: s.Data.Clone()}}
}

func stateOf(state fwk.CycleState) *sdk.CycleState {
	return &must(state.Read(nativeKey)).(*nativeState).CycleState
}

func toStatus(status *sdk.Status) *fwk.Status {
	if status.IsSuccess() {
		return nil
	}
	return fwk.NewStatus(fwk.Code(status.Code()), status.Reasons()...)
}

func fromStatus(status *fwk.Status) *sdk.Status {
	if status.IsSuccess() {
		return nil
	}
	return sdk.NewStatus(sdk.Code(status.Code()), status.Reasons()...)
}

// converted returns the conversion of an object, which it makes only once.
func converted[Object, Result any](cache *sync.Map, object *Object, convert func() *Result) *Result {
	if object == nil {
		return nil
	}
	result, ok := cache.Load(object)
	if !ok {
		result, _ = cache.LoadOrStore(object, convert())
	}
	return result.(*Result)
}

func (n *nativeRules) pod(pod *v1.Pod) *sdk.Pod {
	return converted(&n.pods, pod, func() *sdk.Pod {
		return sdk.NewPod(sdk.PodData{Name: pod.Name, UID: string(pod.UID), NodeName: pod.Spec.NodeName, Priority: corev1.PodPriority(pod),
			Labels: pod.Labels, Annotations: pod.Annotations, NodeSelector: pod.Spec.NodeSelector}, nil)
	})
}

func (n *nativeRules) node(node *v1.Node) *sdk.Node {
	return converted(&n.nodes, node, func() *sdk.Node {
		return sdk.NewNode(sdk.NodeData{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}, nil)
	})
}

func (n *nativeRules) nodeInfo(info fwk.NodeInfo) *sdk.NodeInfo {
	data := sdk.NodeInfoData{Node: n.node(info.Node())}
	data.NonZeroRequested.MilliCPU = info.GetNonZeroRequested().GetMilliCPU()
	data.Allocatable.MilliCPU = info.GetAllocatable().GetMilliCPU()
	for _, pod := range info.GetPods() {
		data.Pods = append(data.Pods, n.pod(pod.GetPod()))
	}
	return sdk.NewNodeInfo(data)
}

// nativeNodes is an sdk.Nodes.
type nativeNodes struct {
	n     *nativeRules
	infos []fwk.NodeInfo
}

func (l nativeNodes) Len() int { return len(l.infos) }

func (l nativeNodes) List() (list []*sdk.NodeInfo) {
	for _, info := range l.infos {
		list = append(list, l.n.nodeInfo(info))
	}
	return list
}

func (n *nativeRules) snapshot() fwk.NodeInfoLister {
	return n.handle.SnapshotSharedLister().NodeInfos()
}

func (n *nativeRules) Nodes() sdk.Nodes { return nativeNodes{n, must(n.snapshot().List())} }

func (n *nativeRules) Node(name string) *sdk.NodeInfo {
	return n.nodeInfo(must(n.snapshot().Get(name)))
}

// RunFilterPlugins tries a node in the way of the default preemption.
func (n *nativeRules) RunFilterPlugins(candidate sdk.Candidate) *sdk.Status {
	call := n.postFiltering
	state := call.state.Clone()
	node := must(n.snapshot().Get(candidate.Node.Node().Name())).Snapshot()
	victims := slices.DeleteFunc(slices.Clone(node.GetPods()), func(p fwk.PodInfo) bool { return !slices.Contains(candidate.Without, n.pod(p.GetPod())) })
	for _, victim := range victims {
		if err := node.RemovePod(klog.Logger{}, victim.GetPod()); err != nil {
			return sdk.AsStatus(err)
		}
	}
	for _, victim := range victims {
		if status := n.handle.RunPreFilterExtensionRemovePod(call.ctx, state, call.pod, victim, node); !status.IsSuccess() {
			return fromStatus(status)
		}
	}
	return fromStatus(n.handle.RunFilterPluginsWithNominatedPods(call.ctx, state, call.pod, node))
}

func (n *nativeRules) EventsToRegister(context.Context) (events []fwk.ClusterEventWithHint, _ error) {
	for _, event := range n.rules.EventsToRegister() {
		events = append(events, fwk.ClusterEventWithHint{
			Event: fwk.ClusterEvent{Resource: fwk.EventResource(event.Resource), ActionType: fwk.ActionType(event.Actions)},
			QueueingHintFn: func(_ klog.Logger, pod *v1.Pod, before, after any) (fwk.QueueingHint, error) {
				oldPod, _ := before.(*v1.Pod)
				oldNode, _ := before.(*v1.Node)
				newNode, _ := after.(*v1.Node)
				if must(event.Hint(n.pod(pod), sdk.Change{OldPod: n.pod(oldPod), OldNode: n.node(oldNode), NewNode: n.node(newNode)})) {
					return fwk.Queue, nil
				}
				return fwk.QueueSkip, nil
			}})
	}
	return events, nil
}

func (n *nativeRules) SignPod(_ context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	fragments, status := n.rules.SignPod(n.pod(pod))
	return []fwk.SignFragment{{Key: fragments[0].Key, Value: json.RawMessage(fragments[0].JSON)}}, toStatus(status)
}

func (n *nativeRules) PreFilter(_ context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	state.Write(nativeKey, &nativeState{})
	names, status := n.rules.PreFilter(stateOf(state), n.pod(pod), nativeNodes{n, nodes})
	if names == nil {
		return nil, toStatus(status)
	}
	return &fwk.PreFilterResult{NodeNames: sets.New(names...)}, toStatus(status)
}

func (n *nativeRules) PreFilterExtensions() fwk.PreFilterExtensions { return n }

func (n *nativeRules) AddPod(_ context.Context, state fwk.CycleState, pod *v1.Pod, added fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return toStatus(n.rules.AddPod(stateOf(state), n.pod(pod), n.pod(added.GetPod()), n.nodeInfo(node)))
}

func (n *nativeRules) RemovePod(_ context.Context, state fwk.CycleState, pod *v1.Pod, removed fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return toStatus(n.rules.RemovePod(stateOf(state), n.pod(pod), n.pod(removed.GetPod()), n.nodeInfo(node)))
}

func (n *nativeRules) Filter(_ context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	return toStatus(n.rules.Filter(stateOf(state), n.pod(pod), n.nodeInfo(node)))
}

func (n *nativeRules) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	n.postFiltering.ctx = ctx
	n.postFiltering.state = state
	n.postFiltering.pod = pod
	var unfit []sdk.NodeStatus
	for _, node := range must(n.snapshot().List()) {
		if status := statuses.Get(node.Node().Name); !status.IsSuccess() {
			unfit = append(unfit, sdk.NodeStatus{Node: n.nodeInfo(node), Status: fromStatus(status)})
		}
	}
	nomination, status := n.rules.PostFilter(stateOf(state), n.pod(pod), unfit)
	if nomination == nil {
		return nil, toStatus(status)
	}
	return framework.NewPostFilterResultWithNominatedNode(nomination.NodeName), toStatus(status)
}

func (n *nativeRules) PreScore(_ context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	return toStatus(n.rules.PreScore(stateOf(state), n.pod(pod), nativeNodes{n, nodes}))
}

func (n *nativeRules) Score(_ context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	score, status := n.rules.Score(stateOf(state), n.pod(pod), n.nodeInfo(node))
	return score, toStatus(status)
}

func (n *nativeRules) ScoreExtensions() fwk.ScoreExtensions { return n }

func (n *nativeRules) NormalizeScore(_ context.Context, state fwk.CycleState, pod *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	list := make([]sdk.NodeScore, len(scores))
	for i, s := range scores {
		list[i] = sdk.NodeScore(s)
	}
	status := n.rules.NormalizeScore(stateOf(state), n.pod(pod), list)
	for i, s := range list {
		scores[i] = fwk.NodeScore(s)
	}
	return toStatus(status)
}

func (n *nativeRules) Reserve(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	return toStatus(n.rules.Reserve(stateOf(state), n.pod(pod), node))
}

func (n *nativeRules) Unreserve(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	n.rules.Unreserve(stateOf(state), n.pod(pod), node)
}

func (n *nativeRules) Permit(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) (*fwk.Status, time.Duration) {
	status, timeout := n.rules.Permit(stateOf(state), n.pod(pod), node)
	return toStatus(status), timeout
}

func (n *nativeRules) PreBind(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	return toStatus(n.rules.PreBind(stateOf(state), n.pod(pod), node))
}

func (n *nativeRules) Bind(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	return toStatus(n.rules.Bind(stateOf(state), n.pod(pod), node))
}

func (n *nativeRules) PostBind(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	n.rules.PostBind(stateOf(state), n.pod(pod), node)
}
