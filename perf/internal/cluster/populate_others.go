package cluster

import (
	"context"
	"fmt"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// others creates the objects of [apiobjects.Set.Others].
type others struct {
	client dynamic.Interface
	kinds  meta.RESTMapper
	// counts has the number of objects of each resource.
	counts map[schema.GroupVersionResource]int

	mu sync.Mutex
	// uids has the UID that the API server gave an object, by the one that it has in the set.
	uids map[types.UID]types.UID
}

// newOthers comes after [cluster.establishDefinitions], so that it finds the custom kinds.
func newOthers(config *rest.Config) (*others, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	kinds := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(server))
	return &others{client: client, kinds: kinds, counts: map[schema.GroupVersionResource]int{}, uids: map[types.UID]types.UID{}}, nil
}

// create creates the objects in their order, and neighbours of one kind at once.
func (o *others) create(ctx context.Context, objects []apiobjects.Object) error {
	for len(objects) > 0 {
		kind := apiobjects.KindOf(objects[0])
		n := 1
		for n < len(objects) && apiobjects.KindOf(objects[n]) == kind {
			n++
		}
		if err := o.createKind(ctx, kind, objects[:n]); err != nil {
			return err
		}
		objects = objects[n:]
	}
	return nil
}

func (o *others) createKind(ctx context.Context, kind schema.GroupVersionKind, objects []apiobjects.Object) error {
	mapping, err := o.kinds.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return fmt.Errorf("the API server does not serve a kind: %w; import without it, or measure in another tier", err)
	}
	resource := mapping.Resource
	o.counts[resource] += len(objects)
	setUIDs := map[apiobjects.Object]types.UID{}
	for _, object := range objects {
		setUIDs[object] = object.GetUID()
	}
	return createAll(ctx, kind.Kind, objects, func(object apiobjects.Object) error {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return err
		}
		wanted := &unstructured.Unstructured{Object: content}
		wanted.SetGroupVersionKind(kind)
		created, err := createWithStatus(ctx, o.client.Resource(resource).Namespace(object.GetNamespace()), wanted)
		if apierrors.IsInvalid(err) {
			return fmt.Errorf("%w; if a value like xxx1 is the cause, import with --keep-field", err)
		} else if err != nil {
			return err
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		o.uids[setUIDs[object]] = created.GetUID()
		return nil
	})
}

// createWithStatus leaves an object as it is if it exists, as the definitions and the Service kubernetes do.
func createWithStatus(ctx context.Context, api dynamic.ResourceInterface, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	created, err := api.Create(ctx, wanted, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return api.Get(ctx, wanted.GetName(), metav1.GetOptions{})
	}
	status, _ := wanted.Object["status"].(map[string]any)
	if err != nil || len(status) == 0 || equality.Semantic.DeepEqual(status, created.Object["status"]) {
		return created, err
	}
	created.Object["status"] = status
	return api.UpdateStatus(ctx, created, metav1.UpdateOptions{})
}

// adopt gives pods the real UIDs of their owners. The garbage collector deletes a pod that has another.
func (o *others) adopt(pods []*v1.Pod) {
	for _, pod := range pods {
		for i, owner := range pod.OwnerReferences {
			pod.OwnerReferences[i].UID = o.uids[owner.UID]
		}
	}
}

// listedBy reports whether the objects have reached those of a factory's informers that run.
func (o *others) listedBy(factory informers.SharedInformerFactory) bool {
	for resource, count := range o.counts {
		generic, err := factory.ForResource(resource)
		if err == nil && generic.Informer().HasSynced() && len(generic.Informer().GetStore().ListKeys()) < count {
			return false
		}
	}
	return true
}
