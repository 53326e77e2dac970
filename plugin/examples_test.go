package plugin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	configtesting "k8s.io/kubernetes/pkg/scheduler/apis/config/testing"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/plugin"
)

// This file has what the differential tests of the two examples share. As in [comparer], one scheduler
// calls both the guest and its native twin. But these also act: they activate, allow, reject and evict
// pods. So each has a handle that notes its actions, and only the twin's are carried out.

// The fake clock is divided into slots. A call or a change to the cluster has one to itself, so that
// both plugins see the same cluster. Periodic timers fire as a slot begins.
const (
	slotLength = 10 * time.Millisecond
	// turnOffset is when, in its slot, a call is made.
	turnOffset = time.Millisecond
	// actionsOffset is when actions are compared. A guest that is idle has heard of the slot's change by then.
	actionsOffset = 8 * time.Millisecond
)

// exampleHistory is a cluster whose scheduler runs an example and its twin.
type exampleHistory struct {
	*generator
	t     *testing.T
	ctx   context.Context
	tally *tally
	store *apistore.Store
	// announced feeds the scheduler's own informer of custom resources. It is apart from store, so that a test can decide which is ahead.
	announced *apistore.Store
	native    fwk.Plugin
	wasm      *plugin.Plugin
	scheduler *scheduler.Scheduler

	mu       sync.Mutex
	lastTurn time.Time
	// nativeActions and wasmActions are those of the present slot, and deferred carries the twin's out.
	nativeActions, wasmActions sets.Set[string]
	deferred                   []func()
}

// runExampleHistories runs one for each seed, and checks that they had all the situations.
func runExampleHistories(t *testing.T, example string, situations []string, run func(t *testing.T, guest string, seed int, seen *tally)) {
	if testing.Short() || raceDetector {
		t.Skip("slow: runs the scheduler through some hundred cycles")
	}
	guest := buildGuest("../guests/examples/" + example)
	seen := &tally{counts: map[string]int{}}
	for seed := range *histories {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { run(t, guest, seed, seen) })
	}
	t.Log(seen.counts)
	for _, what := range situations {
		if seen.counts[what] == 0 {
			t.Errorf("no history had %s", what)
		}
	}
}

func newExampleHistory(t *testing.T, seed int, seen *tally) *exampleHistory {
	ctx := klog.NewContext(t.Context(), klog.Logger{})
	return &exampleHistory{generator: newGenerator(uint64(seed)), t: t, ctx: ctx, tally: seen, store: must(apistore.New(ctx)), announced: must(apistore.New(ctx)),
		nativeActions: sets.New[string](), wasmActions: sets.New[string]()}
}

// start runs the scheduler until the test ends. The factory sets native and wasm, and returns the plugin that calls both.
func (h *exampleHistory) start(name string, plugins *configv1.Plugins, factory func(context.Context, fwk.Handle) fwk.Plugin) {
	// PodTopologySpread signs no pod, and so keeps later plugins from being asked, unless it has no default constraints.
	spread := configv1.PluginConfig{Name: "PodTopologySpread", Args: runtime.RawExtension{Object: &configv1.PodTopologySpreadArgs{DefaultingType: configv1.ListDefaulting}}}
	config := configtesting.V1ToInternalWithDefaults(h.t, configv1.KubeSchedulerConfiguration{
		Profiles: []configv1.KubeSchedulerProfile{{SchedulerName: new(v1.DefaultSchedulerName), Plugins: plugins, PluginConfig: []configv1.PluginConfig{spread}}},
	})
	registry := frameworkruntime.Registry{name: func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		return factory(ctx, handle), nil
	}}
	shared := informers.NewSharedInformerFactory(h.store.Client(), 0)
	custom := dynamicinformer.NewDynamicSharedInformerFactory(h.announced.Dynamic(), 0)
	h.scheduler = must(scheduler.New(h.ctx, h.store.Client(), shared, custom, func(string) events.EventRecorderLogger { return &events.FakeRecorder{} },
		scheduler.WithProfiles(config.Profiles...), scheduler.WithFrameworkOutOfTreeRegistry(registry), scheduler.WithKubeConfig(h.store.Config())))
	shared.Start(h.ctx.Done())
	custom.Start(h.ctx.Done())
	synctest.Wait()
	var running sync.WaitGroup
	running.Go(func() { h.scheduler.Run(h.ctx) })
	running.Go(h.compareActions)
	h.t.Cleanup(running.Wait)
}

// finish deletes all pods, since no call may reach the plugins after they are closed.
func (h *exampleHistory) finish() {
	h.awaitTurn()
	for _, pod := range h.storedPods() {
		check(h.t, h.store.Remove(pod))
	}
	time.Sleep(10 * time.Second)
	if stats := h.wasm.Stats(); stats.Faults > 0 {
		h.t.Errorf("the guest failed %d times: %s", stats.Faults, stats.LastFault)
	}
}

