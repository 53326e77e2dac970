package examplegang

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

// This file follows the gangs and the pods.

// byGang is the name of the index of pods.
const byGang = Name + "/gang"

// noGang is the key of a pod without the label.
var noGang cache.ObjectName

func keyOf(pod *v1.Pod) cache.ObjectName {
	name := pod.Labels[Label]
	if name == "" {
		return noGang
	}
	return cache.NewObjectName(pod.Namespace, name)
}

// gang is what the informer keeps of a Gang, in the place of a generated type.
type gang struct {
	metav1.ObjectMeta
	spec gangSpec
}

// gangSpec is a Gang's spec. The resource's definition checks its values, and has a default for the timeout.
type gangSpec struct {
	size    int
	timeout time.Duration
}

func specOf(object *unstructured.Unstructured) gangSpec {
	size, _, _ := unstructured.NestedInt64(object.Object, "spec", "size")
	seconds, _, _ := unstructured.NestedInt64(object.Object, "spec", "timeoutSeconds")
	return gangSpec{size: int(size), timeout: time.Duration(seconds) * time.Second}
}

func toGang(obj any) (any, error) {
	object, ok := obj.(*unstructured.Unstructured)
	if !ok { // An informer may transform an object twice.
		return obj, nil
	}
	return &gang{spec: specOf(object), ObjectMeta: metav1.ObjectMeta{
		Namespace:         object.GetNamespace(),
		Name:              object.GetName(),
		ResourceVersion:   object.GetResourceVersion(),
		CreationTimestamp: object.GetCreationTimestamp(),
	}}, nil
}

func (p *Plugin) startInformers(ctx context.Context) error {
	// The scheduler starts its pod informer later.
	pods := p.handle.SharedInformerFactory().Core().V1().Pods().Informer()
	p.pods = pods.GetIndexer()
	if _, indexed := p.pods.GetIndexers()[byGang]; !indexed { // Another profile's plugin may have come first.
		if err := pods.AddIndexers(cache.Indexers{byGang: indexByGang}); err != nil {
			return err
		}
	}
	gangs, err := p.newGangInformer(ctx)
	if err != nil {
		return err
	}
	p.gangs = gangs.GetStore()
	if _, err := pods.AddEventHandler(onChange(p.podChanged)); err != nil {
		return err
	}
	if _, err := gangs.AddEventHandler(onChange(p.gangChanged)); err != nil {
		return err
	}
	go gangs.RunWithContext(ctx)
	if !cache.WaitFor(ctx, "", gangs.HasSyncedChecker()) {
		return context.Cause(ctx)
	}
	return nil
}

func (p *Plugin) newGangInformer(ctx context.Context) (cache.SharedIndexInformer, error) {
	client, err := dynamic.NewForConfig(p.handle.KubeConfig())
	if err != nil {
		return nil, err
	}
	resource, _ := schema.ParseResourceArg(Resource)
	// An informer would only log this error, and try again for ever.
	if _, err := client.Resource(*resource).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, fmt.Errorf("listing %s, whose CustomResourceDefinition the workload gangs has: %w", Resource, err)
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, *resource, metav1.NamespaceAll, 0, cache.Indexers{}, nil).Informer()
	return informer, informer.SetTransform(toGang)
}

// onChange returns a handler that calls changed with nil for the side of a change that has no object.
func onChange[T any](changed func(before, after *T)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(after any) { changed(nil, after.(*T)) },
		UpdateFunc: func(before, after any) { changed(before.(*T), after.(*T)) },
		DeleteFunc: func(before any) {
			if tombstone, ok := before.(cache.DeletedFinalStateUnknown); ok {
				before = tombstone.Obj
			}
			if object, ok := before.(*T); ok {
				changed(object, nil)
			}
		},
	}
}

// gang returns nil if there is none.
func (p *Plugin) gang(key cache.ObjectName) *gang {
	stored, _, _ := p.gangs.GetByKey(key.String())
	found, _ := stored.(*gang)
	return found
}

// gangChanged acts on a change that the hint also hears of. The hint alone would not do: it is fed by another
// informer, so a pod can be tried, and rejected again, before the change is in this plugin's store.
func (p *Plugin) gangChanged(before, after *gang) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case after == nil:
		p.rejectWaiting(p.members(cache.MetaObjectToName(before)), "the gang was deleted")
	case before == nil || before.spec != after.spec:
		p.advance(cache.MetaObjectToName(after))
	}
}

// membership is a pod's place in the index. It is the zero value for a pod that has none.
type membership struct {
	key cache.ObjectName
	uid types.UID
}

func membershipOf(pod *v1.Pod) membership {
	if pod == nil || keyOf(pod) == noGang || pod.DeletionTimestamp != nil {
		return membership{}
	}
	return membership{keyOf(pod), pod.UID}
}

func indexByGang(obj any) ([]string, error) {
	if key := membershipOf(obj.(*v1.Pod)).key; key != noGang {
		return []string{key.String()}, nil
	}
	return nil, nil
}

// members reads the informer's index, which has a pod before the scheduling queue does. Event handlers may lag.
func (p *Plugin) members(key cache.ObjectName) []*v1.Pod {
	objects, _ := p.pods.ByIndex(byGang, key.String()) // The index exists.
	members := make([]*v1.Pod, len(objects))
	for i, object := range objects {
		members[i] = object.(*v1.Pod)
	}
	return members
}

func (p *Plugin) podChanged(before, after *v1.Pod) {
	was, is := membershipOf(before), membershipOf(after)
	if was == is {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.stages, was.uid)
	if is.key != noGang {
		p.advance(is.key)
	}
}
