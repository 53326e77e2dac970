package plugin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/ktesting"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/guests/sdk"
	"github.com/schedbench/schedbench/guests/sdk/k8s"
	"github.com/schedbench/schedbench/plugin"
)

// begin starts a pod's cycle, which must get past PreFilter.
func (w *world) begin(p *plugin.Plugin, pod *v1.Pod) (*framework.CycleState, []fwk.NodeInfo) {
	w.t.Helper()
	state := framework.NewCycleState()
	nodes := w.update()
	if _, status := p.PreFilter(w.ctx, state, pod, nodes); !status.IsSuccess() && !status.IsSkip() {
		w.t.Fatalf("PreFilter: %s", describe(status))
	}
	return state, nodes
}

// callAt begins a cycle and makes one call of it, by the name of its point.
func (w *world) callAt(p *plugin.Plugin, point string, pod *v1.Pod) (status *fwk.Status) {
	state := framework.NewCycleState()
	nodes := w.update()
	_, status = p.PreFilter(w.ctx, state, pod, nodes)
	if point == "PreFilter" {
		return status
	}
	node := nodes[0]
	other := must(framework.NewPodInfo(newPod("other")))
	name := node.Node().Name
	switch point {
	case "PreEnqueue":
		status = p.PreEnqueue(w.ctx, pod)
	case "SignPod":
		var fragments []fwk.SignFragment
		fragments, status = p.SignPod(w.ctx, pod)
		signatureOf(fragments) // Otherwise the next call would be put off.
	case "AddPod":
		status = p.PreFilterExtensions().AddPod(w.ctx, state, pod, other, node)
	case "RemovePod":
		status = p.PreFilterExtensions().RemovePod(w.ctx, state, pod, other, node)
	case "Filter":
		status = p.Filter(w.ctx, state, pod, node)
	case "PostFilter":
		_, status = p.PostFilter(w.ctx, state, pod, framework.NewDefaultNodeToStatus())
	case "PreScore":
		status = p.PreScore(w.ctx, state, pod, nodes)
	case "Score":
		status = p.PreScore(w.ctx, state, pod, nodes)
		if status.IsSuccess() {
			_, status = p.Score(w.ctx, state, pod, node)
		}
	case "NormalizeScore":
		status = p.ScoreExtensions().NormalizeScore(w.ctx, state, pod, fwk.NodeScoreList{{Name: name}})
	case "Reserve":
		status = p.Reserve(w.ctx, state, pod, name)
	case "Permit":
		status, _ = p.Permit(w.ctx, state, pod, name)
	case "PreBindPreFlight":
		_, status = p.PreBindPreFlight(w.ctx, state, pod, name)
	case "PreBind":
		status = p.PreBind(w.ctx, state, pod, name)
	case "Bind":
		status = p.Bind(w.ctx, state, pod, name)
	default:
		w.t.Fatalf("no point is named %s", point)
	}
	return status
}

var pointsWithStatus = []string{"PreEnqueue", "SignPod", "PreFilter", "AddPod", "RemovePod", "Filter", "PostFilter",
	"PreScore", "Score", "NormalizeScore", "Reserve", "Permit", "PreBindPreFlight", "PreBind", "Bind"}

func TestSDKAnswersReachTheFramework(t *testing.T) { forEachSDK(t, testSDKAnswersReachTheFramework) }

