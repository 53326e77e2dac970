package apistore

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// Dynamic returns a dynamic client that calls the store directly, and shares objects as [Store.Client] does.
// To it a resource that the store does not know is empty, and a watch of it sees the objects that come later.
func (s *Store) Dynamic() dynamic.Interface {
	return dynamicClient{store: s}
}

// dynamicClient stands in for client-go's fake, which must know every resource in advance.
type dynamicClient struct {
	store     *Store
	resource  schema.GroupVersionResource
	namespace string
}

func (c dynamicClient) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	c.resource = resource
	return c
}

func (c dynamicClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c dynamicClient) request(name string, subresources ...string) request {
	return request{route: ViaDynamic, resource: c.resource, namespace: c.namespace, name: name, subresource: strings.Join(subresources, "/")}
}

// answer returns an unstructured copy of one of the store's objects.
func (c dynamicClient) answer(shared Object, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, err
	}
	if content, isUnstructured := shared.(*unstructured.Unstructured); isUnstructured {
		return content.DeepCopy(), nil
	}
	return c.store.builtIn.byResource[c.resource].toUnstructured(shared)
}

func (c dynamicClient) Get(_ context.Context, name string, _ metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return c.answer(c.store.get(c.request(name, subresources...)))
}

func (c dynamicClient) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.store.list(c.request(""), options)
	if err != nil {
		return nil, err
	}
	list, err := found.unstructuredList()
	if err != nil || fromInformer(options) {
		return list, err
	}
	return list.DeepCopy(), nil
}

func (c dynamicClient) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	w, err := c.store.watch(ctx, c.request(""), options)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (c dynamicClient) Create(_ context.Context, o *unstructured.Unstructured, options metav1.CreateOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return c.answer(c.store.create(c.request(o.GetName(), subresources...), o.DeepCopy(), options))
}

func (c dynamicClient) Update(_ context.Context, o *unstructured.Unstructured, options metav1.UpdateOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return c.answer(c.store.update(c.request(o.GetName(), subresources...), o.DeepCopy(), options))
}

func (c dynamicClient) UpdateStatus(ctx context.Context, o *unstructured.Unstructured, options metav1.UpdateOptions) (*unstructured.Unstructured, error) {
	return c.Update(ctx, o, options, "status")
}

func (c dynamicClient) Patch(_ context.Context, name string, patchType types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (*unstructured.Unstructured, error) {
	return c.answer(c.store.patch(c.request(name, subresources...), patchType, patch, options))
}

func (c dynamicClient) Apply(ctx context.Context, name string, o *unstructured.Unstructured, options metav1.ApplyOptions, subresources ...string) (*unstructured.Unstructured, error) {
	patch, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return c.Patch(ctx, name, types.ApplyPatchType, patch, options.ToPatchOptions(), subresources...)
}

func (c dynamicClient) ApplyStatus(ctx context.Context, name string, o *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	return c.Apply(ctx, name, o, options, "status")
}

func (c dynamicClient) Delete(_ context.Context, name string, options metav1.DeleteOptions, subresources ...string) error {
	return c.store.delete(c.request(name, subresources...), options)
}

func (c dynamicClient) DeleteCollection(_ context.Context, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	return c.store.deleteCollection(c.request(""), options, selection)
}