// awaitTurn waits for a slot that nothing else has. It must not be called under the queue's lock.
func (h *exampleHistory) awaitTurn() {
	h.mu.Lock()
	turn := time.Now().Truncate(slotLength).Add(slotLength + turnOffset)
	if !turn.After(h.lastTurn) {
		turn = h.lastTurn.Add(slotLength)
	}
	h.lastTurn = turn
	h.mu.Unlock()
	time.Sleep(time.Until(turn))
}

func (h *exampleHistory) compare(what, subject string, native, wasm any) {
	const maxReported = 3
	h.tally.add(what)
	want, got := string(must(json.Marshal(native))), string(must(json.Marshal(wasm)))
	if got != want && h.tally.add("differences in "+what) <= maxReported {
		h.t.Errorf("%s of %s:\nnative %s\nwasm   %s", what, subject, want, got)
	}
}

// actor is the side of a handle that notes what its plugin does.
type actor struct {
	history  *exampleHistory
	isNative bool
}

// note records an action. carryOut, which may be nil, runs at the end of the slot if the action is the twin's.
func (a actor) note(verb, details string, carryOut func()) {
	h := a.history
	h.mu.Lock()
	defer h.mu.Unlock()
	if !a.isNative {
		h.wasmActions.Insert(verb + " " + details)
		return
	}
	h.tally.add(verb)
	h.nativeActions.Insert(verb + " " + details)
	if carryOut != nil {
		h.deferred = append(h.deferred, carryOut)
	}
}

func (h *exampleHistory) compareActions() {
	time.Sleep(time.Until(time.Now().Truncate(slotLength).Add(actionsOffset)))
	for ; h.ctx.Err() == nil; time.Sleep(slotLength) {
		h.mu.Lock()
		native, wasm, deferred := sets.List(h.nativeActions), sets.List(h.wasmActions), h.deferred
		clear(h.nativeActions)
		clear(h.wasmActions)
		h.deferred = nil
		h.mu.Unlock()
		if len(native)+len(wasm) > 0 {
			h.compare("the actions", time.Now().Format("04:05.000"), native, wasm)
		}
		for _, carryOut := range deferred {
			carryOut()
		}
	}
}

// examplePair has the methods that both examples' comparers have.
type examplePair struct{ h *exampleHistory }

func (p examplePair) Name() string { return p.h.native.Name() }

func (p examplePair) Close() error {
	err := p.h.wasm.Close()
	if closer, ok := p.h.native.(io.Closer); ok {
		return errors.Join(err, closer.Close())
	}
	return err
}

func (p examplePair) EventsToRegister(ctx context.Context) ([]fwk.ClusterEventWithHint, error) {
	registered := must(p.h.native.(fwk.EnqueueExtensions).EventsToRegister(ctx))
	wasmEvents := must(p.h.wasm.EventsToRegister(ctx))
	if !slices.EqualFunc(registered, wasmEvents, func(a, b fwk.ClusterEventWithHint) bool { return a.Event == b.Event }) {
		return nil, fmt.Errorf("the twin has the events %v, and the guest %v", registered, wasmEvents)
	}
	for i, event := range registered {
		registered[i].QueueingHintFn = func(logger klog.Logger, pod *v1.Pod, before, after any) (fwk.QueueingHint, error) {
			want := must(event.QueueingHintFn(logger, pod, before, after))
			got, err := wasmEvents[i].QueueingHintFn(logger, pod, before, after)
			p.h.compare("the hint "+want.String(), pod.Name, fmt.Sprint(want, nil), fmt.Sprint(got, err))
			return want, nil
		}
	}
	return registered, nil
}

// storedPods returns objects that must not be changed.
func (h *exampleHistory) storedPods() (pods []*v1.Pod) {
	for _, object := range must(h.store.List(&v1.Pod{})) {
		pods = append(pods, object.(*v1.Pod))
	}
	return pods
}

func newSizedNode(name string, cores int64) *v1.Node {
	node := newNode(name)
	node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: resource.MustParse("1000"), v1.ResourceCPU: *resource.NewQuantity(cores, resource.DecimalSI)}
	return node
}

// newPodOf returns a pod that asks for so many cores.
func (h *exampleHistory) newPodOf(cores int64, priority int32) *v1.Pod {
	h.pods++
	pod := newPod(fmt.Sprint("pod-", h.pods))
	pod.Labels = map[string]string{}
	pod.Spec.SchedulerName = v1.DefaultSchedulerName
	pod.Spec.Priority = &priority
	pod.Spec.Containers = []v1.Container{{Name: "main", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(cores, resource.DecimalSI)}}}}
	// Preemption orders victims of one priority by this.
	pod.Status.StartTime = &metav1.Time{Time: time.Unix(int64(h.IntN(100)*1000+h.pods), 0)}
	if h.IntN(4) == 0 {
		pod.Finalizers = []string{"example.com/slow"} // It terminates until a test removes it.
	}
	return pod
}