func testSDKAnswersReachTheFramework(t *testing.T, probe string) {
	w := newWorld(t, newNodes(3)...)
	p := w.load(argsFor(probe, ""))
	for _, point := range pointsWithStatus {
		for code := fwk.Error; code <= fwk.Pending; code++ {
			wantStatus(t, point, w.callAt(p, point, newPod("p", point, fmt.Sprint(int(code)))), code.String()+": by "+point)
		}
	}

	for only, want := range map[string]int{"node-1 node-2": 2, "": 0} {
		result, _ := p.PreFilter(w.ctx, framework.NewCycleState(), newPod("p", "only", only), w.update())
		if result.AllNodes() || len(result.NodeNames) != want {
			t.Errorf("PreFilter narrowed to %q gave %v", only, result)
		}
	}

	pod := newPod("p", "Permit", fmt.Sprint(int(fwk.Wait)))
	state, _ := w.begin(p, pod)
	if _, timeout := p.Permit(w.ctx, state, pod, "node-0"); timeout != 90*time.Second {
		t.Errorf("Permit's timeout is %s", timeout)
	}
	if result, _ := p.PreBindPreFlight(w.ctx, state, pod, "node-0"); !result.AllowParallel {
		t.Error("PreBindPreFlight does not allow PreBind in parallel")
	}
	wantStatus(t, "the snapshot", w.callAt(p, "Reserve", newPod("p", "Reserve", "snapshot")), "Unschedulable: 3, node-1, true")

	hint := must(p.EventsToRegister(w.ctx))[0].QueueingHintFn
	for _, c := range []struct {
		before, after any
		want          fwk.QueueingHint
	}{{nil, pod, fwk.QueueSkip}, {(*v1.Node)(nil), pod, fwk.QueueSkip}, {nil, newNode("n"), fwk.Queue}, {&v1.PersistentVolume{}, nil, fwk.Queue}} {
		if got := must(hint(w.logger, pod, c.before, c.after)); got != c.want {
			t.Errorf("the hint for %T to %T is %s", c.before, c.after, got)
		}
	}
	if got, err := hint(w.logger, newPod("p", "QueueingHint", "1"), nil, pod); got != fwk.Queue || err == nil {
		t.Errorf("a hint that fails gave %s, %v", got, err)
	}
	if stats := p.Stats(); stats.Faults > 0 {
		t.Error(stats.LastFault)
	}
}

func TestSDKConstantsAreTheFrameworks(t *testing.T) {
	ours := []any{sdk.Add, sdk.Delete, sdk.UpdateNodeAllocatable, sdk.UpdateNodeLabel, sdk.UpdateNodeTaint, sdk.UpdateNodeCondition, sdk.UpdateNodeAnnotation,
		sdk.UpdateNodeDeclaredFeature, sdk.UpdateNodePreemptionPolicy, sdk.UpdatePodLabel, sdk.UpdatePodScaleDown, sdk.UpdatePodScaleUp, sdk.UpdatePodToleration,
		sdk.UpdatePodSchedulingGatesEliminated, sdk.UpdatePodGeneratedResourceClaim, sdk.Update, sdk.All,
		sdk.Error, sdk.Unschedulable, sdk.UnschedulableAndUnresolvable, sdk.Wait, sdk.Skip, sdk.Pending, sdk.MaxScore}
	theirs := []any{fwk.Add, fwk.Delete, fwk.UpdateNodeAllocatable, fwk.UpdateNodeLabel, fwk.UpdateNodeTaint, fwk.UpdateNodeCondition, fwk.UpdateNodeAnnotation,
		fwk.UpdateNodeDeclaredFeature, fwk.UpdateNodePreemptionPolicy, fwk.UpdatePodLabel, fwk.UpdatePodScaleDown, fwk.UpdatePodScaleUp, fwk.UpdatePodToleration,
		fwk.UpdatePodSchedulingGatesEliminated, fwk.UpdatePodGeneratedResourceClaim, fwk.Update, fwk.All,
		fwk.Error, fwk.Unschedulable, fwk.UnschedulableAndUnresolvable, fwk.Wait, fwk.Skip, fwk.Pending, fwk.MaxScore}
	if got, want := fmt.Sprintf("%d", ours), fmt.Sprintf("%d", theirs); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSDKGuestSeesThePod(t *testing.T) { forEachSDK(t, testSDKGuestSeesThePod) }

func testSDKGuestSeesThePod(t *testing.T, probe string) {
	w := newWorld(t, newNodes(1)...)
	pod := newPod("p", "Filter", "pod")
	pod.Labels = map[string]string{"app": strings.Repeat("x", 10_000)} // More than the guest's first buffer.
	pod.Spec = v1.PodSpec{
		NodeName: "here", SchedulerName: "mine", Priority: new(int32(-7)), NodeSelector: map[string]string{"disk": "ssd"},
		Tolerations:     []v1.Toleration{{Key: "k", Operator: "Equal", Value: "v", Effect: "NoSchedule"}},
		InitContainers:  []v1.Container{{Name: "init", Image: "a"}},
		Containers:      []v1.Container{{Name: "main", Image: "b", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{"cpu": resource.MustParse("2"), "example.com/gpu": resource.MustParse("3")}}}},
		Volumes:         []v1.Volume{{}, {VolumeSource: v1.VolumeSource{Image: &v1.ImageVolumeSource{Reference: "c"}}}},
		SchedulingGates: []v1.PodSchedulingGate{{Name: "gate"}},
	}
	pod.Status = v1.PodStatus{NominatedNodeName: "there", Conditions: []v1.PodCondition{{Type: "Ready", Status: "False", Reason: "Why"}}}
	want := "p default uid-p here there mine -7 map[app:" + pod.Labels["app"] +
		"] map[disk:ssd] [{k Equal v NoSchedule <nil>}] [{init a}] [{main b}] [c] [gate] {2000 0 0 0 map[example.com/gpu:3]} [{Ready False Why}]\n"
	wantStatus(t, "the pod", w.callAt(w.load(argsFor(probe, "")), "Filter", pod), "Unschedulable: "+want)

	// A guest's own tests see the same.
	p := k8s.NewPod(pod)
	if got := fmt.Sprintln(p.Name(), p.Namespace(), p.UID(), p.NodeName(), p.NominatedNodeName(), p.SchedulerName(), p.Priority(), p.Labels(), p.NodeSelector(),
		p.Tolerations(), p.InitContainers(), p.Containers(), p.ImageVolumes(), p.SchedulingGates(), p.Requests(), p.Conditions()); got != want || k8s.Pod(p).Name != "p" {
		t.Errorf("k8s.NewPod gives %s", got)
	}
}

