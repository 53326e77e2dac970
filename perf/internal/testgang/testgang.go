// Package testgang is a gang scheduler on a custom resource, for tests of what runs plugins
// without a scheduler. It uses as much of its handle as real ones do, and can be given one fault.
package testgang

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// Label names a pod's gang.
const Label = "example.com/gang"

var resource = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "gangs"}

// Fault is a way in which the plugin is wrong.
type Fault int

// The faults. Lagging and ActivatesAtOnce change no answer.
const (
	None Fault = iota
	IgnoresUpdates
	IgnoresDeletions
	CountsNoSiblings
	CountsGatedSiblings
	AllowsNobody
	RejectsNobody
	ActivatesNobody
	MissesUpdateEvents
	Lagging
	ActivatesAtOnce
)

type plugin struct {
	name   string
	fault  Fault
	handle fwk.Handle
	// gangs is kept up by an event handler.
	gangs cache.Store
}

// Factory returns the factory of a plugin with that name and fault.
func Factory(name string, fault Fault) frameworkruntime.PluginFactory {
	return func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		p := &plugin{name: name, fault: fault, handle: handle, gangs: cache.NewStore(cache.DeletionHandlingMetaNamespaceKeyFunc)}
		pods := handle.SharedInformerFactory().Core().V1().Pods().Informer()
		if err := pods.AddIndexers(cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}); err != nil {
			return nil, err
		}
		client, err := dynamic.NewForConfig(handle.KubeConfig())
		if err != nil {
			return nil, err
		}
		informer := dynamicinformer.NewDynamicSharedInformerFactory(client, 0).ForResource(resource).Informer()
		registration, err := informer.AddEventHandler(p)
		if err != nil {
			return nil, err
		}
		go informer.RunWithContext(ctx)
		cache.WaitFor(ctx, "", registration.HasSyncedChecker())
		return p, nil
	}
}

func (p *plugin) Name() string { return p.name }

func (p *plugin) OnAdd(gang any, _ bool) { _ = p.gangs.Add(gang) }

func (p *plugin) OnUpdate(_, gang any) {
	if p.fault == Lagging {
		time.Sleep(time.Millisecond)
	}
	if p.fault != IgnoresUpdates {
		_ = p.gangs.Update(gang)
	}
}

func (p *plugin) OnDelete(gang any) {
	if p.fault != IgnoresDeletions {
		_ = p.gangs.Delete(gang)
	}
}

// size is 0 for a pod without a gang.
func (p *plugin) size(pod *v1.Pod) int {
	gang, exists, _ := p.gangs.GetByKey(pod.Namespace + "/" + pod.Labels[Label])
	if !exists {
		return 0
	}
	size, found, _ := unstructured.NestedInt64(gang.(*unstructured.Unstructured).Object, "spec", "size")
	if !found || size < 1 {
		panic(fmt.Sprintf("the gang breaks its schema: %v", gang))
	}
	return int(size)
}

func (p *plugin) members(pod *v1.Pod) []*v1.Pod {
	lister := p.handle.SharedInformerFactory().Core().V1().Pods().Lister()
	members, _ := lister.Pods(pod.Namespace).List(labels.SelectorFromSet(labels.Set{Label: pod.Labels[Label]}))
	return slices.DeleteFunc(members, func(member *v1.Pod) bool {
		return len(member.Spec.SchedulingGates) > 0 && p.fault != CountsGatedSiblings
	})
}

func (p *plugin) waitingSiblings(pod *v1.Pod) (siblings []fwk.WaitingPod) {
	p.handle.IterateOverWaitingPods(func(waiting fwk.WaitingPod) {
		if waiting.GetPod().Labels[Label] == pod.Labels[Label] {
			siblings = append(siblings, waiting)
		}
	})
	return siblings
}

func (p *plugin) PreFilter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	if len(p.members(pod)) < p.size(pod) && p.fault != CountsNoSiblings {
		return nil, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "too few siblings")
	}
	return nil, nil
}

func (*plugin) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

func (*plugin) Reserve(context.Context, fwk.CycleState, *v1.Pod, string) *fwk.Status { return nil }

func (p *plugin) Unreserve(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) {
	for _, sibling := range p.waitingSiblings(pod) {
		if p.fault != RejectsNobody {
			sibling.Reject(p.name, "a sibling was turned away")
		}
	}
}

func (p *plugin) Permit(ctx context.Context, state fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	waiting := p.waitingSiblings(pod)
	if len(waiting)+1 < p.size(pod) {
		p.activateSiblings(ctx, state, pod)
		return fwk.NewStatus(fwk.Wait), time.Minute
	}
	for _, sibling := range waiting {
		if p.fault != AllowsNobody {
			sibling.Allow(p.name)
		}
	}
	return nil, 0
}

func (p *plugin) activateSiblings(ctx context.Context, state fwk.CycleState, pod *v1.Pod) {
	siblings := map[string]*v1.Pod{}
	for _, member := range p.members(pod) {
		siblings[member.Name] = member
	}
	switch p.fault {
	case ActivatesNobody:
	case ActivatesAtOnce:
		p.handle.Activate(klog.FromContext(ctx), siblings)
	default:
		state.Write(framework.PodsToActivateKey, &framework.PodsToActivate{Map: siblings})
	}
}

func (p *plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	event := fwk.ClusterEvent{Resource: "gangs.v1.example.com", ActionType: fwk.Update | fwk.Delete}
	if p.fault == MissesUpdateEvents {
		event.ActionType = fwk.Delete
	}
	isOwn := func(_ klog.Logger, pod *v1.Pod, old, _ any) (fwk.QueueingHint, error) {
		if old.(*unstructured.Unstructured).GetName() == pod.Labels[Label] {
			return fwk.Queue, nil
		}
		return fwk.QueueSkip, nil
	}
	return []fwk.ClusterEventWithHint{{Event: event, QueueingHintFn: isOwn}}, nil
}

const definition = `{
	"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "gangs.example.com"},
	"spec": {"group": "example.com", "scope": "Namespaced", "names": {"plural": "gangs", "singular": "gang", "kind": "Gang", "listKind": "GangList"},
		"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {
			"type": "object", "required": ["spec"], "properties": {"spec": {
				"type": "object", "required": ["size"], "properties": {"size": {"type": "integer", "minimum": 1}, "note": {"type": "string"}}}}}}}]}}`

// Definition returns the CustomResourceDefinition of gangs.
func Definition() *unstructured.Unstructured {
	crd := &unstructured.Unstructured{}
	if err := crd.UnmarshalJSON([]byte(definition)); err != nil {
		panic(err)
	}
	return crd
}

// Divide makes gangs of the given size of a set's measured pods, and adds them and their definition to it.
func Divide(objects *apiobjects.Set, size int) {
	objects.Others = append(objects.Others, Definition())
	for i, pod := range objects.Pods {
		name := fmt.Sprint("gang-", i/size)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, Label, name)
		if i%size == 0 {
			gang := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"size": int64(size), "note": "x"}}}
			gang.SetGroupVersionKind(resource.GroupVersion().WithKind("Gang"))
			gang.SetNamespace(pod.Namespace)
			gang.SetName(name)
			gang.SetUID(types.UID(name))
			objects.Others = append(objects.Others, gang)
		}
	}
}
