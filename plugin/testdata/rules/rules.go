// Package rules is the plugin of the differential test, which runs it twice: compiled
// into the test, and as wasm in the probe guest. A pod's annotations choose its rules.
//
// Every answer depends on all that the plugin has read to reach it, so a stale
// or misplaced piece of data shows as a different answer.
package rules

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

// The annotations, each of which turns a rule on.
const (
	// Pool limits the pod to the nodes whose names end in the annotation's value.
	Pool = "pool"
	// AloneInRack keeps the pod out of racks that have a pod of its app. It reads the snapshot in Filter.
	AloneInRack = "aloneInRack"
	// Census rejects a third of the nodes, chosen by the number of pods in the cluster. It too
	// reads the snapshot in Filter, and a change to any node is likely to change its answers.
	Census = "census"
	// Quota limits the pods of the app in the cluster. It counts them in the cycle's state.
	Quota = "quota"
	// Unreserved keeps the pod off nodes on which another is between Reserve and the end of its binding.
	Unreserved = "unreserved"
	// Rescue has PostFilter nominate a node that would fit without its pods of lower priority.
	Rescue = "rescue"
	// Wait has Permit hold the pod until its timeout.
	Wait = "wait"
	// Licensed has Filter rely on the pod's node selector, and break on a node without the label
	// "licence". It panics if the annotation's value is "panic", and otherwise fails for good.
	Licensed = "licensed"
	// FailIn has the plugin fail for good at the point that the annotation's value names.
	FailIn = "failIn"
)

// Plugin has every extension point. It also keeps every pod within the number in a node's label "slots".
type Plugin struct {
	handle sdk.Handle
	// fail ends a guest's instance. Natively it returns a status that stands for that.
	fail func() *sdk.Status
	// reserved has the node of each pod that is being bound, by UID. Natively, many goroutines use it.
	reserved sync.Map
	// sawExcluded fails all later Filter calls. A panic would hang the test, since
	// Go's runtime sleeps as it crashes, and synctest's clock waits for the host's lock.
	sawExcluded atomic.Bool
}

// New returns the plugin.
func New(handle sdk.Handle, fail func() *sdk.Status) *Plugin {
	return &Plugin{handle: handle, fail: fail}
}

// Forget drops what the plugin shares between pods, as a guest's restart does.
func (p *Plugin) Forget() { p.reserved.Clear() }

// failIn obeys the annotation [FailIn].
func (p *Plugin) failIn(point string, pod *sdk.Pod) *sdk.Status {
	if pod.Annotations()[FailIn] == point {
		return p.fail()
	}
	return nil
}

func (p *Plugin) reservedNodes() (names []string) {
	for _, name := range p.reserved.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return names
}

type cycleState struct {
	pod           string
	sameApp       int
	scoredNodes   int
	changedNode   *sdk.Node
	podsOnChanged []*sdk.Pod
}

func (s *cycleState) Clone() sdk.StateData { clone := *s; return &clone }

func stateOf(state *sdk.CycleState) *cycleState { return state.Data.(*cycleState) }

// String reads the node and pods that AddPod or RemovePod kept, and so fetches their parts late.
func (s *cycleState) String() string {
	text := fmt.Sprint(s.pod, " ", s.sameApp, " ", s.scoredNodes)
	if s.changedNode != nil {
		text += fmt.Sprint(" after ", s.changedNode.Name(), s.changedNode.Annotations())
	}
	for _, pod := range s.podsOnChanged {
		text += fmt.Sprint(pod.NodeSelector())
	}
	return text
}

func describe(node *sdk.NodeInfo) string {
	var pods []string
	for _, pod := range node.Pods() {
		pods = append(pods, pod.Name())
	}
	return fmt.Sprint(node.Node().Name(), " ", node.Node().Labels()["revision"], pods, node.NonZeroRequested().MilliCPU, node.Allocatable().MilliCPU)
}

func hash(text string) int64 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(text))
	return int64(h.Sum32())
}

func sameApp(a, b *sdk.Pod) bool { return a.Labels()["app"] == b.Labels()["app"] }