// describeNode is what the probe says of a node, if it sees it as it is.
func describeNode(info fwk.NodeInfo) string {
	var pods, images, taints []string
	for _, pod := range info.GetPods() {
		pods = append(pods, pod.GetPod().Name)
	}
	for name, image := range info.GetImageStates() {
		images = append(images, fmt.Sprintln(name, image.Size, image.NumNodes))
	}
	slices.Sort(images)
	n := info.Node()
	for _, taint := range n.Spec.Taints {
		taints = append(taints, fmt.Sprintf("{%s %s %s}", taint.Key, taint.Value, taint.Effect))
	}
	return "Unschedulable: " + fmt.Sprintln(n.Name, n.UID, n.Spec.Unschedulable, n.Labels, n.Annotations, taints, pods, images,
		info.GetRequested().GetMilliCPU(), info.GetNonZeroRequested().GetMemory(), info.GetAllocatable().GetMilliCPU())
}

func TestSDKGuestSeesEveryChangeToANode(t *testing.T) {
	forEachSDK(t, testSDKGuestSeesEveryChangeToANode)
}

func testSDKGuestSeesEveryChangeToANode(t *testing.T, probe string) {
	const names = 12
	g := newGenerator(1)
	w := newWorld(t, newNode("stays"))
	p := w.load(argsFor(probe, ""))
	var bound []*v1.Pod
	for cycle := range 120 {
		g.churn(w, names)
		if len(bound) > 20 {
			i := g.IntN(len(bound))
			check(t, w.cache.RemovePod(w.logger, bound[i]))
			bound = slices.Delete(bound, i, i+1)
		}
		pod := newPod("p", "Filter", "node")
		state, nodes := w.begin(p, pod)
		ask := func(what string, state fwk.CycleState, node fwk.NodeInfo) {
			wantStatus(t, fmt.Sprint("cycle ", cycle, ", ", what), p.Filter(w.ctx, state, pod, node), describeNode(node))
		}
		for _, node := range nodes {
			ask("the snapshot's node", state, node)
		}
		node := pick(g, nodes...)
		clone := node.Snapshot()
		cloneState := state.Clone()
		for _, victim := range node.GetPods() {
			check(t, clone.RemovePod(w.logger, victim.GetPod()))
			ask("preemption's copy", cloneState, clone)
			ask("the original after its copy", state, node)
		}
		if t.Failed() {
			return
		}
		bound = append(bound, w.bind(g.pod(), node.Node().Name))
	}
}

