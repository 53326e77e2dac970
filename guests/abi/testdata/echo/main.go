// Command echo is the guest that answers the calls in ../calls.json. Each
// extension point reports its arguments back, mostly as a status's reasons. To
// test another SDK, port this guest to it and replay the same file.
package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() {
	sdk.Register(func(config []byte, handle sdk.Handle) (*echo, error) {
		if string(config) != "ok" {
			return nil, errors.New(string(config))
		}
		handle.(sdk.Listers).WatchSelectors()
		cluster := handle.(sdk.Cluster)
		cluster.WatchNominations()
		e := &echo{handle: handle, preemptor: cluster.NewPreemptor(), widgets: cluster.Watch("widgets.v1.example.com"), pending: cluster.WatchPendingPods()}
		e.widgets.OnChange(e.changed)
		return e, nil
	})
}

func main() {}

type echo struct {
	handle           sdk.Handle
	preemptor        sdk.Preemptor
	widgets, pending *sdk.Store
	// changes are those to the widgets so far.
	changes []string
}

var (
	sizeOf = sdk.NewPath(sdk.Value.Int, "spec", "size")
	specOf = sdk.NewPath(func(spec sdk.Value) sdk.Value { return spec }, "spec")
	jsonOf = sdk.NewJSONField[string](func(data []byte, text any) error {
		*text.(*string) = string(data)
		return nil
	})
)

func (e *echo) changed(before, after *sdk.Item) {
	size := func(item *sdk.Item) int64 {
		if item == nil {
			return 0
		}
		return sizeOf.Of(item.Object)
	}
	e.changes = append(e.changes, fmt.Sprintf("%d>%d", size(before), size(after)))
}

func (e *echo) Period() time.Duration { return time.Second }

func (e *echo) Tick() { e.handle.(sdk.Cluster).Activate(e.pending.All("")[0].Pod) }

// Less logs both entries.
func (e *echo) Less(a, b *sdk.QueuedPod) bool {
	describe := func(q *sdk.QueuedPod) string {
		return fmt.Sprintf("%s %t %d %d %d %d", q.Pod.Name(), q.IsGroup, q.Priority, q.Attempts, q.QueuedUnixNano, q.FirstQueuedUnixNano)
	}
	e.handle.Log(sdk.SeverityError, describe(a), "b", describe(b))
	return a.Priority > b.Priority
}

// say returns an Unschedulable status with a reason for each value.
func say(values ...any) *sdk.Status {
	reasons := make([]string, len(values))
	for i, value := range values {
		reasons[i] = fmt.Sprint(value)
	}
	return sdk.NewStatus(sdk.Unschedulable, reasons...)
}

func names(nodes []*sdk.NodeInfo) string {
	var list []string
	for _, info := range nodes {
		list = append(list, info.Node().Name())
	}
	return strings.Join(list, ",")
}

// balance is a cycle's state: the pods added, less those removed.
type balance int

func (b balance) Clone() sdk.StateData { return b }

// rawProto decodes an object as its bytes.
type rawProto []byte

func (r *rawProto) Unmarshal(data []byte) error { *r = data; return nil }

func (e *echo) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{{Resource: sdk.ResourcePod, Actions: sdk.Delete}, {Resource: sdk.ResourceAny, Actions: sdk.Add | sdk.UpdateNodeTaint, Hint: hint}}
}

func hint(_ *sdk.Pod, change sdk.Change) (bool, error) {
	if change.OldPod != nil && change.NewNode != nil {
		return false, errors.New(change.OldPod.Name() + " " + change.NewNode.Name())
	}
	if change.New == nil {
		return sizeOf.Of(change.Old) == 3, nil
	}
	raw, err := sdk.Decode[rawProto](change.New)
	return change.Old == nil && string(*raw) == "\x0a\x00", err
}

func (e *echo) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{{Key: "name", JSON: []byte(`"` + pod.Name() + `"`)}}, nil
}

// PreEnqueue reads every part of the pod.
func (e *echo) PreEnqueue(p *sdk.Pod) *sdk.Status {
	if p.Name() == "s" {
		return e.placement(p)
	}
	if p.Name() == "q" {
		return e.fields(p)
	}
	t, r, c, init, container := p.Tolerations()[0], p.Requests(), p.Conditions()[0], p.InitContainers()[0], p.Containers()[0]
	return say(p.Name(), p.Namespace(), p.UID(), p.NodeName(), p.NominatedNodeName(), p.SchedulerName(), p.Priority(),
		p.Labels()["app"], len(p.Annotations()["long"]), p.NodeSelector()["disk"], t.Key, t.Operator, t.Value, t.Effect, *t.Seconds,
		init.Name, init.Image, container.Name, container.Image, p.ImageVolumes()[0],
		r.MilliCPU, r.Memory, r.EphemeralStorage, r.Pods, r.Scalar["gpu"], c.Type, c.Status, c.Reason, p.SchedulingGates()[0])
}

