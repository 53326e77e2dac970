package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/internal/examplegang"
	"github.com/schedbench/schedbench/plugin"
)

func TestExampleGangGivesTheSameAnswersAsItsTwin(t *testing.T) {
	situations := []string{"Less", "SignPod", "the hint Queue", "the hint QueueSkip", "activate", "allow", "reject", "Permit: Wait", "Permit: Success", "a timeout",
		"a missing gang", "too few members", "a pause", "a deleted gang with waiting members", "a deleted pod that waited", "a failed binding", "a bound gang"}
	runExampleHistories(t, "gang", situations, func(t *testing.T, guest string, seed int, seen *tally) {
		args := watching(argsFor(guest, `{"pauseSeconds": 2}`), examplegang.Resource)
		synctest.Test(t, func(t *testing.T) {
			runGangHistory(&gangHistory{exampleHistory: newExampleHistory(t, seed, seen)}, args)
		})
	})
}

type gangHistory struct {
	*exampleHistory
	// keys are the gangs that pods have named so far.
	keys []cache.ObjectName
	// refused has the pods whose next binding fails.
	refused sync.Map
}

func runGangHistory(h *gangHistory, args plugin.Args) {
	for i := range 3 {
		check(h.t, h.store.Put(newSizedNode(fmt.Sprint("node-", i), 3+h.Int64N(4))))
	}
	check(h.t, h.store.Put(newGang(cache.NewObjectName("default", "unused"), 1, 1))) // The store learns of the resource.
	first := configv1.PluginSet{Enabled: []configv1.Plugin{{Name: examplegang.Name}}}
	plugins := &configv1.Plugins{MultiPoint: first, Bind: first}
	plugins.MultiPoint.Disabled = []configv1.Plugin{{Name: "PrioritySort"}}
	h.start(examplegang.Name, plugins, func(ctx context.Context, handle fwk.Handle) fwk.Plugin {
		h.native = must(examplegang.New(ctx, &runtime.Unknown{Raw: []byte(args.GuestConfig)}, gangHandle{handle, actor{h.exampleHistory, true}}))
		h.wasm = must(plugin.New(ctx, examplegang.Name, args, gangHandle{handle, actor{h.exampleHistory, false}}))
		return gangComparer{examplePair{h.exampleHistory}, h, h.native.(*examplegang.Plugin)}
	})
	h.addGang()
	for range 25 {
		pick(h.generator, h.addGang, h.addGang, h.addPod, h.addPod, h.changeGang, h.changeGang, h.deleteGang, h.deleteGang, h.deletePods, h.relabelPod)()
		// The pauses leave a gang half placed, waiting, or timed out.
		time.Sleep(pick(h.generator, 0, 50*time.Millisecond, 500*time.Millisecond, 2*time.Second))
	}
	h.checkThatNoPodIsStuck()
	h.finish()
}

func newGang(key cache.ObjectName, size, timeoutSeconds int64) *unstructured.Unstructured {
	gang := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.schedbench.dev/v1", "kind": "Gang", "spec": map[string]any{"size": size, "timeoutSeconds": timeoutSeconds},
	}}
	gang.SetNamespace(key.Namespace)
	gang.SetName(key.Name)
	gang.SetCreationTimestamp(metav1.NewTime(time.Now().Truncate(10 * time.Second))) // Gangs of one age are sorted by name.
	return gang
}

// putGang changes both stores, in either order. The gap is long enough for a pod to be tried on the word of the first.
func (h *gangHistory) putGang(key cache.ObjectName, size int64) {
	gang := newGang(key, size, 1+h.Int64N(3))
	if old, exists := h.store.Get(gang); exists {
		gang.SetCreationTimestamp(old.GetCreationTimestamp())
	}
	stores := []*apistore.Store{h.store, h.announced}
	h.Shuffle(len(stores), func(i, j int) { stores[i], stores[j] = stores[j], stores[i] })
	for _, store := range stores {
		h.awaitTurn()
		check(h.t, store.Put(gang.DeepCopy()))
		time.Sleep(100 * time.Millisecond)
	}
}

