package hook

// These tests run a real scheduler on a fake API server, and see each hook fire.

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/profile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// firings counts what the hooks were told, by its description.
type firings struct {
	mu     sync.Mutex
	counts map[string]int
}

func (f *firings) note(words ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts == nil {
		f.counts = map[string]int{}
	}
	f.counts[strings.TrimSpace(fmt.Sprintln(words...))]++
}

func (f *firings) count(description string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.counts[description]
}

func (f *firings) await(t *testing.T, descriptions ...string) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for _, description := range descriptions {
		for f.count(description) == 0 {
			if time.Now().After(deadline) {
				t.Fatalf("no hook told of %q", description)
			}
			time.Sleep(time.Millisecond)
		}
	}
}

// witness is a plugin that notes whether the scheduler timed the plugins of a pod's cycle.
type witness struct{ fired *firings }

func (witness) Name() string { return "Witness" }

func (w witness) PostBind(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ string) {
	w.fired.note("sampled", pod.Name, state.ShouldRecordPluginMetrics())
}

// widgets is a custom resource that the witness has a hint for.
const widgets = "widgets.v1.example.com"

// PreFilter rejects the pods that are named after widgets.
func (witness) PreFilter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	if pod.Name == widgets {
		return nil, fwk.NewStatus(fwk.UnschedulableAndUnresolvable)
	}
	return nil, fwk.NewStatus(fwk.Skip)
}

func (witness) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

func (w witness) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	hint := func(_ klog.Logger, _ *v1.Pod, old, now any) (fwk.QueueingHint, error) {
		w.fired.note("widget", old != nil, now != nil)
		return fwk.QueueSkip, nil
	}
	return []fwk.ClusterEventWithHint{{Event: fwk.ClusterEvent{Resource: widgets, ActionType: fwk.Add | fwk.Delete}, QueueingHintFn: hint}}, nil
}

// testScheduler has not started. It has three nodes.
type testScheduler struct {
	*scheduler.Scheduler
	t      *testing.T
	client *fake.Clientset
	// handle is what the plugin [witness] was given.
	handle fwk.Handle
	fired  firings
	start  func()
}

func newTestScheduler(t *testing.T, extenders ...config.Extender) *testScheduler {
	ctx := klog.NewContext(t.Context(), klog.Logger{})
	s := &testScheduler{t: t, client: fake.NewClientset()}
	s.client.PrependReactor("create", "pods", s.bind)
	for i := range 3 {
		s.addNode(fmt.Sprint("node-", i), nil)
	}
	cfg, err := latest.Default()
	check(t, err)
	cfg.Extenders = extenders
	plugins := cfg.Profiles[0].Plugins
	plugins.PostBind.Enabled = append(plugins.PostBind.Enabled, config.Plugin{Name: "Witness"})
	plugins.PreFilter.Enabled = append(plugins.PreFilter.Enabled, config.Plugin{Name: "Witness"})
	registry := frameworkruntime.Registry{"Witness": func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		s.handle = handle
		return witness{&s.fired}, nil
	}}
	informers := scheduler.NewInformerFactory(s.client, 0, nil)
	recorders := profile.NewRecorderFactory(events.NewBroadcaster(&events.EventSinkImpl{Interface: s.client.EventsV1()}))
	s.Scheduler, err = scheduler.New(ctx, s.client, informers, nil, recorders, Options(cfg, registry)...)
	check(t, err)
	s.start = func() {
		informers.Start(ctx.Done())
		check(t, informers.WaitForCacheSyncWithContext(ctx).Err)
		check(t, s.WaitForHandlersSync(ctx))
		var running sync.WaitGroup
		running.Go(func() { s.Run(ctx) })
		t.Cleanup(running.Wait)
	}
	return s
}

// bind does what an API server does with a binding.
func (s *testScheduler) bind(action clienttesting.Action) (handled bool, answer runtime.Object, err error) {
	binding, isBinding := action.(clienttesting.CreateAction).GetObject().(*v1.Binding)
	if !isBinding {
		return false, nil, nil
	}
	stored, err := s.client.Tracker().Get(action.GetResource(), binding.Namespace, binding.Name)
	if err != nil {
		return true, nil, err
	}
	stored.(*v1.Pod).Spec.NodeName = binding.Target.Name
	return true, binding, s.client.Tracker().Update(action.GetResource(), stored, binding.Namespace)
}

func (s *testScheduler) addNode(name string, labels map[string]string) {
	check(s.t, s.client.Tracker().Add(&v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status:     v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourcePods: resource.MustParse("110")}},
	}))
}

func (s *testScheduler) addPod(name string, nodeSelector map[string]string) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, UID: types.UID(name)},
		Spec:       v1.PodSpec{SchedulerName: v1.DefaultSchedulerName, NodeSelector: nodeSelector},
	}
	check(s.t, s.client.Tracker().Add(pod))
	return pod
}