// fields reads a pod's fields by their paths, and the widgets.
func (e *echo) fields(p *sdk.Pod) *sdk.Status {
	owner, volume := p.Owners()[0], p.Volumes()[0]
	widget := e.widgets.List("ns", &sdk.Selector{Requirements: []sdk.Requirement{sdk.NewRequirement("app", sdk.OpIn, "web")}})[0]
	spec := specOf.Of(widget.Object)
	text, _ := jsonOf.Of(widget.Object)
	return say(owner.APIVersion, owner.Kind, owner.Name, owner.UID, owner.Controller,
		volume.Name, volume.Type, volume.ClaimName, p.Phase(), p.StartTime().Unix(),
		strings.Join(e.changes, " "), len(e.widgets.All("")), e.widgets.Get("ns", "x") == nil,
		widget.Name, widget.CreationTime().Unix(), spec.Get("none").IsNull(), spec.Get("share").Float(), *text)
}

// placement reads the parts that say where a pod may run.
func (e *echo) placement(p *sdk.Pod) *sdk.Status {
	app, _ := p.LabelSet().Get(sdk.NewSymbol("app"))
	required, preferred := p.NodeAffinity().Required.Terms[0], p.NodeAffinity().Preferred[0]
	near, far, spread := p.PodAffinity().Required[0], p.PodAntiAffinity().Preferred[0], p.SpreadConstraints()[0]
	requests, limits, port, listers := p.ContainerRequests(), p.ContainerLimits(), p.Ports()[0], e.handle.(sdk.Listers)
	return say(p.NamespaceSymbol(), p.Terminating(), app, p.CreationTime().Unix(), p.DeletionTime().IsZero(),
		first(required.MatchExpressions), first(required.MatchFields), preferred.Weight, first(preferred.Term.MatchExpressions),
		first(near.Selector.Requirements), near.Namespaces[0], near.NamespaceSelector == nil, near.TopologyKey,
		far.Weight, far.Term.Selector == nil, len(far.Term.NamespaceSelector.Requirements), far.Term.TopologyKey,
		spread.TopologyKey, spread.MaxSkew, spread.MinDomains, spread.DoNotSchedule, spread.HonorNodeAffinity, spread.HonorTaints,
		first(spread.Selector.Requirements), spread.MatchLabelKeys[0],
		requests.InitContainers[0].Sidecar, requests.InitContainers[0].Amounts[0].Milli, requests.Containers[0].Amounts[0].Milli, requests.Overhead[0].Milli,
		limits.Containers[0].Amounts[0].Milli, limits.Pod[0].Milli,
		port.Container, port.InitOnly, port.Protocol, port.HostIP, port.HostPort, port.ContainerPort,
		first(listers.ServiceSelectors("ns")[0].Requirements), first(listers.ControllerSelector(p).Requirements), listers.HasDeviceClass("gpu"))
}

// first describes the first requirement: its key, its operator's number, and its values.
func first(requirements []sdk.Requirement) string {
	var values []string
	for _, value := range requirements[0].Values {
		values = append(values, value.String())
	}
	return fmt.Sprintf("%s %d %s", requirements[0].Key, requirements[0].Operator, strings.Join(values, ","))
}

func (e *echo) PreFilter(state *sdk.CycleState, _ *sdk.Pod, nodes sdk.Nodes) ([]string, *sdk.Status) {
	state.Data = balance(0)
	return []string{nodes.List()[nodes.Len()-1].Node().Name()}, nil
}

// AddPod reads every part of the node.
func (e *echo) AddPod(state *sdk.CycleState, _, added *sdk.Pod, info *sdk.NodeInfo) *sdk.Status {
	n := info.Node()
	if added.Name() == "s" {
		port := info.UsedPorts()[0]
		zone, _ := n.LabelSet().Get(sdk.NewSymbol("zone"))
		return say(info.Usage().Pods, port.Protocol, port.IP, port.Port, n.Capacity().MilliCPU, n.Allocatable().Pods, zone, added.NodeAffinity().Required.Matches(n))
	}
	state.Data = state.Data.(balance) + 1
	taint, image := n.Taints()[0], info.Images()[0]
	return say(state.Data, added.Name(), n.Name(), n.UID(), n.Unschedulable(), n.Labels()["zone"], n.Annotations()["rack"], taint.Key, taint.Value, taint.Effect,
		info.Pods()[0].Name(), info.Requested().MilliCPU, info.NonZeroRequested().MilliCPU, info.Allocatable().Pods, image.Name, image.Size, image.NumNodes)
}

