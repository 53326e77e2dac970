// Package clusterstate is what a plugin sees of a cluster when there is no API
// server: the scheduler's own cache, snapshot and framework handle. Package arm
// makes one for each arm that runs without a scheduler.
package clusterstate

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"
)

// State is a cluster's nodes and pods. Plugins see changes after [State.Update].
// One goroutine may change it while another updates and reads it.
type State struct {
	// Handle is for plugin factories.
	Handle fwk.Handle

	logger   klog.Logger
	cache    cache.Cache
	snapshot *cache.Snapshot
	nodes    map[string]*v1.Node
	// claims is done when the device manager has seen every listed claim.
	claims toolscache.DoneChecker
	// options tie a framework to the state.
	options []frameworkruntime.Option
}

// New returns a cluster state with the given namespaces and no nodes. Plugins
// find the listed objects through their listers. It lasts as long as ctx.
func New(ctx context.Context, namespaces []*v1.Namespace, listed ...runtime.Object) (*State, error) {
	metrics.Register() // The cache and the parallelizer report to them.
	objects := slices.Clone(listed)
	for _, ns := range namespaces {
		objects = append(objects, ns)
	}
	client := fake.NewSimpleClientset(objects...)
	w := &State{
		logger:   klog.FromContext(ctx),
		cache:    cache.New(ctx, nil, false, false),
		snapshot: cache.NewEmptySnapshot(),
		nodes:    map[string]*v1.Node{},
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	devices, err := w.newDeviceManager(ctx, client, factory)
	if err != nil {
		return nil, err
	}
	w.options = []frameworkruntime.Option{
		frameworkruntime.WithSnapshotSharedLister(w.snapshot),
		frameworkruntime.WithMutableSnapshotLister(w.snapshot),
		frameworkruntime.WithClientSet(client),
		frameworkruntime.WithInformerFactory(factory),
		frameworkruntime.WithSharedDRAManager(devices),
		frameworkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(factory.Storage().V1().CSINodes().Lister())),
		frameworkruntime.WithPodGroupManager(w.cache),
		frameworkruntime.WithEventRecorder(&events.FakeRecorder{}),
		frameworkruntime.WithWaitingPods(frameworkruntime.NewWaitingPodsMap()),
	}
	profile, err := frameworkruntime.NewFramework(ctx, nil, nil, w.options...)
	w.Handle = handle{profile}
	return w, err
}

// handle stands in for the rest of a profile when a plugin tries out preemption.
type handle struct{ fwk.Handle }

// RunFilterPluginsWithNominatedPods rejects the node whichever pods have been
// taken off it. Preemption thus looks at all its candidates, and evicts none.
func (handle) RunFilterPluginsWithNominatedPods(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status {
	return fwk.NewStatus(fwk.Unschedulable, "node(s) were rejected by another plugin")
}

// NominatedPodsForNode returns none: there is no queue that could hold them.
func (handle) NominatedPodsForNode(string) []fwk.PodInfo { return nil }

// ListPending shows an unscheduled pod to the plugins' listers until unlist is called.
func (w *State) ListPending(pod *v1.Pod) (unlist func() error, err error) {
	store := w.Handle.SharedInformerFactory().Core().V1().Pods().Informer().GetStore()
	return func() error { return store.Delete(pod) }, store.Add(pod)
}

// newDeviceManager returns the scheduler's view of the cluster's devices.
func (w *State) newDeviceManager(ctx context.Context, client kubernetes.Interface, factory informers.SharedInformerFactory) (fwk.SharedDRAManager, error) {
	resources := factory.Resource().V1()
	tracked, err := tracker.StartTracker(ctx, tracker.Options{SliceInformer: resources.ResourceSlices(), KubeClient: client})
	if err != nil {
		return nil, err
	}
	claims := assumecache.NewAssumeCache(klog.FromContext(ctx), resources.ResourceClaims().Informer(), "ResourceClaim", "", nil)
	w.claims = claims.AddEventHandler(toolscache.ResourceEventHandlerFuncs{}).HasSyncedChecker()
	return dynamicresources.NewDRAManager(ctx, claims, tracked, factory), nil
}

// StartInformers fills the listers that the plugins made so far have asked for.
func (w *State) StartInformers(ctx context.Context) {
	w.Handle.SharedInformerFactory().Start(ctx.Done())
	w.Handle.SharedInformerFactory().WaitForCacheSync(ctx.Done())
	toolscache.WaitFor(ctx, "", w.claims)
}

// SetNode adds a node, or replaces the one of the same name.
func (w *State) SetNode(node *v1.Node) {
	if old, ok := w.nodes[node.Name]; ok {
		w.cache.UpdateNode(w.logger, old, node)
	} else {
		w.cache.AddNode(w.logger, node)
	}
	w.nodes[node.Name] = node
}

// HasNode reports whether there is a node of that name.
func (w *State) HasNode(name string) bool { return w.nodes[name] != nil }

// DeleteNode removes the named node, if there is one.
func (w *State) DeleteNode(name string) error {
	node, ok := w.nodes[name]
	if !ok {
		return nil
	}
	delete(w.nodes, name)
	return w.cache.RemoveNode(w.logger, node)
}

// Bind puts a copy of pod on the named node and returns it.
func (w *State) Bind(pod *v1.Pod, node string) (*v1.Pod, error) {
	bound := *pod
	bound.Spec.NodeName = node
	return &bound, w.cache.AddPod(w.logger, &bound)
}

// Evict removes a pod that [State.Bind] returned.
func (w *State) Evict(pod *v1.Pod) error { return w.cache.RemovePod(w.logger, pod) }

// Update brings the snapshot up to date, as the scheduler does before each
// cycle, and returns its nodes.
func (w *State) Update() ([]fwk.NodeInfo, error) {
	if err := w.cache.UpdateSnapshot(w.logger, w.snapshot); err != nil {
		return nil, err
	}
	return w.snapshot.List()
}
