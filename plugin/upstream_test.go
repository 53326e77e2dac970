package plugin_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

// buffer is where the tiny guests have the host write.
const buffer, bufferSize = 1024, 4096

// echo is a guest that, at each point, rejects with what a getter gave it as the reason.
func echo(t *testing.T, getter, name string, limit int64) string {
	arguments := []int64{buffer, limit}
	if name != "" {
		arguments = append([]int64{0, int64(len(name))}, arguments...)
	}
	body := code(constI32(buffer), callImport(0, arguments...), callImport(1))
	exports := []export{{"postfilter", i64, code(body, constI64(2))}}
	for _, name := range []string{"addpod", "filter", "prescore", "normalizescore", "prebind"} {
		exports = append(exports, export{name, i32, code(body, constI32(2))})
	}
	return assemble(t, []string{getter, "result.status_reason"}, name, exports...)
}

func TestUpstreamGetters(t *testing.T) {
	a := newNode("a")
	b := newNode("b")
	pod := newPod("p")
	b.Status.Images = []v1.ContainerImage{{Names: []string{"app:1"}, SizeBytes: 7}}
	for _, c := range []struct{ getter, name, point, want string }{
		{"get_config", "", "Filter", "my config"},
		{"currentPod", "", "Filter", string(must(pod.Marshal()))},
		{"targetPod", "", "AddPod", string(must(newPod("other").Marshal()))},
		{"targetPod", "", "Filter", ""},
		{"currentNodeName", "", "Filter", "a"},
		{"currentNodeName", "", "PreBind", "a"},
		{"node", "a", "Filter", string(must(a.Marshal()))},
		{"node", "b", "Filter", string(must(b.Marshal()))},
		{"node", "b", "PreBind", string(must(b.Marshal()))},
		{"node", "unknown", "Filter", ""},
		{"nodeList", "", "Filter", string(must((&v1.NodeList{Items: []v1.Node{*a, *b}}).Marshal())[len(must((&v1.NodeList{}).Marshal())):])},
		{"nodeImageStates", "b", "Filter", `{"app:1":{"Size":7,"NumNodes":1}}`},
		{"nodeImageStates", "unknown", "Filter", `{}`},
		{"filteredNodeList", "", "PreScore", `["a","b"]`},
		{"nodeToStatusMap", "", "PostFilter", `{"a":3,"b":3}`},
		{"nodeScoreList", "", "NormalizeScore", `{"a":0}`},
	} {
		w := newWorld(t, a, b)
		check(t, w.handle.SharedInformerFactory().Core().V1().Nodes().Informer().GetStore().Add(b))
		status := w.callAt(w.load(argsFor(echo(t, c.getter, c.name, bufferSize), "my config")), c.point, pod)
		if status.Code() != fwk.Unschedulable || status.Message() != c.want {
			t.Errorf("%s(%s) in %s: got %q, want %q", c.getter, c.name, c.point, describe(status), c.want)
		}
	}

	w := newWorld(t, a)
	wantStatus(t, "a value that does not fit", w.callAt(w.load(argsFor(echo(t, "get_config", "", 2), "abc")), "Filter", pod), "Unschedulable: \x00\x00\x00")
}

func TestUpstreamGuestSeesChangedNodes(t *testing.T) {
	g := newGenerator(1)
	w := newWorld(t)
	nodes := w.load(argsFor(echo(t, "node", "a", 60_000), ""))
	images := w.load(argsFor(echo(t, "nodeImageStates", "a", bufferSize), ""))
	for i := range int64(3) {
		node := g.node("a")
		node.Status.Images = []v1.ContainerImage{{Names: []string{"app"}, SizeBytes: i}}
		w.setNode(node)
		wantStatus(t, "the node", w.callAt(nodes, "Filter", newPod("p")), "Unschedulable: "+string(must(node.Marshal())))
		wantStatus(t, "its images", w.callAt(images, "Filter", newPod("p")), fmt.Sprintf(`Unschedulable: {"app":{"Size":%d,"NumNodes":1}}`, i))

		state, all := w.begin(nodes, newPod("p"))
		clone := all[0].Snapshot()
		clone.SetNode(g.node("a"))
		wantStatus(t, "preemption's copy", nodes.Filter(w.ctx, state, newPod("p"), clone), "Unschedulable: "+string(must(clone.Node().Marshal())))
	}
}