func TestEveryHookOfARunningSchedulerFires(t *testing.T) {
	s := newTestScheduler(t)
	note := s.fired.note
	check(t, Durations{
		Point:         func(point, profile string, _ time.Duration) { note(point, profile) },
		Algorithm:     func(time.Duration) { note("algorithm") },
		Scheduled:     func(profile string, _ time.Duration) { note("scheduled", profile) },
		Unschedulable: func(profile string, _ time.Duration) { note("unschedulable", profile) },
	}.Listen())
	check(t, QueueCalls{
		Signed: func(profile string, _ time.Time) { note("signed", profile) },
		Hinted: func(profile string, _ time.Time) { note("hinted", profile) },
	}.Listen(s.Scheduler))
	Stretches{
		Begin: func(inCycle bool) { note("stretch began", inCycle) },
		End:   func(inCycle bool) { note("stretch ended", inCycle) },
	}.Listen()
	Loop{
		Waiting: func() { note("waiting") },
		Took:    func(pod *v1.Pod) { note("took", klog.KObj(pod)) },
	}.Listen(s.Scheduler)
	OnTaken(s.Scheduler, func(pod *v1.Pod) { note("taken", pod.Name) })
	OnFailure(s.Scheduler, func(pod *v1.Pod, status *fwk.Status) { note("failed", pod.Name, status.Code()) })
	OnConfirmed(s.Scheduler, func(pod *v1.Pod) { note("confirmed", pod.Name) })
	callsBefore := PluginCalls(v1.DefaultSchedulerName, names.NodeUnschedulable)

	s.addPod("easy", nil)
	s.start()
	s.fired.await(t, "waiting", "took default/easy", "taken easy", "signed default-scheduler", "stretch began true", "stretch ended true",
		"Filter default-scheduler", "Score default-scheduler", "PostBind default-scheduler",
		"algorithm", "scheduled default-scheduler")
	if calls := PluginCalls(v1.DefaultSchedulerName, names.NodeUnschedulable) - callsBefore; calls != 1+3 {
		t.Errorf("PreFilter and Filter were called %v times for a pod and 3 nodes", calls)
	}
	s.fired.await(t, "confirmed easy")

	gpu := map[string]string{"gpu": "true"}
	s.addPod("choosy", gpu)
	s.fired.await(t, "failed choosy Unschedulable", "unschedulable default-scheduler")
	s.addNode("gpu", gpu)
	s.fired.await(t, "hinted default-scheduler")
}

func TestSampleAlikeChoosesTheSampledCycles(t *testing.T) {
	const seed, pods = 1, 60
	s := newTestScheduler(t)
	SampleAlike(s.Scheduler, seed)
	var want []string
	chosen := 0
	for i := range pods {
		pod := s.addPod(fmt.Sprint("pod-", i), nil)
		want = append(want, fmt.Sprint("sampled ", pod.Name, " ", sampled(pod, seed)))
		if sampled(pod, seed) {
			chosen++
		}
	}
	if chosen == 0 || chosen > pods/4 {
		t.Fatalf("%d of %d pods are sampled", chosen, pods)
	}
	s.start()
	s.fired.await(t, want...)
}

// notedExtender passes every node, and notes that it was asked.
type notedExtender struct {
	fwk.Extender
	fired *firings
}

func (e notedExtender) Filter(_ *v1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodeInfo, extenderv1.FailedNodesMap, extenderv1.FailedNodesMap, error) {
	e.fired.note("asked", e.Name())
	return nodes, nil, nil, nil
}

func TestAnExtenderReplacedInAProfileIsTheOneThatTheSchedulerCalls(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	s := newTestScheduler(t, config.Extender{URLPrefix: server.URL, FilterVerb: "filter"})
	profile, err := Profile(s.handle)
	check(t, err)
	check(t, ReplaceExtender(profile.Extenders(), server.URL, func(client fwk.Extender) fwk.Extender {
		return notedExtender{client, &s.fired}
	}))
	s.addPod("pod", nil)
	s.start()
	s.fired.await(t, "asked "+server.URL)
}

func TestAnExtenderSendsThroughItsHTTPClient(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer server.Close()
	extender, err := scheduler.NewHTTPExtender(&config.Extender{URLPrefix: server.URL, PrioritizeVerb: "prioritize"})
	check(t, err)
	client, err := HTTPClientOf(extender)
	check(t, err)
	asked := 0
	client.CheckRedirect = func(*http.Request, []*http.Request) error {
		asked++
		return http.ErrUseLastResponse
	}
	_, _, err = extender.Prioritize(&v1.Pod{}, nil)
	if err == nil || asked != 1 {
		t.Errorf("the client was asked about %d redirects, and the request ended with %v", asked, err)
	}
}

func TestAMissingFieldIsAnError(t *testing.T) {
	type queue struct{ renamed int }
	for _, name := range []string{"podSigners", "renamed"} {
		_, err := privateField[string](&queue{renamed: 1}, name)
		if err == nil || !strings.Contains(err.Error(), "this Kubernetes has no queue."+name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheQueuesComparisonsAreSeen(t *testing.T) {
	s := newTestScheduler(t)
	check(t, OnCompared(s.Scheduler, func(time.Time) { s.fired.note("compared") }))
	for _, name := range []string{"first", "second"} {
		s.SchedulingQueue.Add(t.Context(), s.addPod(name, nil))
	}
	s.fired.await(t, "compared")
}