func has(pod *sdk.Pod, rule string) bool { return pod.Annotations()[rule] != "" }

func inPool(pod *sdk.Pod, node *sdk.NodeInfo) bool {
	name := node.Node().Name()
	return !has(pod, Pool) || name[len(name)-1:] == pod.Annotations()[Pool]
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (*Plugin) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeLabel, Hint: func(_ *sdk.Pod, c sdk.Change) (bool, error) {
			return c.OldNode == nil || c.OldNode.Labels()["slots"] < c.NewNode.Labels()["slots"], nil
		}},
		{Resource: sdk.ResourcePod, Actions: sdk.Delete, Hint: func(pod *sdk.Pod, c sdk.Change) (bool, error) {
			return !has(pod, Quota) || sameApp(pod, c.OldPod), nil
		}},
	}
}

// SignPod implements sdk.SignPlugin.
func (*Plugin) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{{Key: "rules", JSON: []byte(strconv.Quote(fmt.Sprint(pod.Labels(), pod.Annotations())))}}, nil
}

// PreFilter implements sdk.PreFilterPlugin.
func (p *Plugin) PreFilter(state *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) (names []string, _ *sdk.Status) {
	s := &cycleState{pod: pod.Name()}
	state.Data = s
	if !has(pod, Pool) && !has(pod, Quota) {
		return nil, p.failIn("PreFilter", pod)
	}
	for _, node := range nodes.List() {
		if has(pod, Pool) && inPool(pod, node) {
			names = append(names, node.Node().Name())
		}
		for _, other := range node.Pods() {
			if sameApp(pod, other) {
				s.sameApp++
			}
		}
	}
	if has(pod, Pool) && names == nil {
		return nil, sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "the pool is empty")
	}
	return names, nil
}

// AddPod implements sdk.PreFilterExtensions.
func (*Plugin) AddPod(state *sdk.CycleState, pod, added *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	return stateOf(state).change(pod, added, node, 1)
}

// RemovePod implements sdk.PreFilterExtensions.
func (*Plugin) RemovePod(state *sdk.CycleState, pod, removed *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	return stateOf(state).change(pod, removed, node, -1)
}

func (s *cycleState) change(pod, other *sdk.Pod, node *sdk.NodeInfo, by int) *sdk.Status {
	if sameApp(pod, other) {
		s.sameApp += by
	}
	s.changedNode, s.podsOnChanged = node.Node(), nil
	if by < 0 {
		s.podsOnChanged = node.Pods()
	}
	return nil
}

// Filter implements sdk.FilterPlugin.
func (p *Plugin) Filter(state *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if !inPool(pod, node) {
		p.sawExcluded.Store(true)
	}
	if p.sawExcluded.Load() {
		return sdk.NewStatus(sdk.Error, "Filter has been called on a node that PreFilter excluded")
	}
	if has(pod, Licensed) && node.Node().Labels()["licence"] == "" {
		if pod.Annotations()[Licensed] == "panic" {
			panic("the node has no licence")
		}
		return p.fail()
	}
	slots, _ := strconv.Atoi(node.Node().Labels()["slots"])
	quota, _ := strconv.Atoi(pod.Annotations()[Quota])
	var broken string
	switch {
	case len(node.Pods()) >= slots:
		broken = "slots"
	case has(pod, Quota) && stateOf(state).sameApp >= quota:
		broken = Quota
	case has(pod, AloneInRack) && p.appInRack(pod, node):
		broken = AloneInRack
	case has(pod, Census) && hash(fmt.Sprint(node.Node().Name(), p.podsInCluster()))%3 == 0:
		broken = Census
	case has(pod, Unreserved) && slices.Contains(p.reservedNodes(), node.Node().Name()):
		broken = Unreserved
	default:
		return p.failIn("Filter", pod)
	}
	return sdk.NewStatus(sdk.Unschedulable, broken, describe(node), stateOf(state).String())
}

func (p *Plugin) podsInCluster() (pods int) {
	for _, node := range p.handle.Nodes().List() {
		pods += len(node.Pods())
	}
	return pods
}

