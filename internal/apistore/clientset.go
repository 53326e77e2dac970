package apistore

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// actionsKept is about how many requests client-go's fake may record before they are cleared.
const actionsKept = 64

// Client returns a clientset that calls the store directly, with no encoding and no rate limit.
// What a watch or an informer gets from it is shared, and must not be changed. Other answers are copies.
// The RESTClient of its groups is nil: use [Store.Config] for one.
func (s *Store) Client() kubernetes.Interface {
	return s.client
}

// clientset is client-go's fake, which turns each method into an action, with the store to answer them.
type clientset struct {
	fake.Clientset
	store *Store
	// actions counts the requests. The fake's lock guards it.
	actions int
}

func (s *Store) newClientset() *clientset {
	c := &clientset{store: s}
	c.AddReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		c.forgetActions()
		answer, err := c.react(action)
		return true, answer, err
	})
	c.AddWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
		c.forgetActions()
		w, err := s.watch(context.Background(), requestOf(action), action.(clienttesting.WatchActionImpl).ListOptions)
		if err != nil {
			return true, nil, err
		}
		return true, w, nil
	})
	return c
}

// Discovery describes what the store serves.
func (c *clientset) Discovery() discovery.DiscoveryInterfaces {
	return discovery.NewDiscoveryClientForConfigOrDie(c.store.Config())
}

// forgetActions keeps the fake's record short. That takes a goroutine, since a reactor is called with the fake locked.
func (c *clientset) forgetActions() {
	c.actions++
	if c.actions%actionsKept == 0 {
		go c.ClearActions()
	}
}

func requestOf(action clienttesting.Action) request {
	return request{route: ViaClient, resource: action.GetResource(), namespace: action.GetNamespace(), subresource: action.GetSubresource()}
}

// react answers an action, whose objects the fake has copied already.
func (c *clientset) react(action clienttesting.Action) (runtime.Object, error) {
	r := requestOf(action)
	switch action := action.(type) {
	case clienttesting.GetActionImpl:
		r.name = action.Name
		return copyOf(c.store.get(r))
	case clienttesting.ListActionImpl:
		found, err := c.store.list(r, action.ListOptions)
		if err != nil {
			return nil, err
		}
		list, err := found.listObject()
		if err != nil || fromInformer(action.ListOptions) {
			return list, err
		}
		return list.DeepCopyObject(), nil
	case clienttesting.CreateActionImpl:
		o, isObject := action.Object.(Object)
		if !isObject {
			return nil, apierrors.NewBadRequest("the request has no object")
		}
		r.name = o.GetName()
		if r.subresource != "" {
			// The store keeps neither a binding nor an eviction, so they need no copy.
			_, err := c.store.create(r, o, action.CreateOptions)
			return nil, err
		}
		return copyOf(c.store.create(r, o, action.CreateOptions))
	case clienttesting.UpdateActionImpl:
		o, isObject := action.Object.(Object)
		if !isObject {
			return nil, apierrors.NewBadRequest("the request has no object")
		}
		r.name = o.GetName()
		return copyOf(c.store.update(r, o, action.UpdateOptions))
	case clienttesting.PatchActionImpl:
		r.name = action.Name
		return copyOf(c.store.patch(r, action.PatchType, action.Patch, action.PatchOptions))
	case clienttesting.DeleteActionImpl:
		r.name = action.Name
		return nil, c.store.delete(r, action.DeleteOptions)
	case clienttesting.DeleteCollectionActionImpl:
		return nil, c.store.deleteCollection(r, action.DeleteOptions, action.ListOptions)
	}
	return nil, r.unsupported(action.GetVerb())
}

func copyOf(shared Object, err error) (runtime.Object, error) {
	if err != nil {
		return nil, err
	}
	return shared.DeepCopyObject(), nil
}
