package plugin_test

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/testguest"
)

// This file checks that guests built with earlier releases run on today's host. Each archive is a
// `git archive` of a release's SDKs, built-in guests and probes. Neither they nor the answers expected here may change.

// releasedSDK is one of the SDKs of an earlier release.
type releasedSDK struct {
	name string
	// guest returns the file of a built-in guest, or of "Probe".
	guest func(t *testing.T, name string) string
	// builtIn are the built-in guests that are compared with their originals.
	builtIn []string
}

var releasedSDKs = []releasedSDK{
	{"00d43bb/Go", releasedGoGuests("00d43bb"), []string{"NodeNumber", "NodeUnschedulable", "ImageLocality"}},
	{"006a64d/Go", releasedGoGuests("006a64d"), []string{
		"NodeNumber", "NodeUnschedulable", "ImageLocality", "NodeResourcesFit", "TaintToleration", "NodeAffinity", "PodTopologySpread",
	}},
	// Its ImageLocality escapes a quote in JSON in another way than Go, and testTwin compares signatures byte by byte.
	{"006a64d/Rust", releasedRustGuests("006a64d"), []string{"NodeNumber", "NodeUnschedulable", "NodeResourcesFit"}},
}

// unpackRelease unpacks a release's archive into a new folder, and returns that.
func unpackRelease(commit string) string {
	archive := must(zip.OpenReader("testdata/release-" + commit + ".zip"))
	defer func() { _ = archive.Close() }()
	dir := must(os.MkdirTemp(scratch, commit))
	if err := os.CopyFS(dir, archive); err != nil {
		panic(err)
	}
	return dir
}

// releasedGoGuests builds each guest when it is first asked for.
func releasedGoGuests(commit string) func(*testing.T, string) string {
	sources := sync.OnceValue(func() string { return unpackRelease(commit) })
	built := map[string]string{}
	return func(t *testing.T, name string) string {
		if built[name] == "" {
			check(t, os.WriteFile(filepath.Join(sources(), "go.mod"), []byte("module github.com/schedbench/schedbench\n\ngo 1.26.0\n"), 0o600))
			dir := "guests/" + strings.ToLower(name)
			if name == "Probe" {
				dir = "plugin/testdata/probe"
			}
			built[name] = buildGuestAs(commit+"-"+name, filepath.Join(sources(), dir))
		}
		return built[name]
	}
}

// releasedRustGuests builds all the guests when one is first asked for.
func releasedRustGuests(commit string) func(*testing.T, string) string {
	build := sync.OnceValues(func() (string, error) {
		return testguest.BuildRust(filepath.Join(unpackRelease(commit), "guests", "rust"), "--workspace", "--exclude", "echo", "--exclude", "imagelocality")
	})
	return func(t *testing.T, name string) string {
		testguest.NeedsRust(t)
		dir, err := build()
		check(t, err)
		return filepath.Join(dir, strings.ToLower(name)+".wasm")
	}
}

func forEachReleasedSDK(t *testing.T, test func(*testing.T, releasedSDK)) {
	if testing.Short() || raceDetector {
		t.Skip("slow: builds and compiles the guests of earlier releases")
	}
	for _, released := range releasedSDKs {
		t.Run(released.name, func(t *testing.T) { test(t, released) })
	}
}

func forEachReleasedProbe(t *testing.T, test func(t *testing.T, probe string)) {
	forEachReleasedSDK(t, func(t *testing.T, released releasedSDK) { test(t, released.guest(t, "Probe")) })
}

func TestReleasedGuestsAgreeWithTheirTwins(t *testing.T) {
	forEachReleasedSDK(t, func(t *testing.T, released releasedSDK) {
		for seed, name := range released.builtIn {
			t.Run(name, func(t *testing.T) {
				guest := released.guest(t, name)
				i := slices.IndexFunc(twins, func(c twin) bool { return c.name == name })
				if i < 0 {
					codes := compareWithInTree(t, name, guest, (*generator).acceptedPod)
					wantOutcomes(t, codes, "Filter Success", "Filter Unschedulable", "Score Success")
					return
				}
				twin := twins[i]
				twin.guest = func() string { return guest }
				testTwin(t, twin, uint64(seed))
			})
		}
	})
}

// acceptedPod gives a pod requests, node affinity and a spread constraint, all of which Kubernetes accepts.
func (g *generator) acceptedPod(pod *v1.Pod) {
	term := func() v1.NodeSelectorTerm {
		r := v1.NodeSelectorRequirement{Key: pick(g, usualLabelKeys...), Operator: pick[v1.NodeSelectorOperator](g, "In", "NotIn", "Gt", "Lt"), Values: []string{"5"}}
		return v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{r}, MatchFields: upTo(g, 1, g.nameField)}
	}
	pod.Labels = map[string]string{"app": pick(g, "a", "b")}
	pod.Spec.Containers = g.pod().Spec.Containers
	pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term(), term()}},
		PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{{Weight: 7, Preference: term()}},
	}}
	pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
		TopologyKey: "zone", MaxSkew: 1, WhenUnsatisfiable: pick(g, v1.DoNotSchedule, v1.ScheduleAnyway), LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
	}}
}

func TestReleasedGuestAnswersEveryCall(t *testing.T) {
	forEachReleasedProbe(t, testReleasedGuestAnswersEveryCall)
}

