package plugin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	configtesting "k8s.io/kubernetes/pkg/scheduler/apis/config/testing"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/plugin"
)

// cluster is the real scheduler with its default plugins and a guest, on a fake API server.
type cluster struct {
	t         *testing.T
	ctx       context.Context
	client    *fake.Clientset
	scheduler *scheduler.Scheduler
	recorder  *events.FakeRecorder
	events    []string
	// refused has the pods whose next binding fails.
	refused sync.Map
}

var podsResource = v1.SchemeGroupVersion.WithResource("pods")

// newCluster starts with a node for each score, named after its place, and with pods that are already bound.
func newCluster(t *testing.T, args plugin.Args, scores []int, pods ...*v1.Pod) *cluster {
	ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), klog.Logger{}))
	c := &cluster{t: t, ctx: ctx, client: fake.NewClientset(), recorder: events.NewFakeRecorder(10_000)}
	c.client.PrependReactor("create", "pods", c.bind)
	for i, node := range newNodes(len(scores)) {
		node.Labels = map[string]string{"score": fmt.Sprint(scores[i])}
		node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: resource.MustParse("100")}
		check(t, c.client.Tracker().Add(node))
	}
	for _, pod := range pods {
		check(t, c.client.Tracker().Add(pod))
	}
	// The fake API server loses what happens between an informer's list and its watch.
	watching := make(chan struct{})
	var once sync.Once
	c.client.PrependWatchReactor("pods", func(action clienttesting.Action) (bool, watch.Interface, error) {
		defer once.Do(func() { close(watching) })
		w, err := c.client.Tracker().Watch(podsResource, action.GetNamespace())
		return true, w, err
	})

	guest := []configv1.Plugin{{Name: "Guest"}}
	config := configtesting.V1ToInternalWithDefaults(t, configv1.KubeSchedulerConfiguration{Profiles: []configv1.KubeSchedulerProfile{{
		SchedulerName: new(v1.DefaultSchedulerName),
		// Naming it at a point puts it before the default plugins there.
		Plugins:      &configv1.Plugins{MultiPoint: configv1.PluginSet{Enabled: guest}, PostFilter: configv1.PluginSet{Enabled: guest}, Bind: configv1.PluginSet{Enabled: guest}},
		PluginConfig: []configv1.PluginConfig{{Name: "Guest", Args: runtime.RawExtension{Object: &runtime.Unknown{Raw: must(json.Marshal(args))}}}},
	}}})
	factory := informers.NewSharedInformerFactory(c.client, 0)
	c.scheduler = must(scheduler.New(ctx, c.client, factory, nil, func(string) events.EventRecorderLogger { return c.recorder },
		scheduler.WithProfiles(config.Profiles...), scheduler.WithFrameworkOutOfTreeRegistry(frameworkruntime.Registry{"Guest": plugin.Factory("Guest")})))
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	check(t, c.scheduler.WaitForHandlersSync(ctx))
	<-watching
	var running sync.WaitGroup
	running.Go(func() { c.scheduler.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
		factory.Shutdown()
	})
	return c
}

func (c *cluster) bind(action clienttesting.Action) (bool, runtime.Object, error) {
	binding, ok := action.(clienttesting.CreateAction).GetObject().(*v1.Binding)
	if !ok {
		return false, nil, nil
	}
	if _, refused := c.refused.LoadAndDelete(binding.Name); refused {
		return true, nil, errors.New("the API server is down")
	}
	pod := c.pod(binding.Name)
	pod.Spec.NodeName = binding.Target.Name
	return true, binding, c.client.Tracker().Update(podsResource, pod, pod.Namespace)
}

// pod returns nil if there is none of that name.
func (c *cluster) pod(name string) *v1.Pod {
	object, _ := c.client.Tracker().Get(podsResource, "default", name)
	pod, _ := object.(*v1.Pod)
	return pod
}

func (c *cluster) create(pods ...*v1.Pod) {
	for _, pod := range pods {
		pod.Spec.SchedulerName = v1.DefaultSchedulerName
		must(c.client.CoreV1().Pods(pod.Namespace).Create(c.ctx, pod, metav1.CreateOptions{}))
	}
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	err := wait.PollUntilContextTimeout(c.ctx, 5*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
		c.events = append(c.events, drain(c.recorder.Events)...)
		return done(), nil
	})
	if err != nil {
		c.t.Fatalf("waiting for %s: %v; the events were %q", what, err, c.events)
	}
}

func (c *cluster) awaitEvent(part string) {
	c.t.Helper()
	c.await("an event with "+part, func() bool {
		return slices.ContainsFunc(c.events, func(event string) bool { return strings.Contains(event, part) })
	})
}

func (c *cluster) awaitBound(name string) (node string) {
	c.t.Helper()
	c.await("the binding of "+name, func() bool { node = c.pod(name).Spec.NodeName; return node != "" })
	return node
}

// trace returns the points at which the probe has seen that state, without repeats.
func (c *cluster) trace(state string) (points []string) {
	for _, event := range c.events {
		if fields := strings.Fields(event); len(fields) == 3 && fields[2] == state {
			points = append(points, fields[1])
		}
	}
	return slices.Compact(points)
}

func onNode(name, node string) *v1.Pod {
	pod := newPod(name)
	pod.Spec.NodeName = node
	return pod
}

