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
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// This file checks that guests built with release 00d43bb run on today's host.
// The archive is `git archive 00d43bb` of that release's abi, sdk, built-in
// guests and probe. Neither it nor the answers expected here may change.

var releaseSources = sync.OnceValue(func() string {
	archive := must(zip.OpenReader("testdata/release-00d43bb.zip"))
	dir := filepath.Join(scratch, "release")
	defer func() { _ = archive.Close() }()
	if err := os.CopyFS(dir, archive); err != nil {
		panic(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module github.com/schedbench/schedbench\n\ngo 1.26.0\n"), 0o600); err != nil {
		panic(err)
	}
	return dir
})

// releasedGuest builds one of the archive's main packages.
func releasedGuest(dir string) string {
	return buildGuestAs("released-"+filepath.Base(dir), filepath.Join(releaseSources(), dir))
}

var releasedProbe = sync.OnceValue(func() string { return releasedGuest("plugin/testdata/probe") })

func skipReleasedGuests(t *testing.T) {
	if testing.Short() || raceDetector {
		t.Skip("slow: builds and compiles the guests of an earlier release")
	}
}

func TestReleasedGuestsAgreeWithTheirTwins(t *testing.T) {
	skipReleasedGuests(t)
	for seed, name := range []string{"NodeNumber", "NodeUnschedulable", "ImageLocality"} {
		t.Run(name, func(t *testing.T) {
			released := twins[slices.IndexFunc(twins, func(c twin) bool { return c.name == name })]
			released.guest = func() string { return releasedGuest("guests/" + strings.ToLower(name)) }
			testTwin(t, released, uint64(seed))
		})
	}
}

func TestReleasedGuestAnswersEveryCall(t *testing.T) {
	skipReleasedGuests(t)
	w := newWorld(t, newNodes(3)...)
	log := w.captureLog()
	p := w.load(argsFor(releasedProbe(), ""))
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

	pod := newPod("p", "only", "node-1", "normalize", "reverse and double", "Filter", "state")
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
	skipReleasedGuests(t)
	g := newGenerator(2)
	w := newWorld(t, newNode("stays"))
	p := w.load(argsFor(releasedProbe(), ""))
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
	skipReleasedGuests(t)
	c := newCluster(t, argsFor(releasedProbe(), ""), []int{20, 40}, onNode("a", "node-0"), onNode("b", "node-1"))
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
