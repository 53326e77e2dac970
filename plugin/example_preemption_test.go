package plugin_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	"k8s.io/kubernetes/pkg/features"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/internal/examplepreemption"
	"github.com/schedbench/schedbench/plugin"
)

func TestExamplePreemptionGivesTheSameAnswersAsItsTwin(t *testing.T) {
	situations := []string{"evict", "patch", "PostFilter: Success", "PostFilter: Unschedulable", "PostFilter: UnschedulableAndUnresolvable",
		"PreEnqueue: UnschedulableAndUnresolvable", "a nominated pod", "an exempt victim", "a broken budget"}
	runExampleHistories(t, "preemption", situations, func(t *testing.T, guest string, seed int, seen *tally) {
		async := seed%3 > 0
		featuregatetesting.SetFeatureGateDuringTest(t, utilfeature.DefaultFeatureGate, features.SchedulerAsyncPreemption, async)
		synctest.Test(t, func(t *testing.T) {
			runPreemptionHistory(&preemptionHistory{exampleHistory: newExampleHistory(t, seed, seen), async: async}, argsFor(guest, ""))
		})
	})
}

type preemptionHistory struct {
	*exampleHistory
	async bool
	// budgets has the disruptions that each app's budget allows.
	budgets sync.Map
}

const preemptionNodes = 6

func runPreemptionHistory(h *preemptionHistory, args plugin.Args) {
	for i := range preemptionNodes {
		h.putNodeOf(i)
		for range 3 {
			pod := h.newVariedPod(1, pick[int32](h.generator, 0, 1, 2))
			pod.Spec.NodeName = fmt.Sprint("node-", i)
			check(h.t, h.store.Put(pod))
		}
	}
	h.store.OnWrite(h.countVictim)
	first := configv1.PluginSet{Enabled: []configv1.Plugin{{Name: examplepreemption.Name}}}
	h.start(examplepreemption.Name, &configv1.Plugins{MultiPoint: first, PostFilter: first}, func(ctx context.Context, handle fwk.Handle) fwk.Plugin {
		h.native = must(examplepreemption.New(ctx, nil, evictingHandle{handle, actor{h.exampleHistory, true}, h.async}))
		h.wasm = must(plugin.New(ctx, examplepreemption.Name, args, evictingHandle{handle, actor{h.exampleHistory, false}, h.async}))
		return preemptionComparer{examplePair{h.exampleHistory}, h.native.(*examplepreemption.Plugin)}
	})
	h.changeBudget()
	for range 25 {
		h.awaitTurn()
		pick(h.generator, h.addPods, h.addPods, h.addPods, h.changeBudget, h.changeNode, h.removePods)()
		// A short pause leaves evictions under way, and a long one lets failed pods be tried again.
		time.Sleep(pick(h.generator, 0, 30*time.Millisecond, 2*time.Second))
	}
	h.finish()
}

func (h *preemptionHistory) putNodeOf(number int) {
	name := fmt.Sprint("node-", number)
	node := newSizedNode(name, 3+h.Int64N(2))
	node.Labels = map[string]string{v1.LabelHostname: name, v1.LabelTopologyZone: fmt.Sprint(number % 3)}
	if h.IntN(2) == 0 {
		node.Status.Images = []v1.ContainerImage{{Names: []string{"app:latest"}, SizeBytes: h.Int64N(2000 << 20)}}
	}
	check(h.t, h.store.Put(node))
}

func (h *preemptionHistory) changeNode() { h.putNodeOf(h.IntN(preemptionNodes)) }

func (h *preemptionHistory) anyApp() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(h.generator, "a", "b", "c")}}
}

// newVariedPod returns a pod that some of the default filters and scorers have something to say about.
func (h *preemptionHistory) newVariedPod(cores int64, priority int32) *v1.Pod {
	pod := h.newPodOf(cores, priority)
	pod.Labels = h.anyApp().MatchLabels
	pod.Spec.Containers[0].Image = pick(h.generator, "app:latest", "other:latest")
	if h.IntN(5) == 0 {
		pod.Labels[examplepreemption.ExemptLabel] = ""
	}
	switch h.IntN(8) {
	case 0:
		pod.Spec.NodeSelector = map[string]string{v1.LabelTopologyZone: fmt.Sprint(h.IntN(3))}
	case 1, 2:
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			TopologyKey: v1.LabelTopologyZone, MaxSkew: 1, LabelSelector: h.anyApp(), WhenUnsatisfiable: pick(h.generator, v1.DoNotSchedule, v1.ScheduleAnyway),
		}}
	case 3:
		pod.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{
			{Weight: 10, PodAffinityTerm: v1.PodAffinityTerm{TopologyKey: v1.LabelHostname, LabelSelector: h.anyApp()}},
		}}}
	case 4:
		pod.Spec.PreemptionPolicy = new(pick(h.generator, v1.PreemptNever, v1.PreemptLowerPriority))
	}
	return pod
}