// setting is a guest that hands data to a setter in one function, which then ends with result.
func setting(t *testing.T, setter, data string, e export) string {
	e.body = code(callImport(0, 0, int64(len(data))), e.body)
	return assemble(t, []string{setter}, data, e, export{"reserve", i32, constI32(0)})
}

func TestUpstreamResults(t *testing.T) {
	w := newWorld(t, newNodes(2)...)
	pod := newPod("p")
	nodes := w.update()
	load := func(path string) (*plugin.Plugin, fwk.CycleState) {
		return w.load(argsFor(path, "")), framework.NewCycleState()
	}

	p, state := load(setting(t, "result.node_names", "a\x00b\x00", export{"prefilter", i32, constI32(0)}))
	if result, _ := p.PreFilter(w.ctx, state, pod, nodes); len(result.NodeNames) != 2 || !result.NodeNames.HasAll("a", "b") {
		t.Errorf("PreFilter narrowed to %v", result.NodeNames)
	}
	p, state = load(setting(t, "result.nominated_node_name", "a", export{"postfilter", i64, constI64(1 << 32)}))
	if result, status := p.PostFilter(w.ctx, state, pod, framework.NewDefaultNodeToStatus()); !status.IsSuccess() || *result.NominatingInfo != (fwk.NominatingInfo{NominatedNodeName: "a", NominatingMode: fwk.ModeOverride}) {
		t.Errorf("PostFilter gave %v and %s", result, describe(status))
	}
	p, state = load(assemble(t, nil, "", export{"score", i64, constI64(-5 << 32)}, export{"permit", i64, constI64(int64(fwk.Wait)<<32 | 1500)}))
	if score, status := p.Score(w.ctx, state, pod, nodes[0]); score != -5 || !status.IsSuccess() {
		t.Errorf("Score gave %d and %s", score, describe(status))
	}
	if status, timeout := p.Permit(w.ctx, state, pod, "a"); !status.IsWait() || timeout != 1500*time.Millisecond {
		t.Errorf("Permit gave %s and %s", describe(status), timeout)
	}

	const failed = `Error: guest "Guest" failed in NormalizeScore: `
	for list, want := range map[string]string{
		``:                   "Success [{b 1} {a 2}]",
		`null`:               "Success [{b 1} {a 2}]",
		`{"a": 20, "b": 10}`: "Success [{b 10} {a 20}]",
		`{"b": 10}`:          failed + "it gave 1 normalized scores for 2 nodes [{b 1} {a 2}]",
		`{"b": 10, "c": 20}`: failed + "it gave no normalized score for node a [{b 1} {a 2}]",
		`{"a": 20, "b": 10`:  failed + "its normalized scores are not a JSON object of integers: unexpected end of JSON input [{b 1} {a 2}]",
	} {
		p, state = load(setting(t, "result.normalized_score_list", list, export{"normalizescore", i32, constI32(0)}))
		scores := fwk.NodeScoreList{{Name: "b", Score: 1}, {Name: "a", Score: 2}}
		if got := fmt.Sprint(describe(p.ScoreExtensions().NormalizeScore(w.ctx, state, pod, scores)), " ", scores); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
}

func TestUpstreamEventsAreTranslated(t *testing.T) {
	w := newWorld(t)
	pairs := "\x01\x00\x00\x00\x11\x00\x00\x00" + "\x01\x00\x00\x00\x3c\x00\x00\x00" + "\x00\x00\x00\x00\x3f\x00\x00\x00" + "\x04\x00\x00\x00\x01\x00\x00\x00" + "\x0a\x00\x00\x00\x02\x00\x00\x00"
	var got []fwk.ClusterEvent
	for _, e := range must(w.load(argsFor(setting(t, "result.cluster_events", pairs, export{name: "enqueue"}), "")).EventsToRegister(w.ctx)) {
		got = append(got, e.Event)
	}
	want := []fwk.ClusterEvent{{Resource: fwk.Node, ActionType: fwk.Add | fwk.UpdateNodeTaint}, {Resource: fwk.Node, ActionType: fwk.Update},
		{Resource: fwk.Pod, ActionType: fwk.All}, {Resource: fwk.ResourceClaim, ActionType: fwk.Add}, {Resource: fwk.WildCard, ActionType: fwk.Delete}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	none := must(w.load(argsFor(setting(t, "result.cluster_events", "", export{name: "enqueue"}), "")).EventsToRegister(w.ctx))
	if len(none) != len(framework.UnrollWildCardResource()) {
		t.Errorf("a guest that names no events got %v, want all", none)
	}
}

func TestUpstreamLogsAndEvents(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	log := w.captureLog()
	event := `{"RegardingReference": {"Kind": "Pod", "Name": "p"}, "Eventtype": "Normal", "Reason": "Seen", "Action": "Look", "Note": "100%"}`
	args := argsFor(assemble(t, []string{"log", "logs", "severity", "handle.eventrecorder.eventf"}, "hik\x00v\x00"+event, export{"prefilter", i32, code(
		callImport(0, 1, 0, 2), callImport(0, 3, 0, 2), callImport(1, 2, 0, 1, 2, 4), callImport(3, 6, int64(len(event))), callImport(2))}, export{"filter", i32, constI32(0)}), "")
	args.LogSeverity = 2
	p := w.load(args)
	state := framework.NewCycleState()
	_, status := p.PreFilter(w.ctx, state, newPod("p"), w.update())
	wantStatus(t, "the severity as a status", status, fwk.Code(2).String())
	p.Filter(w.ctx, state.Clone(), newPod("p"), w.update()[0]) // Makes prefilter again, which must leave no trace.
	if want := "ERROR hi plugin=\"Guest\"\nERROR h plugin=\"Guest\" k=\"v\"\n"; afterLoad(log()) != want {
		t.Errorf("the log is %q, want %q", log(), want)
	}
	if got := drain(w.events.Events); !slices.Equal(got, []string{"Normal Seen 100%"}) {
		t.Errorf("the events are %q", got)
	}
}

func TestUpstreamWaitingPods(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	waiting := newPod("waiting")
	encoded := string(must(waiting.Marshal()))
	ask := func(name string, length int) *fwk.Status {
		return w.callAt(w.load(argsFor(assemble(t, []string{name, "result.status_reason"}, string(waiting.UID), export{"filter", i32, code(
			callImport(0, 0, int64(len(waiting.UID)), buffer, bufferSize), callImport(1, buffer, int64(length)), constI32(2))}), "")), "Filter", newPod("p"))
	}
	wantStatus(t, "getting none", ask("handle.get_waiting_pod", 2), "Unschedulable: \x00\x00")
	wantStatus(t, "rejecting none", ask("handle.reject_waiting_pod", 2), "Unschedulable: \x00\x00")
	w.handle.AddWaitingPod(waiting, map[string]time.Duration{"Other": time.Hour})
	wantStatus(t, "getting one", ask("handle.get_waiting_pod", len(encoded)), "Unschedulable: "+encoded)
	wantStatus(t, "rejecting one", ask("handle.reject_waiting_pod", 2), "Unschedulable: \x01\x00")
	if status := w.handle.WaitOnPermit(w.ctx, waiting); !status.IsRejected() {
		t.Errorf("the waiting pod ended with %s", describe(status))
	}
}

// counter is a guest whose cycle state is a number: prefilter sets it to 10, and
// removepod and reserve add 1. It is the score, and the timeout of permit.
func counter(t *testing.T) string {
	add := code(opGetGlobal, constI64(1), opAdd64, opSetGlobal, constI32(0))
	return assemble(t, []string{"proc_exit"}, "", export{"_start", 0, callImport(0, 0)},
		export{"prefilter", i32, code(constI64(10), opSetGlobal, constI32(0))}, export{"removepod", i32, add}, export{"reserve", i32, add},
		export{"score", i64, code(opGetGlobal, constI64(32), opShift64)}, export{"permit", i64, opGetGlobal}, export{"bind", i32, constI32(0)})
}

func TestUpstreamStatesAreSeparate(t *testing.T) {
	for _, limit := range []int32{1, 2, 0} {
		w := newWorld(t, newNodes(1)...)
		pod := newPod("p")
		args := argsFor(counter(t), "")
		args.MaxInstances = limit
		p := w.load(args)
		state, nodes := w.begin(p, pod)
		wantScore := func(state fwk.CycleState, want int) {
			if score, status := p.Score(w.ctx, state, pod, nodes[0]); score != int64(want) {
				t.Errorf("with maxInstances %d: the state is %d (%s), want %d", limit, score, describe(status), want)
			}
		}
		clones := make([]fwk.CycleState, 40)
		w.handle.Parallelizer().Until(w.ctx, len(clones), func(i int) {
			clones[i] = state.Clone()
			for range i {
				p.PreFilterExtensions().RemovePod(w.ctx, clones[i], pod, must(framework.NewPodInfo(pod)), nodes[0])
			}
			wantScore(state, 10)
		}, "test")
		for i, clone := range clones {
			wantScore(clone, 10+i)
			wantScore(clone.Clone(), 10+i)
		}
		if n := p.Stats().Instances; n > 33 || limit > 0 && n > int(limit) {
			t.Errorf("with maxInstances %d there are %d", limit, n)
		}
	}
}

func TestUpstreamBindingsKeepTheirInstances(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	pod := newPod("p")
	args := argsFor(counter(t), "")
	args.MaxInstances = 3
	p := w.load(args)
	var states []fwk.CycleState
	for i := range 3 {
		state, _ := w.begin(p, pod)
		for range i + 1 {
			p.Reserve(w.ctx, state, pod, "node-0")
		}
		states = append(states, state)
	}
	cancelled, cancel := context.WithCancel(w.ctx)
	cancel()
	if _, status := p.PreFilter(cancelled, framework.NewCycleState(), pod, nil); !strings.Contains(status.Message(), "no free instance: maxInstances, 3") {
		t.Errorf("with every instance held, PreFilter gave %s", describe(status))
	}
	p.PostBind(w.ctx, states[0], pod, "node-0")
	w.begin(p, pod)
	for i, state := range states[1:] {
		if _, got := p.Permit(w.ctx, state, pod, "node-0"); got != time.Duration(12+i)*time.Millisecond {
			t.Errorf("binding %d has the state %s", i+1, got)
		}
	}
}

func TestUpstreamFreesTheInstancesOfAPastGang(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	pod := newPod("p")
	for path, want := range map[string]int{counter(t): 100, stubbed(t): 1} {
		p := w.load(argsFor(path, ""))
		states := make([]fwk.CycleState, 100)
		for i := range states {
			states[i], _ = w.begin(p, pod)
			p.Reserve(w.ctx, states[i], pod, "node-0")
		}
		held := p.Stats().Instances
		for _, state := range states[1:] {
			p.PostBind(w.ctx, state, pod, "node-0")
		}
		for range 5000 {
			w.begin(p, pod)
		}
		// One pod is still being bound, and the cycles share another instance.
		if left := p.Stats().Instances; held != want || left != min(want, 2) {
			t.Errorf("100 bindings held %d instances, want %d; long after, %d are left", held, want, left)
		}
	}
}

func TestUpstreamGuestLimitedToScoreStillSeesPreFilter(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	pod := newPod("p")
	args := argsFor(counter(t), "")
	args.ExtensionPoints = []string{"Score"}
	p := w.load(args)
	state, nodes := w.begin(p, pod)
	for _, state := range []fwk.CycleState{state, framework.NewCycleState()} {
		if score, _ := p.Score(w.ctx, state, pod, nodes[0]); score != 10 {
			t.Errorf("the guest's state is %d, not what prefilter leaves", score)
		}
	}
	wantStatus(t, "Bind", p.Bind(w.ctx, state, pod, "node-0"), "Skip")
}