func TestSDKAnswersDoNotOutlastAChangeWithinTheCycle(t *testing.T) {
	forEachSDK(t, testSDKAnswersDoNotOutlastAChangeWithinTheCycle)
}

func testSDKAnswersDoNotOutlastAChangeWithinTheCycle(t *testing.T, probe string) {
	w := newWorld(t, newNodes(3)...)
	p := w.load(argsFor(probe, ""))
	pod := newPod("p", "Filter", "node")
	// The change is noticed first by the cycle itself, or else by a clone of it.
	for _, byClone := range []bool{false, true} {
		state, nodes := w.begin(p, pod)
		for _, node := range slices.Concat(nodes, nodes) {
			p.Filter(w.ctx, state, pod, node)
		}
		nodes[1].AddPodInfo(must(framework.NewPodInfo(newPod(fmt.Sprint("late-", byClone)))))
		if byClone {
			p.Filter(w.ctx, state.Clone(), pod, nodes[1])
		}
		for range 2 {
			wantStatus(t, "Filter", p.Filter(w.ctx, state, pod, nodes[1]), describeNode(nodes[1]))
		}
	}
}

func TestSDKGuestSeesAPodGroupsTrialAssignments(t *testing.T) {
	forEachSDK(t, testSDKGuestSeesAPodGroupsTrialAssignments)
}

func testSDKGuestSeesAPodGroupsTrialAssignments(t *testing.T, probe string) {
	w := newWorld(t, newNodes(3)...)
	p := w.load(argsFor(probe, ""))
	nodes := w.update()
	pod := newPod("p", "Filter", "node")
	var states []fwk.CycleState
	ask := func(inGroup bool) {
		state := framework.NewCycleState()
		if inGroup {
			state.SetPodGroupSchedulingCycle(framework.NewCycleState())
			states = append(states, state)
		}
		p.PreFilter(w.ctx, state, pod, nodes)
		for _, node := range slices.Concat(nodes, nodes) {
			wantStatus(t, "Filter", p.Filter(w.ctx, state, pod, node), describeNode(node))
		}
	}
	// Each leaves the node's generation and number of pods as the last one did.
	for _, name := range []string{"first", "second"} {
		trial := newPod(name)
		trial.Spec.NodeName = "node-1"
		check(t, w.snapshot.AssumePod(must(framework.NewPodInfo(trial))))
		ask(true)
		check(t, w.snapshot.ForgetPod(w.logger, trial))
	}
	ask(false)
	for _, state := range states {
		wantStatus(t, "a member's state after later cycles", p.Reserve(w.ctx, state, newPod("p", "Reserve", "state"), "node-0"), "Unschedulable: p/1")
		p.Unreserve(w.ctx, state, pod, "node-0")
	}
}

func TestSDKStatesAreSeparate(t *testing.T) { forEachSDK(t, testSDKStatesAreSeparate) }