// addGang creates a Gang and about as many pods as it needs, in either order. Two gangs share each name.
func (h *gangHistory) addGang() {
	key := cache.NewObjectName([]string{"default", "other"}[len(h.keys)%2], fmt.Sprint("gang-", len(h.keys)/2))
	h.keys = append(h.keys, key)
	size := 1 + h.Int64N(5)
	isLate := h.IntN(2) == 0
	if !isLate {
		h.putGang(key, size)
	}
	h.awaitTurn()
	priority := pick[int32](h.generator, 0, 0, 1)
	for range size + pick[int64](h.generator, -1, 0, 0, 0, 1) {
		h.putMember(key, priority)
	}
	if isLate {
		time.Sleep(200 * time.Millisecond)
		h.putGang(key, size)
	}
}

func (h *gangHistory) putMember(key cache.ObjectName, priority int32) {
	// Until the history's end, the largest pod fits nowhere and keeps its gang waiting.
	pod := h.newPodOf(pick[int64](h.generator, 1, 1, 1, 2, 10), priority)
	pod.Namespace = key.Namespace
	pod.Labels[examplegang.Label] = key.Name
	if h.IntN(12) == 0 {
		h.refused.Store(pod.Name, true)
	}
	check(h.t, h.store.Put(pod))
}

// recentKey returns one of the last gangs, which are the likeliest to be waiting.
func (h *gangHistory) recentKey() cache.ObjectName {
	return pick(h.generator, h.keys[max(len(h.keys)-2, 0):]...)
}

// addPod adds a member, or a pod of no gang.
func (h *gangHistory) addPod() {
	h.awaitTurn()
	h.putMember(pick(h.generator, h.recentKey(), cache.NewObjectName("default", "")), pick[int32](h.generator, 0, 0, 2))
}

func (h *gangHistory) changeGang() { h.putGang(h.recentKey(), 1+h.Int64N(5)) }

func (h *gangHistory) deleteGang() {
	gang := newGang(h.recentKey(), 0, 0)
	h.awaitTurn()
	check(h.t, errors.Join(h.store.Remove(gang), h.announced.Remove(gang)))
}

// deletePods deletes some pods of every state. Those with a finalizer stay, terminating, until they are deleted again.
func (h *gangHistory) deletePods() {
	h.awaitTurn()
	for _, pod := range h.storedPods() {
		if pod.DeletionTimestamp != nil {
			check(h.t, h.store.Remove(pod))
		} else if h.IntN(3) == 0 {
			if h.scheduler.Profiles[v1.DefaultSchedulerName].GetWaitingPod(pod.UID) != nil {
				h.tally.add("a deleted pod that waited")
			}
			check(h.t, h.store.Client().CoreV1().Pods(pod.Namespace).Delete(h.ctx, pod.Name, metav1.DeleteOptions{}))
		}
	}
}

func (h *gangHistory) relabelPod() {
	h.awaitTurn()
	if pods := h.storedPods(); len(pods) > 0 {
		pod := pick(h.generator, pods...).DeepCopy()
		pod.Labels[examplegang.Label] = h.recentKey().Name
		check(h.t, h.store.Put(pod))
	}
}

// checkThatNoPodIsStuck makes room for all pods. Every gang that has enough of
// them must then be bound, long before the queue would try them again by itself.
func (h *gangHistory) checkThatNoPodIsStuck() {
	h.awaitTurn()
	check(h.t, h.store.Put(newSizedNode("large", 10_000)))
	time.Sleep(20 * time.Second)
	gangs := map[cache.ObjectName][]*v1.Pod{}
	for _, pod := range h.storedPods() {
		if pod.DeletionTimestamp == nil {
			key := cache.NewObjectName(pod.Namespace, pod.Labels[examplegang.Label])
			gangs[key] = append(gangs[key], pod)
		}
	}
	for key, members := range gangs {
		gang, exists := h.store.Get(newGang(key, 0, 0))
		if !exists {
			continue
		}
		if size, _, _ := unstructured.NestedInt64(gang.(*unstructured.Unstructured).Object, "spec", "size"); int(size) > len(members) {
			continue
		}
		h.tally.add("a bound gang")
		for _, pod := range members {
			if pod.Spec.NodeName == "" {
				h.t.Errorf("%s of %s is stuck: %v", pod.Name, key, pod.Status.Conditions)
			}
		}
	}
}

// gangHandle notes what a plugin does to pending and waiting pods.
type gangHandle struct {
	fwk.Handle
	actor
}

func (h gangHandle) Activate(logger klog.Logger, pods map[string]*v1.Pod) {
	for key, pod := range pods {
		h.note("activate", key, func() { h.Handle.Activate(logger, map[string]*v1.Pod{key: pod}) })
	}
}

