package plugin_test

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/plugin"
)

var watcherGuest = sync.OnceValue(func() string { return buildGuest("testdata/watcher") })

// forEachWatcher runs a test with the guest watcher of each SDK.
func forEachWatcher(t *testing.T, test func(t *testing.T, watcher string)) {
	t.Run("Go", func(t *testing.T) { test(t, watcherGuest()) })
	t.Run("Rust", func(t *testing.T) { test(t, testguest.Rust(t, "watcher")) })
}

func watching(args plugin.Args, resources ...string) plugin.Args {
	args.Watch = resources
	return args
}

// ask has the watcher answer a question, for a pod of the default namespace.
func (w *world) ask(p *plugin.Plugin, question string) string {
	return p.PreEnqueue(w.ctx, newPod("asker", "ask", question)).Message()
}

func (w *world) wantAnswer(p *plugin.Plugin, question, want string) {
	w.t.Helper()
	if got := w.ask(p, question); got != want {
		w.t.Errorf("%s: got %q, want %q", question, got, want)
	}
}

func newConfigMap(namespace, name, version string) *v1.ConfigMap {
	return &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"version": version}}}
}

func (w *world) configMaps() cache.Store {
	return w.handle.SharedInformerFactory().Core().V1().ConfigMaps().Informer().GetStore()
}

func TestAGuestReadsAnyFieldByItsPath(t *testing.T) {
	skipUnderRace(t)
	forEachWatcher(t, func(t *testing.T, watcher string) {
		w := newWorld(t)
		p := w.load(argsFor(watcher, ""))
		pod := newPod("p")
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: "job", UID: "7", Controller: new(true)}}
		pod.Status = v1.PodStatus{Phase: v1.PodRunning, StartTime: &metav1.Time{Time: time.Unix(1_700_000_000, 0)}}
		pod.Spec = v1.PodSpec{
			HostNetwork: true,
			Priority:    new(int32(-5)),
			Overhead:    v1.ResourceList{"memory": resource.MustParse("1Gi"), "cpu": resource.MustParse("100m")},
			Containers:  []v1.Container{{Name: "a", Args: []string{"x", "y"}}, {Name: "b"}},
			Volumes: []v1.Volume{
				{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "claim"}}},
				{Name: "scratch", VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}},
			},
		}
		for question, want := range map[string]string{
			"field spec hostNetwork":        "true",
			"field spec priority":           "-5",
			"field spec overhead":           "{cpu:100m,memory:1Gi}",
			"field spec containers args":    "[[x,y],null]",
			"field status startTime":        "2023-11-14T22:13:20Z",
			"field spec hostname":           "null",
			"field spec affinity something": "null",
			"field spec priority deeper":    "null",
			"field spec misspelt":           "null",
			"self":                          "Running 1700000000 batch/v1,Job,job,7,true data,persistentVolumeClaim,claim scratch,emptyDir,",
		} {
			pod.Annotations["ask"] = question
			if got := p.PreEnqueue(w.ctx, pod).Message(); got != want {
				t.Errorf("%s: got %q, want %q", question, got, want)
			}
		}
	})
}

// The test writes to the informer's store and asks at once, so it fails if the guest learns of changes through an event handler.
func TestAGuestsStoreIsAsNewAsTheSchedulers(t *testing.T) {
	forEachWatcher(t, func(t *testing.T, watcher string) {
		w := newWorld(t)
		store := w.configMaps()
		check(t, store.Add(newConfigMap("default", "early", "1")))
		p := w.load(watching(argsFor(watcher, "configmaps"), "configmaps.v1"))
		check(t, store.Add(newConfigMap("default", "a", "1")))
		check(t, store.Add(newConfigMap("other", "a", "2")))
		w.wantAnswer(p, "changes", "early:>1 a:>1 a:>2")
		w.wantAnswer(p, "all", "default/a default/early")
		w.wantAnswer(p, "list version 2", "other/a")

		check(t, store.Update(newConfigMap("default", "a", "2")))
		check(t, store.Delete(newConfigMap("default", "early", "1")))
		w.wantAnswer(p, "changes", "a:1>2 early:1>")
		w.wantAnswer(p, "list version 2", "default/a other/a")
		w.wantAnswer(p, "get a metadata labels version", "2")
		w.wantAnswer(p, "get early", "none")
		w.wantAnswer(p, "json a", `{"metadata":{"name":"a","namespace":"default","labels":{"version":"2"}}}`)

		// Only the asking pod's annotations cross, since the objects have stayed in the guest.
		before := p.Stats().HostCalls
		w.wantAnswer(p, "list version 2", "default/a other/a")
		if calls := p.Stats().HostCalls - before; calls != 1 {
			t.Errorf("listing again took %d requests, want 1", calls)
		}

		check(t, store.Add(newConfigMap("default", "brief", "1")))
		w.wantAnswer(p, "changes", "brief:>1")
		check(t, store.Update(newConfigMap("default", "brief", "2")))
		check(t, store.Delete(newConfigMap("default", "brief", "2")))
		w.wantAnswer(p, "changes", "brief:1>2 brief:2>")

		w.ask(p, "panic")
		w.wantAnswer(p, "changes", "a:>2 a:>2")

		check(t, store.Update(newConfigMap("other", "a", "poison")))
		if got := w.ask(p, "all"); !strings.Contains(got, "failed in Changed: panic: poisoned") {
			t.Errorf("with an object that breaks the guest, the answer is %q", got)
		}
	})
}

