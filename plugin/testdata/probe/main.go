// Command probe is the tests' guest. It has every extension point, and a pod's
// annotations tell it what to do at each. Its configuration can choose another plugin.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/plugin/testdata/placement"
	"github.com/schedbench/schedbench/plugin/testdata/rules"
)

func init() { sdk.Register(construct) }
func main() {}

func construct(config []byte, handle sdk.Handle) (any, error) {
	switch string(config) {
	case "refuse":
		return nil, errors.New("no such setting")
	case "nothing":
		return struct{}{}, nil
	case "half":
		return half{}, nil
	case "unsigned":
		return struct{ sdk.FilterPlugin }{&probe{handle: handle}}, nil
	case "rules":
		return rules.New(handle, exit), nil
	case "rules-filter": // Without AddPod and Reserve, so nothing tells the host that the cluster has changed.
		r := rules.New(handle, exit)
		return struct {
			sdk.PreFilterPlugin
			sdk.FilterPlugin
		}{r, r}, nil
	case "listers":
		handle.(sdk.Listers).WatchSelectors()
	case "quota":
		return &quota{}, nil
	case "permit":
		return struct{ sdk.PermitPlugin }{&probe{handle: handle}}, nil
	}
	return &probe{handle: handle}, nil
}

type half struct{}

func (half) Reserve(*sdk.CycleState, *sdk.Pod, string) *sdk.Status { return nil }

type probe struct {
	handle sdk.Handle
	hoard  [][]byte
	kept   *sdk.Pod
	// finished counts the goroutines that have come to their end.
	finished atomic.Int32
}

// memo is a cycle's state: its pod, and the number of pods in the cluster.
type memo struct {
	pod  string
	pods int
	// readyAt is when the order "wait" is over.
	readyAt time.Time
}

func (m *memo) Clone() sdk.StateData { clone := *m; return &clone }

func (m *memo) String() string { return m.pod + "/" + strconv.Itoa(m.pods) }

func number(pod *sdk.Pod, key string) int {
	n, _ := strconv.Atoi(pod.Annotations()[key])
	return n
}

// branch makes 2^depth calls without a loop. With a negative depth it recurses for ever.
func branch(depth int) int {
	if depth == 0 {
		return 1
	}
	return branch(depth-1) + branch(depth-1)
}

// obey does what the annotation named after the point says. With "trace", it also records the call as an event.
func (p *probe) obey(point string, state *sdk.CycleState, pod *sdk.Pod) *sdk.Status {
	if pod.Annotations()["trace"] != "" && state != nil {
		p.handle.Event(pod, "Normal", point, "Trace", state.Data.(*memo).String())
	}
	switch order := pod.Annotations()[point]; order {
	case "":
	case "panic":
		panic("as asked" + strings.Repeat("!", number(pod, "noise")))
	case "exit":
		os.Exit(0)
	case "loop":
		for len(order) > 0 {
			p.kept = pod
		}
	case "recurse":
		branch(62)
	case "overflow":
		branch(-1)
	case "sleep":
		time.Sleep(time.Hour)
	case "hoard":
		for {
			p.hoard = append(p.hoard, make([]byte, 1<<20))
		}
	case "churn": // It keeps "MiB", and makes several times as much garbage.
		for i := range 5 * 16 * number(pod, "MiB") {
			garbage = make([]byte, 64<<10)
			if i%5 == 0 {
				p.hoard = append(p.hoard, garbage)
			}
		}
	case "refetch":
		for {
			p.handle.WaitingPods()[0].Name()
		}
	case "collect":
		runtime.GC()
	case "wait":
		return state.Data.(*memo).wait(time.Duration(number(pod, "milliseconds")) * time.Millisecond)
	case "goroutine", "sleeper", "timer":
		p.startLater(order, pod)
	case "daemon":
		go time.Sleep(time.Hour)
	case "finished":
		return sdk.NewStatus(sdk.Unschedulable, fmt.Sprint(p.finished.Load()))
	case "leak":
		p.hoard = append(p.hoard, make([]byte, 2<<10))
	case "keep":
		p.kept = pod
	case "recall":
		p.kept.Tolerations()
	case "snapshot":
		return sdk.NewStatus(sdk.Unschedulable, strconv.Itoa(len(p.handle.Nodes().List())), p.handle.Node("node-1").Node().Name(), strconv.FormatBool(p.handle.Node("none") == nil))
	case "score":
		p.handle.RunScorePlugins(nil)
	case "surroundings":
		_, err := os.ReadDir("/")
		return sdk.NewStatus(sdk.Unschedulable, strings.Join(os.Args, " "), strings.Join(os.Environ(), " "), strconv.FormatBool(err != nil))
	case "log":
		p.handle.Log(sdk.SeverityInfo, "quiet")
		p.handle.Log(sdk.SeverityWarning, "loud", "pod", pod.Name())
	case "state":
		return sdk.NewStatus(sdk.Unschedulable, state.Data.(*memo).String())
	case "placement":
		return sdk.NewStatus(sdk.Unschedulable, placement.Describe(pod))
	case "selectors":
		listers := p.handle.(sdk.Listers)
		services := listers.ServiceSelectors(pod.Namespace())
		return sdk.NewStatus(sdk.Unschedulable, fmt.Sprint(len(services), services[0], listers.ControllerSelector(pod)))
	case "pod":
		return sdk.NewStatus(sdk.Unschedulable, describePod(pod))
	default:
		return sdk.NewStatus(sdk.Code(number(pod, point)), "by "+point)
	}
	return nil
}

