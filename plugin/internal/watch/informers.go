package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"
)

// firstListTimeout limits the wait for a custom resource's objects.
const firstListTimeout = 2 * time.Minute

// Informers are those of one guest. The ones that it starts end with its context.
type Informers struct {
	ctx    context.Context
	handle fwk.Handle
	own    map[schema.GroupVersionResource]cache.SharedIndexInformer
}

// NewInformers is for a plugin's factory.
func NewInformers(ctx context.Context, handle fwk.Handle) *Informers {
	return &Informers{ctx, handle, map[schema.GroupVersionResource]cache.SharedIndexInformer{}}
}

// For returns a resource's informer. That of one of Kubernetes' own is the scheduler's, which fills it before
// the first pod. The scheduler shares none for a custom resource, so that one is started and filled here.
func (s *Informers) For(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	if shared, err := s.handle.SharedInformerFactory().ForResource(resource); err == nil {
		return shared.Informer(), nil
	}
	if s.own[resource] == nil {
		informer, err := s.start(resource)
		if err != nil {
			return nil, fmt.Errorf("watching %s: %w", Name(resource), err)
		}
		s.own[resource] = informer
	}
	return s.own[resource], nil
}

func (s *Informers) start(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	if s.handle.KubeConfig() == nil {
		return nil, errors.New("the scheduler has no kubeconfig; pass it scheduler.WithKubeConfig")
	}
	client, err := dynamic.NewForConfig(s.handle.KubeConfig())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, firstListTimeout)
	defer cancel()
	// An informer would only log these errors, and try again for ever.
	_, err = client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.New("the API server does not have it; check the name, and create its CustomResourceDefinition first")
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; let the scheduler's ClusterRole list and watch it", err)
	case err != nil:
		return nil, err
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, metav1.NamespaceAll, 0, cache.Indexers{}, nil).Informer()
	if err := informer.SetTransform(dropManagedFields); err != nil {
		return nil, err
	}
	go informer.RunWithContext(s.ctx)
	if !cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		return nil, fmt.Errorf("its objects did not arrive within %s", firstListTimeout)
	}
	return informer, nil
}

// dropManagedFields saves memory, as the scheduler's own informers do.
func dropManagedFields(object any) (any, error) {
	if accessor, err := meta.Accessor(object); err == nil {
		accessor.SetManagedFields(nil)
	}
	return object, nil
}