func TestAGuestReadsOnlyWhatWatchNames(t *testing.T) {
	skipUnderRace(t)
	forEachWatcher(t, func(t *testing.T, watcher string) {
		w := newWorld(t)
		for _, c := range []struct {
			args plugin.Args
			want string
		}{
			{watching(argsFor(watcher, "secrets"), "configmaps"), "the argument watch does not name; to allow that, add secrets to it"},
			{watching(argsFor(watcher, ""), "storageclasses.storage.k8s.io"), `watch: "storageclasses.storage.k8s.io" is not a resource; write PLURAL.VERSION.GROUP`},
			{argsFor(watcher, "Pod"), `"Pod" is not a resource`},
			{watching(argsFor(watcher, "widgets.v1.example.com"), "widgets.v1.example.com"), "watching widgets.v1.example.com: the scheduler has no kubeconfig"},
		} {
			if _, err := plugin.New(w.ctx, "Guest", c.args, w.handle); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got the error %v, want one with %q", err, c.want)
			}
		}
		p := w.load(argsFor(watcher, "namespaces"))
		if got := w.ask(p, "watch"); !strings.Contains(got, "after it had started; do that in the constructor") {
			t.Errorf("a late watch gave %q", got)
		}
	})
}

func newWidget(name, version string) *unstructured.Unstructured {
	widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "spec": map[string]any{"size": int64(3), "share": 0.25}}}
	widget.SetNamespace("default")
	widget.SetName(name)
	widget.SetLabels(map[string]string{"version": version})
	return widget
}

// withKubeConfig gives a handle an API server.
type withKubeConfig struct {
	fwk.Handle
	config *rest.Config
}

func (h withKubeConfig) KubeConfig() *rest.Config { return h.config }

func TestAGuestWatchesACustomResource(t *testing.T) {
	const widgets = "widgets.v1.example.com"
	forEachWatcher(t, func(t *testing.T, watcher string) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			store := must(apistore.New(w.ctx))
			handle := withKubeConfig{w.handle, store.Config()}
			args := watching(argsFor(watcher, widgets), widgets)
			if _, err := plugin.New(w.ctx, "Guest", args, handle); err == nil || !strings.Contains(err.Error(), "watching "+widgets+": the API server does not have it") {
				t.Errorf("without the resource, the error is %v", err)
			}

			check(t, store.Put(newWidget("a", "1")))
			p := must(plugin.New(w.ctx, "Guest", args, handle))
			defer func() { check(t, p.Close()) }()
			w.wantAnswer(p, "get a spec", "{share:0.25,size:3}")
			check(t, store.Put(newWidget("b", "2")))
			check(t, store.Remove(newWidget("a", "1")))
			synctest.Wait()
			w.wantAnswer(p, "changes", "a:>1 b:>2 a:1>")
			w.wantAnswer(p, "list version 2", "default/b")
			if got := w.ask(p, "json b"); !strings.Contains(got, `"spec":{"share":0.25,"size":3}`) {
				t.Errorf("the object's JSON is %s", got)
			}
		})
	})
}

func TestAHintGetsACustomObjectOnlyIfWatchNamesIt(t *testing.T) {
	skipUnderRace(t)
	forEachWatcher(t, func(t *testing.T, watcher string) {
		w := newWorld(t)
		for resource, want := range map[string]fwk.QueueingHint{"widgets.v1.example.com": fwk.Queue, "gadgets.v1.example.com": fwk.QueueSkip} {
			p := w.load(watching(argsFor(watcher, ""), resource))
			hint := must(p.EventsToRegister(w.ctx))[0].QueueingHintFn
			if got := must(hint(w.logger, newPod("p"), nil, newWidget("w", "open"))); got != want {
				t.Errorf("with %s, the hint is %v, want %v", resource, got, want)
			}
			if got := must(hint(w.logger, newPod("p"), nil, newWidget("w", "shut"))); got != fwk.QueueSkip {
				t.Errorf("with %s, the hint for another object is %v", resource, got)
			}
		}
	})
}

func TestAChangeReachesAnIdleGuestWhichActivatesAPod(t *testing.T) {
	forEachWatcher(t, func(t *testing.T, watcher string) {
		args := watching(argsFor(watcher, "pending configmaps"), "configmaps")
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, args, []int{0}, onNode("running", "node-0"))
			c.create(newPod("p", "needs", "key"))
			c.awaitEvent("its object is missing")
			c.create(newPod("asker", "ask", "pending"))
			time.Sleep(time.Minute) // The pod's back-off ends, and no event is registered for config maps.
			began := time.Now()
			must(c.client.CoreV1().ConfigMaps("default").Create(c.ctx, newConfigMap("default", "key", "wake"), metav1.CreateOptions{}))
			c.awaitBound("p")
			if took := time.Since(began); took > 100*time.Millisecond {
				t.Errorf("the pod was bound after %v on the fake clock", took)
			}
			status := c.scheduler.Profiles[v1.DefaultSchedulerName].PreEnqueuePlugins()
			synctest.Wait()
			wantStatus(t, "the pending pods", status[len(status)-1].PreEnqueue(c.ctx, newPod("q", "ask", "pending")), "Unschedulable: default/asker")
		})
	})
}

func TestAGuestTicksWithoutPods(t *testing.T) {
	forEachWatcher(t, func(t *testing.T, watcher string) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			p := must(plugin.New(w.ctx, "Guest", argsFor(watcher, "tick"), w.handle))
			time.Sleep(3500 * time.Millisecond)
			w.wantAnswer(p, "ticks", "3")
			w.ask(p, "panic")
			time.Sleep(2 * time.Second)
			w.wantAnswer(p, "ticks", "2")
			check(t, p.Close())
			calls := p.Stats().GuestCalls
			time.Sleep(time.Minute)
			if p.Stats().GuestCalls != calls {
				t.Error("a closed guest still ticks")
			}
		})
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, argsFor(watcher, "tick pending"), []int{0})
			c.create(newPod("p", "ticks", "5"))
			c.awaitEvent("it is too early")
			c.awaitBound("p")
		})
	})
}