func (p *probe) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{{Resource: sdk.ResourceAny, Actions: sdk.All, Hint: func(pod *sdk.Pod, c sdk.Change) (bool, error) {
		if status := p.obey("QueueingHint", nil, pod); status != nil {
			return false, errors.New(status.Reasons()[0])
		}
		// Not for updates: a pod retried for its own nomination would race with the eviction of its victims.
		return c.Old != nil && c.New == nil || c.NewNode != nil, nil
	}}}
}

func (p *probe) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	return []sdk.SignFragment{{Key: "probe", JSON: []byte(cmp.Or(pod.Annotations()["signature"], `"`+pod.Name()+`"`))}}, p.obey("SignPod", nil, pod)
}

func (p *probe) PreEnqueue(pod *sdk.Pod) *sdk.Status { return p.obey("PreEnqueue", nil, pod) }

func (p *probe) PreFilter(state *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) (names []string, _ *sdk.Status) {
	m := &memo{pod: pod.Name()}
	for _, node := range nodes.List() {
		m.pods += len(node.Pods())
	}
	state.Data = m
	if only, ok := pod.Annotations()["only"]; ok {
		names = strings.Fields(only)
	}
	return names, p.obey("PreFilter", state, pod)
}

func (p *probe) AddPod(state *sdk.CycleState, pod, _ *sdk.Pod, _ *sdk.NodeInfo) *sdk.Status {
	state.Data.(*memo).pods++
	return p.obey("AddPod", state, pod)
}

func (p *probe) RemovePod(state *sdk.CycleState, pod, removed *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if slices.ContainsFunc(node.Pods(), func(other *sdk.Pod) bool { return other.UID() == removed.UID() }) {
		return sdk.NewStatus(sdk.Error, "the removed pod is still on the node")
	}
	state.Data.(*memo).pods--
	return p.obey("RemovePod", state, pod)
}

// Filter keeps a pod with "alone" off nodes that have pods, and one with "fewerThan" out of a cluster with that many.
func (p *probe) Filter(state *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	switch limit := number(pod, "fewerThan"); {
	case pod.Annotations()["Filter"] == "node":
		return sdk.NewStatus(sdk.Unschedulable, describeNode(node))
	case pod.Annotations()["Filter"] == "usage":
		return sdk.NewStatus(sdk.Unschedulable, fmt.Sprint(node.Usage().Pods, node.UsedPorts(), node.Node().Capacity().Pods, node.Node().Allocatable().Pods))
	case pod.Annotations()["Filter"] == "gpus" || pod.Annotations()["Filter"] == "gpus or exit":
		return needGPUs(state.Data.(*memo), pod, node)
	case pod.Annotations()["alone"] != "" && len(node.Pods()) > 0:
		return sdk.NewStatus(sdk.Unschedulable, "not alone")
	case limit > 0 && state.Data.(*memo).pods >= limit:
		return sdk.NewStatus(sdk.Unschedulable, "too many pods")
	}
	return p.obey("Filter", state, pod)
}