// appInRack reports whether another node of the rack has a pod of the same app.
func (p *Plugin) appInRack(pod *sdk.Pod, node *sdk.NodeInfo) bool {
	name, rack := node.Node().Name(), node.Node().Labels()["rack"]
	return slices.ContainsFunc(p.handle.Nodes().List(), func(other *sdk.NodeInfo) bool {
		return other.Node().Labels()["rack"] == rack && other.Node().Name() != name &&
			slices.ContainsFunc(other.Pods(), func(there *sdk.Pod) bool { return sameApp(pod, there) })
	})
}

// PostFilter implements sdk.PostFilterPlugin.
func (p *Plugin) PostFilter(state *sdk.CycleState, pod *sdk.Pod, nodes []sdk.NodeStatus) (*sdk.Nomination, *sdk.Status) {
	var seen []string
	for _, n := range nodes {
		seen = append(seen, n.Status.Reasons()...)
		if !has(pod, Rescue) || n.Status.Code() != sdk.Unschedulable {
			continue
		}
		victims := slices.DeleteFunc(slices.Clone(n.Node.Pods()), func(other *sdk.Pod) bool { return other.Priority() >= pod.Priority() })
		status := p.handle.RunFilterPlugins(sdk.Candidate{Node: n.Node, Without: victims})
		if status.IsSuccess() {
			return &sdk.Nomination{NodeName: n.Node.Node().Name()}, nil
		}
		seen = append(seen, status.Reasons()...)
	}
	return nil, sdk.NewStatus(sdk.Unschedulable, fmt.Sprint(stateOf(state), hash(fmt.Sprint(seen))))
}

// PreScore implements sdk.PreScorePlugin.
func (p *Plugin) PreScore(state *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) *sdk.Status {
	stateOf(state).scoredNodes = nodes.Len()
	return p.failIn("PreScore", pod)
}

// Score implements sdk.ScorePlugin.
func (*Plugin) Score(state *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	return hash(describe(node) + stateOf(state).String()), nil
}

// NormalizeScore implements sdk.ScoreExtensions.
func (*Plugin) NormalizeScore(_ *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	for i := range scores {
		scores[i].Score %= sdk.MaxScore
	}
	return nil
}

// Reserve implements sdk.ReservePlugin. It turns away about one pod in ten.
func (p *Plugin) Reserve(state *sdk.CycleState, pod *sdk.Pod, node string) *sdk.Status {
	p.reserved.Store(pod.UID(), node)
	if seen := describe(p.handle.Node(node)) + stateOf(state).String(); hash(seen)%10 == 0 {
		return sdk.NewStatus(sdk.Unschedulable, seen)
	}
	return p.failIn("Reserve", pod)
}

// Unreserve implements sdk.ReservePlugin.
func (p *Plugin) Unreserve(_ *sdk.CycleState, pod *sdk.Pod, _ string) { p.reserved.Delete(pod.UID()) }

// Permit implements sdk.PermitPlugin.
func (p *Plugin) Permit(_ *sdk.CycleState, pod *sdk.Pod, node string) (*sdk.Status, time.Duration) {
	if has(pod, Wait) {
		return sdk.NewStatus(sdk.Wait, node), time.Duration(len(p.reservedNodes())) * time.Second
	}
	return nil, 0
}

// PreBind implements sdk.PreBindPlugin.
func (p *Plugin) PreBind(state *sdk.CycleState, pod *sdk.Pod, node string) *sdk.Status {
	if stateOf(state).pod != pod.Name() || pod.NodeName() != node {
		return sdk.NewStatus(sdk.Error, "the binding has the wrong state or pod")
	}
	return p.failIn("PreBind", pod)
}

// Bind implements sdk.BindPlugin. It leaves the binding to the default binder.
func (p *Plugin) Bind(state *sdk.CycleState, _ *sdk.Pod, _ string) *sdk.Status {
	return sdk.NewStatus(sdk.Skip, stateOf(state).pod, fmt.Sprint(p.reservedNodes()))
}

// PostBind implements sdk.PostBindPlugin.
func (p *Plugin) PostBind(_ *sdk.CycleState, pod *sdk.Pod, _ string) { p.reserved.Delete(pod.UID()) }