func testReleasedGuestAnswersEveryCall(t *testing.T, probe string) {
	w := newWorld(t, newNodes(3)...)
	log := w.captureLog()
	p := w.load(argsFor(probe, ""))
	for _, point := range pointsWithStatus {
		for code := fwk.Error; code <= fwk.Pending; code++ {
			wantStatus(t, point, w.callAt(p, point, newPod("p", point, fmt.Sprint(int(code)))), code.String()+": by "+point)
		}
	}
	wantStatus(t, "the snapshot", w.callAt(p, "Reserve", newPod("p", "Reserve", "snapshot")), "Unschedulable: 3, node-1, true")
	w.callAt(p, "PreEnqueue", newPod("p", "PreEnqueue", "log"))
	if !strings.Contains(log(), `loud plugin="Guest" severity="warning" pod="p"`) {
		t.Errorf("the log is %q", log())
	}

	pod := newPod("p", "only", "node-1", "normalize", "reverse and double", "Filter", "state", "Permit", fmt.Sprint(int(fwk.Wait)))
	state := framework.NewCycleState()
	nodes := w.update()
	scores := fwk.NodeScoreList{{Name: "a", Score: 1}, {Name: "b", Score: 2}}
	narrowed, _ := p.PreFilter(w.ctx, state, pod, nodes)
	clone := state.Clone()
	p.PreFilterExtensions().AddPod(w.ctx, clone, pod, must(framework.NewPodInfo(newPod("other"))), nodes[0])
	wantStatus(t, "a clone's state", p.Filter(w.ctx, clone, pod, nodes[1]), "Unschedulable: p/1")
	p.ScoreExtensions().NormalizeScore(w.ctx, state, pod, scores)
	_, timeout := p.Permit(w.ctx, state, pod, "node-1")
	preFlight, _ := p.PreBindPreFlight(w.ctx, state, pod, "node-1")
	event := must(p.EventsToRegister(w.ctx))[0]
	hints := []fwk.QueueingHint{must(event.QueueingHintFn(w.logger, pod, nil, pod)), must(event.QueueingHintFn(w.logger, pod, nil, newNode("n"))),
		must(event.QueueingHintFn(w.logger, pod, &v1.PersistentVolume{}, nil))}
	got := fmt.Sprintln(narrowed.NodeNames.UnsortedList(), scores[0].Score, scores[1].Score, timeout, preFlight.AllowParallel, event.Event.Resource, event.Event.ActionType == fwk.All, hints)
	if want := fmt.Sprintln("[node-1] 2 4", 90*time.Second, "true * true [QueueSkip Queue Queue]"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if stats := p.Stats(); stats.Faults > 0 || stats.GuestAllocatedBytes == 0 {
		t.Errorf("the stats are %+v", stats)
	}
}

func TestReleasedGuestReadsEveryPart(t *testing.T) {
	forEachReleasedProbe(t, testReleasedGuestReadsEveryPart)
}

func testReleasedGuestReadsEveryPart(t *testing.T, probe string) {
	g := newGenerator(2)
	w := newWorld(t, newNode("stays"))
	p := w.load(argsFor(probe, ""))
	pod := newPod("p", "Filter", "pod")
	pod.Labels = map[string]string{"app": strings.Repeat("x", 5000)} // More than the guest's first buffer.
	pod.Spec.NodeName = "n"
	pod.Spec.SchedulerName = "s"
	pod.Spec.Priority = new(int32(-1))
	pod.Spec.NodeSelector = map[string]string{"k": "v"}
	pod.Spec.Tolerations = []v1.Toleration{{Key: "t", Operator: "Exists", Effect: "NoExecute"}}
	pod.Spec.InitContainers = []v1.Container{{Name: "i", Image: "i:1", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{"memory": resource.MustParse("1Ki"), "a.io/b": resource.MustParse("2")}}}}
	pod.Spec.Containers = []v1.Container{{Name: "c", Image: "c:1"}}
	pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "g"}}
	pod.Spec.Volumes = []v1.Volume{{VolumeSource: v1.VolumeSource{Image: &v1.ImageVolumeSource{Reference: "v:1"}}}}
	pod.Status = v1.PodStatus{NominatedNodeName: "m", Conditions: []v1.PodCondition{{Type: "T", Status: "True", Reason: "R"}}}
	wantStatus(t, "the pod", w.callAt(p, "Filter", pod), "Unschedulable: p default uid-p n m s -1 map[app:"+pod.Labels["app"]+
		"] map[k:v] [{t Exists  NoExecute <nil>}] [{i i:1}] [{c c:1}] [v:1] [g] {0 1024 0 0 map[a.io/b:2]} [{T True R}]\n")

	for range 40 {
		g.churn(w, 12)
		pod := newPod("p", "Filter", "node")
		state, nodes := w.begin(p, pod)
		for _, node := range nodes {
			wantStatus(t, node.Node().Name, p.Filter(w.ctx, state, pod, node), describeNode(node))
		}
		w.bind(g.pod(), pick(g, nodes...).Node().Name)
	}
}

func TestReleasedGuestRunsInTheScheduler(t *testing.T) {
	forEachReleasedProbe(t, testReleasedGuestRunsInTheScheduler)
}

func testReleasedGuestRunsInTheScheduler(t *testing.T, probe string) {
	c := newCluster(t, argsFor(probe, ""), []int{20, 40}, onNode("a", "node-0"), onNode("b", "node-1"))
	c.create(newPod("crowded", "alone", "yes", "rescue", "yes"))
	c.awaitEvent("Rescued node-1 crowded/2")

	member := func(name, traitor string) *v1.Pod {
		return newPod(name, "gang", name[:1], "size", "2", "trace", "yes", "traitor", traitor)
	}
	c.create(member("x1", ""), member("y1", ""))
	c.awaitEvent("PreBindPreFlight x1/")
	c.awaitEvent("PreBindPreFlight y1/")
	c.create(member("x2", ""), member("y2", "yes"))
	c.awaitEvent("PostBind x1/")
	c.awaitEvent("Unreserve y1/")
}