// PostFilter, for a pod with "rescue", nominates the node that would score best without its pods.
func (p *probe) PostFilter(state *sdk.CycleState, pod *sdk.Pod, nodes []sdk.NodeStatus) (*sdk.Nomination, *sdk.Status) {
	if pod.Annotations()["rescue"] == "" {
		return nil, cmp.Or(p.obey("PostFilter", state, pod), sdk.NewStatus(sdk.Unschedulable))
	}
	var candidates []sdk.Candidate
	for _, n := range nodes {
		c := sdk.Candidate{Node: n.Node, Without: n.Node.Pods()}
		if n.Status.Code() == sdk.Unschedulable && p.handle.RunFilterPlugins(c).IsSuccess() && len(n.Node.Pods()) > 0 {
			candidates = append(candidates, c)
		}
	}
	if status := p.handle.RunPreScorePlugins(candidates); !status.IsSuccess() {
		return nil, status
	}
	scores, status := p.handle.RunScorePlugins(candidates)
	if !status.IsSuccess() {
		return nil, status
	}
	best := slices.MaxFunc(scores, func(a, b sdk.NodeScore) int { return cmp.Compare(a.Score, b.Score) })
	p.handle.Event(pod, "Normal", "Rescued", "Rescue", best.Name+" "+state.Data.(*memo).String())
	return &sdk.Nomination{NodeName: best.Name}, nil
}

func (p *probe) PreScore(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	return p.obey("PreScore", state, pod)
}

// Score is the node's label "score" less its number of pods.
func (p *probe) Score(state *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	if node.Node().Labels()["score"] == "panic" {
		panic("a bad score")
	}
	score, _ := strconv.Atoi(node.Node().Labels()["score"])
	return int64(max(0, score-len(node.Pods()))), p.obey("Score", state, pod)
}

func (p *probe) NormalizeScore(state *sdk.CycleState, pod *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	if pod.Annotations()["NormalizeScore"] == "list" {
		return sdk.NewStatus(sdk.Unschedulable, fmt.Sprint(scores))
	}
	switch pod.Annotations()["normalize"] {
	case "reverse and double":
		slices.Reverse(scores)
		for i := range scores {
			scores[i].Score *= 2
		}
	case "rename":
		scores[0] = sdk.NodeScore{Name: "other", Score: 99}
	}
	return p.obey("NormalizeScore", state, pod)
}

func (p *probe) Reserve(state *sdk.CycleState, pod *sdk.Pod, _ string) *sdk.Status {
	return p.obey("Reserve", state, pod)
}

func (p *probe) Unreserve(state *sdk.CycleState, pod *sdk.Pod, _ string) {
	p.obey("Unreserve", state, pod)
}

// Permit holds the pods of a "gang" until "size" of them are there. A "traitor" has the others rejected.
func (p *probe) Permit(state *sdk.CycleState, pod *sdk.Pod, _ string) (*sdk.Status, time.Duration) {
	gang := pod.Annotations()["gang"]
	if gang == "" {
		return p.obey("Permit", state, pod), 90 * time.Second
	}
	mates := slices.DeleteFunc(p.handle.WaitingPods(), func(other *sdk.Pod) bool { return other.Annotations()["gang"] != gang })
	if len(mates)+1 < number(pod, "size") {
		return sdk.NewStatus(sdk.Wait), time.Minute
	}
	for _, mate := range mates {
		if pod.Annotations()["traitor"] != "" {
			p.handle.RejectWaitingPod(mate.UID(), "betrayed")
		} else {
			p.handle.AllowWaitingPod(mate.UID())
		}
	}
	return nil, 0
}

func (p *probe) PreBindPreFlight(state *sdk.CycleState, pod *sdk.Pod, _ string) (bool, *sdk.Status) {
	return true, p.obey("PreBindPreFlight", state, pod)
}

func (p *probe) PreBind(state *sdk.CycleState, pod *sdk.Pod, _ string) *sdk.Status {
	return p.obey("PreBind", state, pod)
}

func (p *probe) Bind(state *sdk.CycleState, pod *sdk.Pod, _ string) *sdk.Status {
	return p.obey("Bind", state, pod)
}

func (p *probe) PostBind(state *sdk.CycleState, pod *sdk.Pod, _ string) {
	p.obey("PostBind", state, pod)
}
