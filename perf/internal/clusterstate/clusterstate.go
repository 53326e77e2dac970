// Package clusterstate is what a plugin sees of a cluster when there is no scheduler: the
// scheduler's own cache, snapshot, queue and framework handle, over objects in memory.
// Package arm makes one for each arm that runs without a scheduler.
//
// Make a [State], give its Handle to the plugins' factories, and call [State.StartInformers].
// After a change, [State.Update] shows it in the snapshot, and [State.Settle] in the informers.
package clusterstate

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// State is a cluster's objects. One goroutine may change it while another updates and reads it.
type State struct {
	// Handle is for the factories of plugins that run on their own, outside a [Profile].
	Handle fwk.Handle

	ctx      context.Context
	logger   klog.Logger
	cache    schedulercache.Cache
	snapshot *schedulercache.Snapshot
	// queue holds the pending pods and their nominations. Nothing is ever popped from it.
	queue     *queue.PriorityQueue
	store     *apistore.Store
	informers *informerFactory
	devices   func() (fwk.SharedDRAManager, error)
	// empty is a framework without plugins. Like every other of the state, it has the waiting pods.
	empty framework.Framework
	// options tie a framework to the state.
	options []frameworkruntime.Option
	effects effects

	// unsettled is set when an informer may not have seen a change yet.
	unsettled atomic.Bool
	// patience is for how long [State.Drain] waits at most.
	patience atomic.Int64

	mu    sync.Mutex
	nodes map[string]*v1.Node
	// pods are the pending and bound ones, as the API server has them.
	pods map[cache.ObjectName]*v1.Pod
	// served is set once the store has the nodes and pods too. See [State.serve].
	served bool
	// failure is the first error that had no caller to go to. [State.Update] returns it.
	failure error
}

// New returns a cluster state with the given namespaces and other objects, and no nodes. It lasts as long as ctx.
func New(ctx context.Context, namespaces []*v1.Namespace, others ...apiobjects.Object) (*State, error) {
	metrics.Register() // The cache and the parallelizer report to them.
	store, err := apistore.New(ctx)
	if err != nil {
		return nil, err
	}
	gates := utilfeature.DefaultFeatureGate
	w := &State{
		ctx:      ctx,
		logger:   klog.FromContext(ctx),
		cache:    schedulercache.New(ctx, nil, gates.Enabled(features.GenericWorkload), gates.Enabled(features.CompositePodGroup)),
		snapshot: schedulercache.NewEmptySnapshot(),
		store:    store,
		nodes:    map[string]*v1.Node{},
		pods:     map[cache.ObjectName]*v1.Pod{},
	}
	w.patience.Store(int64(mostPatience))
	w.informers = &informerFactory{SharedInformerFactory: informers.NewSharedInformerFactory(store.Client(), 0), state: w}
	w.devices = sync.OnceValues(w.newDeviceManager)
	store.OnWrite(w.noteWrite)
	for _, namespace := range namespaces {
		if err := w.Put(namespace); err != nil {
			return nil, err
		}
	}
	for _, object := range others {
		if err := w.Put(object); err != nil {
			return nil, err
		}
	}
	recorder := metrics.NewMetricsAsyncRecorder(1000, time.Second, ctx.Done())
	// The queue asks its factory for informers that it has no use for here, so that one is never started.
	w.queue = queue.NewPriorityQueue((&queuesort.PrioritySort{}).Less, informers.NewSharedInformerFactory(store.Client(), 0),
		queue.WithPodLister(nil), queue.WithMetricsRecorder(recorder))
	w.options = []frameworkruntime.Option{
		frameworkruntime.WithSnapshotSharedLister(w.snapshot),
		frameworkruntime.WithMutableSnapshotLister(w.snapshot),
		frameworkruntime.WithClientSet(store.Client()),
		frameworkruntime.WithInformerFactory(w.informers),
		frameworkruntime.WithPodGroupManager(w.cache),
		frameworkruntime.WithPodNominator(w.queue),
		frameworkruntime.WithPodActivator(w.queue),
		frameworkruntime.WithEventRecorder(&events.FakeRecorder{}),
		frameworkruntime.WithMetricsRecorder(recorder),
		frameworkruntime.WithWaitingPods(frameworkruntime.NewWaitingPodsMap()),
		frameworkruntime.WithPodsInPreBind(frameworkruntime.NewPodsInPreBindMap()),
	}
	w.empty, err = frameworkruntime.NewFramework(ctx, nil, &config.KubeSchedulerProfile{SchedulerName: v1.DefaultSchedulerName}, w.options...)
	w.Handle = loneHandle{handle{w.empty, w}}
	return w, err
}

// Update brings the snapshot up to date, as the scheduler does before each
// cycle, and returns its nodes.
func (w *State) Update() ([]fwk.NodeInfo, error) {
	w.mu.Lock()
	failure := w.failure
	w.mu.Unlock()
	if err := errors.Join(failure, w.cache.UpdateSnapshot(w.logger, w.snapshot)); err != nil {
		return nil, err
	}
	return w.snapshot.List()
}

// Put creates or replaces a copy of an object that is neither a node nor a pod.
func (w *State) Put(object apiobjects.Object) error {
	object = object.DeepCopyObject().(apiobjects.Object)
	old, _ := w.store.Get(object)
	if err := w.store.Put(object); err != nil {
		return err
	}
	if group, ok := object.(*schedulingv1beta1.PodGroup); ok {
		if oldGroup, replaces := old.(*schedulingv1beta1.PodGroup); replaces {
			w.cache.UpdatePodGroup(w.logger, oldGroup, group)
		} else {
			w.cache.AddPodGroup(group)
		}
	}
	return w.changed(object)
}

// Remove deletes an object that is neither a node nor a pod, if it exists.
func (w *State) Remove(object apiobjects.Object) error {
	if group, ok := object.(*schedulingv1beta1.PodGroup); ok {
		w.cache.RemovePodGroup(w.logger, group)
	}
	return errors.Join(w.store.Remove(object), w.changed(object))
}

// SetNode adds a node, or replaces the one of the same name.
func (w *State) SetNode(node *v1.Node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old, ok := w.nodes[node.Name]; ok {
		w.cache.UpdateNode(w.logger, old, node)
	} else {
		w.cache.AddNode(w.logger, node)
	}
	w.nodes[node.Name] = node
	publish(w, node)
}

// HasNode reports whether there is a node of that name.
func (w *State) HasNode(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.nodes[name] != nil
}

// DeleteNode removes the named node, if there is one.
func (w *State) DeleteNode(name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	node, ok := w.nodes[name]
	if !ok {
		return nil
	}
	delete(w.nodes, name)
	w.withdraw(node)
	return w.cache.RemoveNode(w.logger, node)
}