func TestSchedulerCallsEveryPointAndUnreservesAfterAFailedBind(t *testing.T) {
	c := newCluster(t, argsFor(probeGuest(), ""), []int{10, 90, 50, 99})
	c.refused.Store("p", true)
	c.create(newPod("p", "trace", "yes", "only", "node-0 node-1 node-2"))
	c.awaitEvent("PostBind p/0")
	// The second attempt is not scored if the scheduler has seen the first one's nomination by then.
	const scoring, binding = "PreScore Score NormalizeScore ", "Reserve Permit PreBindPreFlight PreBind Bind "
	want := regexp.MustCompile("^PreFilter Filter " + scoring + binding + "Unreserve PreFilter Filter (" + scoring + ")?" + binding + "PostBind$")
	if got := strings.Join(c.trace("p/0"), " "); !want.MatchString(got) {
		t.Errorf("the calls were\n%s, want\n%s", got, want)
	}
	if node := c.awaitBound("p"); node != "node-1" {
		t.Errorf("the pod is on %s, not the best of the nodes that PreFilter left", node)
	}

	c.create(newPod("gated", "PreEnqueue", "3"), newPod("trap", "Filter", "panic"))
	c.awaitEvent(`guest "Guest" failed in Filter`)
	check(t, c.client.Tracker().Delete(podsResource, "default", "trap"))
	c.create(newPod("next", "Bind", "5"))
	if c.awaitBound("next") != "node-3" || c.pod("gated").Spec.NodeName != "" {
		t.Error("the pod after a trap is not on the best node, or the gated one is bound")
	}
}

func TestSchedulerRunsAGang(t *testing.T) {
	c := newCluster(t, argsFor(probeGuest(), ""), []int{10, 20})
	member := func(name string, more ...string) *v1.Pod {
		return newPod(name, append(more, "gang", name[:1], "size", "3", "trace", "yes")...)
	}
	c.create(member("a1"), member("b1"), member("a2"), member("b2"))
	c.await("four waiting pods", func() bool {
		waiting := 0
		c.scheduler.Profiles[v1.DefaultSchedulerName].IterateOverWaitingPods(func(fwk.WaitingPod) { waiting++ })
		return waiting == 4
	})
	c.create(member("a3"))
	for _, name := range []string{"a1", "a2", "a3"} {
		c.awaitBound(name)
		c.awaitEvent("PostBind " + name + "/")
	}
	c.create(member("b3", "traitor", "yes"))
	c.awaitEvent("Unreserve b1/")
	c.awaitEvent("Unreserve b2/")
	c.awaitEvent("betrayed")
	if c.pod("b1").Spec.NodeName != "" {
		t.Error("a rejected pod is bound")
	}
}

func TestSchedulerPreemptsForAGuest(t *testing.T) {
	// The first rule needs the modified NodeInfo, and the second each clone's own state.
	// Each has one victim: between two, the fake API server lets the scheduler preempt again.
	for want, rule := range map[string][]string{"b c d e": {"alone", "yes"}, "a b c d": {"fewerThan", "5"}} {
		pods := []*v1.Pod{onNode("a", "node-0"), onNode("b", "node-1"), onNode("c", "node-1"), onNode("d", "node-2"), onNode("e", "node-2")}
		for _, pod := range pods[:4] {
			pod.Spec.Priority = new(int32(1))
		}
		c := newCluster(t, argsFor(probeGuest(), ""), []int{10, 10, 10}, pods...)
		pod := newPod("important", rule...)
		pod.Spec.Priority = new(int32(100))
		c.create(pod)
		c.awaitBound("important")
		if left := slices.DeleteFunc(strings.Fields("a b c d e"), func(name string) bool { return c.pod(name) == nil }); strings.Join(left, " ") != want {
			t.Errorf("with %s, the pods left are %s, want %s", rule, left, want)
		}
	}
}

func TestSchedulerLetsAGuestScoreFromPostFilter(t *testing.T) {
	// With its pods node-1 would score 20, and only without them is it the best.
	c := newCluster(t, argsFor(probeGuest(), ""), []int{22, 23, 10},
		onNode("a", "node-0"), onNode("b", "node-1"), onNode("c", "node-1"), onNode("d", "node-1"), onNode("e", "node-2"))
	c.create(newPod("p", "alone", "yes", "rescue", "yes"))
	c.awaitEvent("Rescued node-1 p/5")
	c.await("the nomination", func() bool { return c.pod("p").Status.NominatedNodeName == "node-1" })

	c.create(newPod("trap", "alone", "yes", "rescue", "yes", "Score", "panic"))
	c.awaitEvent("failed in PostFilter: panic: as asked")
	check(t, c.client.Tracker().Delete(podsResource, "default", "trap"))
	c.create(newPod("next"))
	c.awaitBound("next")
}

func TestSchedulerRunsAnUpstreamGuest(t *testing.T) {
	args := argsFor(counter(t), "")
	args.ExtensionPoints = slices.DeleteFunc(plugin.ExtensionPoints(), func(name string) bool { return name == "Bind" })
	c := newCluster(t, args, []int{0, 0, 0})
	for i := range 20 {
		c.create(newPod(fmt.Sprint("pod-", i)))
	}
	for i := range 20 {
		c.awaitBound(fmt.Sprint("pod-", i))
	}
}