func (h gangHandle) GetWaitingPod(uid types.UID) fwk.WaitingPod {
	return notedWaitingPod{handle: h, uid: uid}
}

type notedWaitingPod struct {
	fwk.WaitingPod // The methods that the plugins do not call.
	handle         gangHandle
	uid            types.UID
}

func (w notedWaitingPod) note(verb, details string, act func(fwk.WaitingPod)) {
	w.handle.note(verb, string(w.uid)+" "+details, func() {
		if pod := w.handle.Handle.GetWaitingPod(w.uid); pod != nil {
			act(pod)
		}
	})
}

func (w notedWaitingPod) Allow(pluginName string) {
	w.note("allow", pluginName, func(pod fwk.WaitingPod) { pod.Allow(pluginName) })
}

func (w notedWaitingPod) Reject(pluginName, message string) bool {
	if message == "the gang was deleted" {
		w.handle.history.tally.add("a deleted gang with waiting members")
	}
	w.note("reject", pluginName+" "+message, func(pod fwk.WaitingPod) { pod.Reject(pluginName, message) })
	return true
}

// gangComparer passes each call to both plugins, and gives the scheduler the twin's answer.
type gangComparer struct {
	examplePair
	history *gangHistory
	native  *examplegang.Plugin
}

func (c gangComparer) Less(a, b fwk.QueuedEntityInfo) bool {
	want := c.native.Less(a, b)
	names := a.(*framework.QueuedPodInfo).Pod.Name + " and " + b.(*framework.QueuedPodInfo).Pod.Name
	c.h.compare("Less", names, want, c.h.wasm.ForFramework().(fwk.QueueSortPlugin).Less(a, b))
	return want
}

func (c gangComparer) SignPod(ctx context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	want, native := c.native.SignPod(ctx, pod)
	got, wasm := c.h.wasm.SignPod(ctx, pod)
	c.h.compare("SignPod", pod.Name, []any{signatureOf(want), describe(native)}, []any{signatureOf(got), describe(wasm)})
	return want, native
}

func (c gangComparer) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	c.h.awaitTurn()
	want, native := c.native.PreFilter(ctx, state, pod, nodes)
	got, wasm := c.h.wasm.PreFilter(ctx, state, pod, nodes)
	c.h.compare("PreFilter", pod.Name, []any{want, describe(native)}, []any{got, describe(wasm)})
	for words, situation := range map[string]string{"does not exist": "a missing gang", "of its": "too few members", "pauses": "a pause"} {
		if strings.Contains(native.Message(), words) {
			c.h.tally.add(situation)
		}
	}
	return want, native
}

func (gangComparer) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

func (c gangComparer) Reserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	native := c.native.Reserve(ctx, state, pod, node)
	c.h.compare("Reserve", pod.Name, describe(native), describe(c.h.wasm.Reserve(ctx, state, pod, node)))
	return native
}

// deadline is when a pod's wait at Permit ends. It is kept in the cycle's state.
type deadline struct{ time.Time }

const deadlineKey fwk.StateKey = "deadline"

func (d deadline) Clone() fwk.StateData { return d }

func (c gangComparer) Permit(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) (*fwk.Status, time.Duration) {
	c.h.awaitTurn()
	native, want := c.native.Permit(ctx, state, pod, node)
	wasm, got := c.h.wasm.Permit(ctx, state, pod, node)
	c.h.compare("Permit: "+native.Code().String(), pod.Name, []any{want, describe(native)}, []any{got, describe(wasm)})
	if native.IsWait() {
		state.Write(deadlineKey, deadline{time.Now().Add(want)})
	}
	return native, want
}

func (c gangComparer) Unreserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	if end, err := state.Read(deadlineKey); err == nil && end.(deadline).Equal(time.Now()) {
		c.h.tally.add("a timeout")
	}
	c.h.awaitTurn()
	c.native.Unreserve(ctx, state, pod, node)
	c.h.wasm.Unreserve(ctx, state, pod, node)
}

// Bind is neither plugin's. It only makes some bindings fail.
func (c gangComparer) Bind(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) *fwk.Status {
	if _, refused := c.history.refused.LoadAndDelete(pod.Name); refused {
		c.h.tally.add("a failed binding")
		return fwk.NewStatus(fwk.Error, "the API server is down")
	}
	return fwk.NewStatus(fwk.Skip)
}

// PostBind ends the host's cycle.
func (c gangComparer) PostBind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	c.h.wasm.PostBind(ctx, state, pod, node)
}
