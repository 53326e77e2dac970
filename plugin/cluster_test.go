package plugin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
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
	// guest is set by startAfterDefaults.
	guest *plugin.Plugin
	// refused has the pods whose next binding fails.
	refused sync.Map
}

var (
	podsResource  = v1.SchemeGroupVersion.WithResource("pods")
	nodesResource = v1.SchemeGroupVersion.WithResource("nodes")
)

// newCluster starts with a node for each score, named after its index, and with pods that are already bound.
func newCluster(t *testing.T, args plugin.Args, scores []int, pods ...*v1.Pod) *cluster {
	objects := labelledNodes(len(scores), func(i int) map[string]string { return map[string]string{"score": fmt.Sprint(scores[i])} })
	for _, pod := range pods {
		objects = append(objects, pod)
	}
	return startWithGuest(t, args, objects...)
}

// labelledNodes returns nodes that have room for pods.
func labelledNodes(n int, labels func(i int) map[string]string) (objects []runtime.Object) {
	for i, node := range newNodes(n) {
		node.Labels = labels(i)
		node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: resource.MustParse("100")}
		objects = append(objects, node)
	}
	return objects
}

// startAfterDefaults starts a cluster whose guest is only under multiPoint, as the manual has it. others come after the guest.
func startAfterDefaults(t *testing.T, args plugin.Args, objects []runtime.Object, others ...fwk.Plugin) *cluster {
	var guest *plugin.Plugin
	enabled := []configv1.Plugin{{Name: "Guest"}}
	registry := frameworkruntime.Registry{"Guest": func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		guest = must(plugin.New(ctx, "Guest", args, handle))
		return guest.ForFramework(), nil
	}}
	for _, other := range others {
		enabled = append(enabled, configv1.Plugin{Name: other.Name()})
		registry[other.Name()] = func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return other, nil }
	}
	c := startCluster(t, configv1.KubeSchedulerProfile{Plugins: &configv1.Plugins{MultiPoint: configv1.PluginSet{Enabled: enabled}}}, registry, objects...)
	c.guest = guest
	return c
}

// startWithGuest starts a cluster whose guest is named Guest, and comes before the default preemption and binder.
func startWithGuest(t *testing.T, args plugin.Args, objects ...runtime.Object) *cluster {
	profile, registry := guestProfile(map[string]plugin.Args{"Guest": args}, "Guest")
	// Naming it at a point puts it before the default plugins there.
	profile.Plugins.Filter = profile.Plugins.MultiPoint
	profile.Plugins.PostFilter = profile.Plugins.MultiPoint
	profile.Plugins.Bind = profile.Plugins.MultiPoint
	return startCluster(t, profile, registry, objects...)
}

// guestProfile enables the named guests under multiPoint.
func guestProfile(guests map[string]plugin.Args, names ...string) (configv1.KubeSchedulerProfile, frameworkruntime.Registry) {
	profile := configv1.KubeSchedulerProfile{Plugins: &configv1.Plugins{}}
	registry := frameworkruntime.Registry{}
	for _, name := range names {
		registry[name] = plugin.Factory(name)
		profile.Plugins.MultiPoint.Enabled = append(profile.Plugins.MultiPoint.Enabled, configv1.Plugin{Name: name})
		profile.PluginConfig = append(profile.PluginConfig,
			configv1.PluginConfig{Name: name, Args: runtime.RawExtension{Object: &runtime.Unknown{Raw: must(json.Marshal(guests[name]))}}})
	}
	return profile, registry
}

func enablePodGroups(t *testing.T) {
	featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.GenericWorkload, true)
}

// startCluster runs the scheduler until the test ends. The profile adds to the default one.
func startCluster(t *testing.T, profile configv1.KubeSchedulerProfile, registry frameworkruntime.Registry, objects ...runtime.Object) *cluster {
	ctx, cancel := context.WithCancel(klog.NewContext(t.Context(), klog.Logger{}))
	c := &cluster{t: t, ctx: ctx, client: fake.NewSimpleClientset(objects...), recorder: events.NewFakeRecorder(10_000)}
	c.client.PrependReactor("create", "pods", c.bind)
	// The fake API server loses what happens between an informer's list and its watch.
	watching := make(chan struct{})
	var once sync.Once
	c.client.PrependWatchReactor("pods", func(action clienttesting.Action) (bool, watch.Interface, error) {
		defer once.Do(func() { close(watching) })
		w, err := c.client.Tracker().Watch(podsResource, action.GetNamespace())
		return true, w, err
	})

	profile.SchedulerName = new(v1.DefaultSchedulerName)
	config := configtesting.V1ToInternalWithDefaults(t, configv1.KubeSchedulerConfiguration{Profiles: []configv1.KubeSchedulerProfile{profile}})
	factory := informers.NewSharedInformerFactory(c.client, 0)
	c.scheduler = must(scheduler.New(ctx, c.client, factory, nil, func(string) events.EventRecorderLogger { return c.recorder },
		scheduler.WithProfiles(config.Profiles...), scheduler.WithFrameworkOutOfTreeRegistry(registry)))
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
	if pod == nil {
		return true, nil, errors.New("the pod has been deleted")
	}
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

// createGang creates pods of one priority as a pod group that needs them all.
func (c *cluster) createGang(pods ...*v1.Pod) {
	group := &schedulingv1beta1.PodGroup{ObjectMeta: metav1.ObjectMeta{Name: "gang-of-" + pods[0].Name, Namespace: pods[0].Namespace}}
	group.Spec.Priority = pods[0].Spec.Priority
	group.Spec.SchedulingPolicy.Gang = &schedulingv1beta1.GangSchedulingPolicy{MinCount: int32(len(pods))}
	check(c.t, c.client.Tracker().Add(group))
	for _, pod := range pods {
		pod.Spec.SchedulingGroup = &v1.PodSchedulingGroup{PodGroupName: &group.Name}
	}
	c.create(pods...)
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

// failedAttempts returns the events of the attempts that have failed so far.
func (c *cluster) failedAttempts() []string {
	c.events = append(c.events, drain(c.recorder.Events)...)
	return slices.DeleteFunc(slices.Clone(c.events), func(event string) bool { return !strings.Contains(event, "FailedScheduling") })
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

func noLabels(int) map[string]string { return nil }