func (e *echo) RemovePod(state *sdk.CycleState, _, removed *sdk.Pod, info *sdk.NodeInfo) *sdk.Status {
	if removed.Name() == "s" {
		var nominated string
		for _, pod := range info.NominatedPods() {
			nominated += pod.Name()
		}
		return say(nominated)
	}
	state.Data = state.Data.(balance) - 1
	return say(state.Data, removed.Name(), info.Node().Name())
}

func (e *echo) Filter(_ *sdk.CycleState, _ *sdk.Pod, info *sdk.NodeInfo) *sdk.Status {
	if info.Node().Unschedulable() {
		return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, info.Node().Name())
	}
	return nil
}

func (e *echo) PostFilter(_ *sdk.CycleState, pod *sdk.Pod, nodes []sdk.NodeStatus) (*sdk.Nomination, *sdk.Status) {
	if pod.Name() == "s" {
		return e.preempt(nodes)
	}
	candidates := []sdk.Candidate{{Node: nodes[0].Node, Without: nodes[0].Node.Pods()}}
	filtered, prepared := e.handle.RunFilterPlugins(candidates[0]), e.handle.RunPreScorePlugins(candidates)
	scores, scored := e.handle.RunScorePlugins(candidates)
	return &sdk.Nomination{NodeName: scores[0].Name}, say(nodes[1].Status.Reasons()[0], filtered.Reasons()[0], uint32(prepared.Code()), uint32(scored.Code()), scores[0].Score)
}

// preempt offers each node's pods, and scores what is found.
func (e *echo) preempt(nodes []sdk.NodeStatus) (*sdk.Nomination, *sdk.Status) {
	var evictable []sdk.Candidate
	for _, unfit := range nodes {
		evictable = append(evictable, sdk.Candidate{Node: unfit.Node, Without: unfit.Node.Pods()})
	}
	choices, status := e.preemptor.FindVictims(evictable, 1)
	if !status.IsSuccess() {
		return nil, status
	}
	for i := range choices {
		choices[i].Score = -int64(choices[i].BudgetViolations)
	}
	return e.preemptor.Preempt(choices)
}

func (e *echo) PreScore(_ *sdk.CycleState, _ *sdk.Pod, nodes sdk.Nodes) *sdk.Status {
	return say(nodes.Len(), e.handle.Nodes().Len(), names(e.handle.Nodes().List()), e.handle.Node("b").Node().UID(), e.handle.Node("none") == nil)
}

func (e *echo) Score(_ *sdk.CycleState, _ *sdk.Pod, info *sdk.NodeInfo) (int64, *sdk.Status) {
	return info.Allocatable().Pods, nil
}

func (e *echo) NormalizeScore(_ *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	for i := range scores {
		scores[i].Score *= -2
	}
	return nil
}

func (e *echo) Reserve(state *sdk.CycleState, _ *sdk.Pod, node string) *sdk.Status {
	return say(state.Data, node, e.handle.FeatureEnabled("Gate"))
}

func (e *echo) Unreserve(_ *sdk.CycleState, _ *sdk.Pod, node string) {
	e.handle.Log(sdk.SeverityInfo, "below the lowest severity")
	e.handle.Log(sdk.SeverityError, "unreserved", "node", node)
}

func (e *echo) Permit(*sdk.CycleState, *sdk.Pod, string) (*sdk.Status, time.Duration) {
	uid := e.handle.WaitingPods()[0].UID()
	return sdk.NewStatus(sdk.Wait, fmt.Sprint(e.handle.AllowWaitingPod(uid)), fmt.Sprint(e.handle.RejectWaitingPod(uid, "no"))), time.Second
}

func (e *echo) PreBindPreFlight(*sdk.CycleState, *sdk.Pod, string) (bool, *sdk.Status) {
	return true, nil
}

func (e *echo) PreBind(_ *sdk.CycleState, _ *sdk.Pod, node string) *sdk.Status {
	if node == "later" {
		return sdk.AskAgain(time.Second)
	}
	return sdk.NewStatus(sdk.Pending, node)
}

func (e *echo) Bind(*sdk.CycleState, *sdk.Pod, string) *sdk.Status { return sdk.NewStatus(sdk.Skip) }

func (e *echo) PostBind(_ *sdk.CycleState, pod *sdk.Pod, node string) {
	e.handle.Event(pod, "Normal", "Bound", "Bind", node)
}
