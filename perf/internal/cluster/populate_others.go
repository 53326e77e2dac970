package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// definitionTime is how long the API server may take to serve a custom resource once it has the definition.
const definitionTime = time.Minute

// others creates the objects of [apiobjects.Set.Others].
type others struct {
	client    dynamic.Interface
	discovery discovery.DiscoveryInterface
	// counts has the number of objects of each resource.
	counts map[schema.GroupVersionResource]int

	mu sync.Mutex
	// uids has the UID that the API server gave an object, by the one that it has in the set.
	uids map[types.UID]types.UID
}

func newOthers(config *rest.Config) (*others, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	served, err := discovery.NewDiscoveryClientForConfig(config)
	return &others{client: client, discovery: served, counts: map[schema.GroupVersionResource]int{}, uids: map[types.UID]types.UID{}}, err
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
	resource, err := o.resourceOf(ctx, kind)
	if err != nil {
		return err
	}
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

// resourceOf waits until the API server serves a kind.
func (o *others) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (resource schema.GroupVersionResource, err error) {
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, definitionTime, true, func(context.Context) (bool, error) {
		served, err := o.discovery.ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if apierrors.IsNotFound(err) && !scheme.Scheme.Recognizes(kind) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		for _, r := range served.APIResources {
			if r.Kind == kind.Kind && !strings.Contains(r.Name, "/") {
				resource = kind.GroupVersion().WithResource(r.Name)
			}
		}
		return !resource.Empty(), nil
	})
	if err != nil {
		return resource, fmt.Errorf("the API server does not serve %s in %s: %w; import without that kind, or measure in another tier", kind.Kind, kind.GroupVersion(), err)
	}
	return resource, nil
}

// createWithStatus leaves an object as it is if the API server has made it itself, as it does the Service kubernetes.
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