func (h *preemptionHistory) addPods() {
	for range 1 + h.IntN(2) {
		pod := h.newVariedPod(1+h.Int64N(3), pick[int32](h.generator, 0, 1, 2, 3, 4, 5, scheduling.SystemCriticalPriority))
		check(h.t, h.store.Put(pod))
	}
}

func (h *preemptionHistory) changeBudget() {
	selector := h.anyApp()
	allowed := h.Int32N(2)
	h.budgets.Store(selector.MatchLabels["app"], allowed)
	check(h.t, h.store.Put(&policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: selector.MatchLabels["app"]},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed},
	}))
}

// removePods ends those that are terminating, and a few others.
func (h *preemptionHistory) removePods() {
	for _, pod := range h.storedPods() {
		if h.IntN(8) == 0 || pod.DeletionTimestamp != nil {
			check(h.t, h.store.Remove(pod))
		}
	}
}

// countVictim runs under the store's lock.
func (h *preemptionHistory) countVictim(write apistore.Write) {
	if write.Verb != apistore.Delete {
		return
	}
	if allowed, ok := h.budgets.Load(write.Old.GetLabels()["app"]); ok && allowed == int32(0) {
		h.tally.add("a broken budget")
	}
	if _, exempt := write.Old.GetLabels()[examplepreemption.ExemptLabel]; exempt {
		h.tally.add("an exempt victim")
	}
}

// evictingHandle notes the pods that a plugin patches and deletes. Only the twin's requests reach the store.
type evictingHandle struct {
	fwk.Handle
	actor
	async bool
}

func (h evictingHandle) ClientSet() kubernetes.Interface {
	return evictingClient{h.Handle.ClientSet(), h}
}

type evictingClient struct {
	kubernetes.Interface
	handle evictingHandle
}

func (c evictingClient) CoreV1() corev1client.CoreV1Interface {
	return evictingCore{c.Interface.CoreV1(), c.handle}
}

type evictingCore struct {
	corev1client.CoreV1Interface
	handle evictingHandle
}

func (c evictingCore) Pods(namespace string) corev1client.PodInterface {
	return evictingPods{c.CoreV1Interface.Pods(namespace), c.handle}
}

type evictingPods struct {
	corev1client.PodInterface
	handle evictingHandle
}

func (p evictingPods) Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (*v1.Pod, error) {
	p.handle.note("patch", name+" "+string(patch), nil)
	if !p.handle.isNative {
		return p.Get(ctx, name, metav1.GetOptions{}) // It fails too if the pod is gone.
	}
	return p.PodInterface.Patch(ctx, name, kind, patch, options, subresources...)
}

func (p evictingPods) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	p.handle.note("evict", name, nil)
	if p.handle.async {
		// Other pods are tried meanwhile. The last victim goes after the others, and neither time is a turn.
		time.Sleep(2*slotLength + 3*time.Millisecond)
		defer letOthersRun()
	}
	if !p.handle.isNative {
		return nil
	}
	return p.PodInterface.Delete(ctx, name, options)
}

// letOthersRun returns once all goroutines are blocked. Without it, PreEnqueue could find one plugin's evictions further on than the other's.
func letOthersRun() { time.Sleep(time.Microsecond) }

// preemptionComparer passes each call to both plugins, and gives the scheduler the twin's answer.
type preemptionComparer struct {
	examplePair
	native *examplepreemption.Plugin
}

func (c preemptionComparer) PreEnqueue(ctx context.Context, pod *v1.Pod) *fwk.Status {
	native := c.native.PreEnqueue(ctx, pod)
	c.h.compare("PreEnqueue: "+native.Code().String(), pod.Name, describe(native), describe(c.h.wasm.PreEnqueue(ctx, pod)))
	return native
}

// PreFilter is how the host learns of a cycle.
func (c preemptionComparer) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	return c.h.wasm.PreFilter(ctx, state, pod, nodes)
}

func (preemptionComparer) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

func (c preemptionComparer) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	c.h.awaitTurn()
	if pod.Status.NominatedNodeName != "" {
		c.h.tally.add("a nominated pod")
	}
	got, wasm := c.h.wasm.PostFilter(ctx, state, pod, statuses) // It goes first, since the twin changes the cluster.
	want, native := c.native.PostFilter(ctx, state, pod, statuses)
	letOthersRun()
	c.h.compare("PostFilter: "+native.Code().String(), pod.Name, []any{want, describe(native)}, []any{got, describe(wasm)})
	return want, native
}
