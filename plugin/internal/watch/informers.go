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

const (
	// checkTimeout limits the request that shows whether a resource can be listed.
	checkTimeout = 30 * time.Second
	// fillTimeout limits the wait for all of a custom resource's objects.
	fillTimeout = 2 * time.Minute
)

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
	if own := s.own[resource]; own != nil {
		return own, nil
	}
	client, err := s.client(resource)
	if refused, ok := errors.AsType[refusal](err); ok {
		return nil, fmt.Errorf("watching %s: %w", Name(resource), refused)
	}
	// A shared informer needs no client of ours, and outlasts an API server that is down.
	if shared, err := s.handle.SharedInformerFactory().ForResource(resource); err == nil {
		return shared.Informer(), nil
	}
	if err == nil {
		err = s.start(client, resource)
	}
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", Name(resource), err)
	}
	return s.own[resource], nil
}

// refusal is an answer of the API server's that an informer would only log, and wait out for ever.
type refusal struct{ error }

// client returns a client that has been able to list the resource.
func (s *Informers) client(resource schema.GroupVersionResource) (dynamic.Interface, error) {
	if s.handle.KubeConfig() == nil {
		return nil, errors.New("the scheduler has no kubeconfig; pass it scheduler.WithKubeConfig")
	}
	client, err := dynamic.NewForConfig(s.handle.KubeConfig())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, checkTimeout)
	defer cancel()
	_, err = client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case apierrors.IsNotFound(err):
		return nil, refusal{errors.New("the API server does not have it; check the name and the version, and create a custom resource's definition first")}
	case apierrors.IsForbidden(err):
		return nil, refusal{fmt.Errorf("%w; let the scheduler's account list and watch it", err)}
	}
	return client, err
}

func (s *Informers) start(client dynamic.Interface, resource schema.GroupVersionResource) error {
	informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, metav1.NamespaceAll, 0, cache.Indexers{}, nil).Informer()
	if err := informer.SetTransform(dropManagedFields); err != nil {
		return err
	}
	go informer.RunWithContext(s.ctx)
	ctx, cancel := context.WithTimeout(s.ctx, fillTimeout)
	defer cancel()
	if !cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
		return fmt.Errorf("its objects did not arrive within %s", fillTimeout)
	}
	s.own[resource] = informer
	return nil
}

// dropManagedFields saves memory, as the scheduler's own informers do.
func dropManagedFields(object any) (any, error) {
	if accessor, err := meta.Accessor(object); err == nil {
		accessor.SetManagedFields(nil)
	}
	return object, nil
}
