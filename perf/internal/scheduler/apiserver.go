package scheduler

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// watchBuffer is how far an informer may fall behind before a write waits for it.
const watchBuffer = 1024

// apiServer keeps a workload's objects, and serves the requests that a scheduler
// makes about them. Other resources are left to client-go's fake, and start empty.
//
// It replaces that fake's own store, which panics when a watch falls behind,
// and would put a second copy of every object on the heap that is being measured.
// Here an object never changes once it is stored, and is shared with the informer.
type apiServer struct {
	client *fake.Clientset

	mu      sync.Mutex
	version int
	objects map[string]map[types.NamespacedName]object
	// watches has a resource's events from its first list on, so that none falls
	// between that and the watch. There is one for each resource, as there is one informer.
	watches map[string]chan watch.Event
	// evicted are the pods that the scheduler has deleted since [apiServer.takeEvicted].
	evicted []*v1.Pod
}

func newAPIServer() *apiServer {
	s := &apiServer{client: fake.NewClientset(), objects: map[string]map[types.NamespacedName]object{}, watches: map[string]chan watch.Event{}}
	watched := map[string]bool{}
	for resource, list := range map[string]runtime.Object{namespaces: &v1.NamespaceList{}, nodes: &v1.NodeList{}, pods: &v1.PodList{}, services: &v1.ServiceList{}} {
		s.objects[resource] = map[types.NamespacedName]object{}
		s.client.PrependReactor("*", resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			answer, err := s.serve(action, list)
			return true, answer, err
		})
		s.client.PrependWatchReactor(resource, func(clienttesting.Action) (bool, watch.Interface, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if watched[resource] {
				return true, nil, fmt.Errorf("the scheduler tier serves only the scheduler's own watch of %s; use --tier cluster", resource)
			}
			watched[resource] = true
			return true, watch.NewProxyWatcher(s.watches[resource]), nil
		})
	}
	return s
}

func nameOf(o object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

// put creates or replaces an object, which the caller must not change afterwards.
func (s *apiServer) put(o object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(o)
}

// remove deletes an object if it exists.
func (s *apiServer) remove(resource string, name types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(resource, name)
}

// removeBound deletes those of the named pods that have a node, and reports whether there were any.
func (s *apiServer) removeBound(names []types.NamespacedName) (removed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if pod, exists := s.objects[pods][name].(*v1.Pod); exists && pod.Spec.NodeName != "" {
			s.forget(pods, name)
			removed = true
		}
	}
	return removed
}

func (s *apiServer) takeEvicted() (evicted []*v1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	evicted = s.evicted
	s.evicted = nil
	return evicted
}

func (s *apiServer) store(o object) {
	resource := resourceOf(o)
	event := watch.Added
	if s.objects[resource][nameOf(o)] != nil {
		event = watch.Modified
	}
	s.version++
	o.SetResourceVersion(strconv.Itoa(s.version))
	s.objects[resource][nameOf(o)] = o
	s.notify(resource, watch.Event{Type: event, Object: o})
}

func (s *apiServer) forget(resource string, name types.NamespacedName) {
	if o := s.objects[resource][name]; o != nil {
		delete(s.objects[resource], name)
		s.notify(resource, watch.Event{Type: watch.Deleted, Object: o})
	}
}

func (s *apiServer) notify(resource string, event watch.Event) {
	if events := s.watches[resource]; events != nil {
		events <- event
	}
}

// serve answers a request. emptyList is a list of its resource.
func (s *apiServer) serve(action clienttesting.Action, emptyList runtime.Object) (runtime.Object, error) {
	resource := action.GetResource()
	if action.GetVerb() == "list" {
		return s.list(resource.Resource, emptyList.DeepCopyObject())
	}
	name := types.NamespacedName{Namespace: action.GetNamespace()}
	var binding *v1.Binding
	switch action := action.(type) {
	case interface{ GetName() string }:
		name.Name = action.GetName()
	case clienttesting.CreateAction:
		binding, _ = action.GetObject().(*v1.Binding)
		if binding != nil {
			name.Name = binding.Name
		}
	}
	stored := s.objects[resource.Resource][name]
	pod, isPod := stored.(*v1.Pod)
	switch patch, isPatch := action.(clienttesting.PatchAction); {
	case name.Name != "" && stored == nil:
		return nil, apierrors.NewNotFound(resource.GroupResource(), name.Name)
	case action.GetVerb() == "get":
		return stored.DeepCopyObject(), nil
	case isPod && binding != nil:
		bound := *pod
		bound.Spec.NodeName = binding.Target.Name
		bound.Status.NominatedNodeName = ""
		bound.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionTrue}}
		s.store(&bound)
		return binding, nil
	case isPod && action.GetVerb() == "delete":
		// No kubelet is there to take its time.
		s.evicted = append(s.evicted, pod)
		s.forget(pods, name)
		return pod, nil
	case isPod && isPatch && patch.GetPatchType() == types.StrategicMergePatchType:
		return s.patch(pod, patch.GetPatch())
	}
	return nil, fmt.Errorf("the scheduler tier's objects in memory cannot %s %s; use --tier cluster", action.GetVerb(), resource.Resource)
}

func (s *apiServer) list(resource string, list runtime.Object) (runtime.Object, error) {
	var items []runtime.Object
	byName := func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) }
	for _, name := range slices.SortedFunc(maps.Keys(s.objects[resource]), byName) {
		items = append(items, s.objects[resource][name])
	}
	if s.watches[resource] == nil {
		s.watches[resource] = make(chan watch.Event, watchBuffer)
	}
	return list, meta.SetList(list, items)
}

func (s *apiServer) patch(pod *v1.Pod, patch []byte) (*v1.Pod, error) {
	data, err := json.Marshal(pod)
	if err == nil {
		data, err = strategicpatch.StrategicMergePatch(data, patch, pod)
	}
	patched := &v1.Pod{}
	if err == nil {
		err = json.Unmarshal(data, patched)
	}
	if err != nil {
		return nil, err
	}
	s.store(patched)
	return patched.DeepCopy(), nil
}