func testSDKStatesAreSeparate(t *testing.T, probe string) {
	w := newWorld(t, newNodes(3)...)
	p := w.load(argsFor(probe, ""))
	first := newPod("first", "Filter", "state", "PreBind", "state")
	state, nodes := w.begin(p, first)
	other := must(framework.NewPodInfo(newPod("other")))
	for _, node := range nodes {
		wantStatus(t, "the state", p.Filter(w.ctx, state, first, node), "Unschedulable: first/0")
	}
	clone := state.Clone()
	p.PreFilterExtensions().AddPod(w.ctx, clone, first, other, nodes[0])
	grandchild := clone.Clone()
	p.PreFilterExtensions().AddPod(w.ctx, clone, first, other, nodes[0])
	wantStatus(t, "the clone", p.Filter(w.ctx, clone, first, nodes[2]), "Unschedulable: first/2")
	wantStatus(t, "its clone", p.Filter(w.ctx, grandchild, first, nodes[2]), "Unschedulable: first/1")
	wantStatus(t, "the original", p.Filter(w.ctx, state, first, nodes[2]), "Unschedulable: first/0")
	p.PreFilterExtensions().AddPod(w.ctx, state, first, other, nodes[0])
	wantStatus(t, "the changed original", p.Filter(w.ctx, state, first, nodes[2]), "Unschedulable: first/1")

	p.Reserve(w.ctx, state, first, "node-0")
	second := newPod("second", "trace", "yes")
	secondState, _ := w.begin(p, second)
	p.Reserve(w.ctx, secondState, second, "node-0")
	w.begin(p, newPod("third"))
	wantStatus(t, "a binding after later cycles", p.PreBind(w.ctx, state, first, "node-0"), "Unschedulable: first/1")
	p.Unreserve(w.ctx, secondState, second, "node-0")
	p.Unreserve(w.ctx, secondState, second, "node-0")
	w.begin(p, newPod("fourth"))
	p.Unreserve(w.ctx, secondState, second, "node-0") // Its state is gone, and with it the need to call.
	want := []string{"Normal PreFilter second/0", "Normal Reserve second/0", "Normal Unreserve second/0", "Normal Unreserve second/0"}
	if got := drain(w.events.Events); !slices.Equal(got, want) || p.Faults() > 0 {
		t.Errorf("got the calls %q and %d faults, want %q", got, p.Faults(), want)
	}
}

func drain(events chan string) (list []string) {
	for len(events) > 0 {
		list = append(list, <-events)
	}
	return list
}

func TestSDKNormalizeScoreKeepsTheOrder(t *testing.T) {
	forEachSDK(t, testSDKNormalizeScoreKeepsTheOrder)
}

func testSDKNormalizeScoreKeepsTheOrder(t *testing.T, probe string) {
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(probe, ""))
	for how, want := range map[string]string{
		"":                   "Success [{a 1} {b 2} {c 3}]",
		"reverse and double": "Success [{a 2} {b 4} {c 6}]",
		"rename":             "Error: NormalizeScore left no score for node a [{a 1} {b 2} {c 3}]",
	} {
		pod := newPod("p", "normalize", how)
		scores := fwk.NodeScoreList{{Name: "a", Score: 1}, {Name: "b", Score: 2}, {Name: "c", Score: 3}}
		state, _ := w.begin(p, pod)
		if got := fmt.Sprint(describe(p.ScoreExtensions().NormalizeScore(w.ctx, state, pod, scores)), " ", scores); got != want {
			t.Errorf("%q: got %s, want %s", how, got, want)
		}
	}
}

// captureLog makes the world's context log to the function that it returns.
func (w *world) captureLog() func() string {
	logger := ktesting.NewLogger(ktesting.NopTL{}, ktesting.NewConfig(ktesting.BufferLogs(true), ktesting.Verbosity(0)))
	w.ctx = klog.NewContext(w.ctx, logger)
	return logger.GetSink().(ktesting.Underlier).GetBuffer().String
}

// afterLoad returns a log without its first line, which says that the guest was loaded.
func afterLoad(log string) string {
	_, rest, _ := strings.Cut(log, "\n")
	return rest
}

func TestSDKGuestLogsAndHasNoSurroundings(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	log := w.captureLog()
	args := argsFor(probeGuest(), "")
	args.LogSeverity = 1
	args.Args = []string{"probe", "-v"}
	p := w.load(args)
	w.callAt(p, "PreEnqueue", newPod("p", "PreEnqueue", "log"))
	if want := "INFO loud plugin=\"Guest\" severity=\"warning\" pod=\"p\"\n"; afterLoad(log()) != want {
		t.Errorf("the log is %q, want %q", log(), want)
	}
	wantStatus(t, "arguments, environment, and whether it has no files", w.callAt(p, "Filter", newPod("p", "Filter", "surroundings")), "Unschedulable: probe -v, GOMEMLIMIT=456340265, true")
}
