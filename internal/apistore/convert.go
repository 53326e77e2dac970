package apistore

import (
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// The API server's conversions, defaults and selectable fields, for the groups that bear on scheduling.
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
)

// empty returns a new object of the kind.
func (k *kind) empty() Object {
	if k.goType != nil {
		return reflect.New(k.goType.Elem()).Interface().(Object)
	}
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(k.GroupVersionKind)
	return o
}

// adopt gives an unstructured object its Go type, if the kind has one.
func (k *kind) adopt(o Object) (Object, error) {
	content, isUnstructured := o.(*unstructured.Unstructured)
	if !isUnstructured || k.goType == nil {
		return o, nil
	}
	typed := k.empty()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, typed); err != nil {
		return nil, fmt.Errorf("%s %s: %w", k.Kind, o.GetName(), err)
	}
	typed.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return typed, nil
}

// inVersion returns a stored object in the kind's API version. That is the object itself unless it was written in another.
func (k *kind) inVersion(o Object) (Object, error) {
	if reflect.TypeOf(o) == k.goType {
		return o, nil
	}
	if content, isUnstructured := o.(*unstructured.Unstructured); isUnstructured {
		if content.GroupVersionKind().Version == k.Version {
			return o, nil
		}
		// Without a webhook, the versions of a custom resource differ only in name.
		renamed := shallowCopy(content)
		renamed.SetAPIVersion(k.GroupVersion().String())
		return renamed, nil
	}
	converted := k.empty()
	internal, err := legacyscheme.Scheme.ConvertToVersion(o, runtime.InternalGroupVersioner)
	if err == nil {
		err = legacyscheme.Scheme.Convert(internal, converted, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("converting %s %s to %s: %w", k.resource.Resource, o.GetName(), k.GroupVersion(), err)
	}
	return converted, nil
}

// withTypeMeta returns the object with its apiVersion and kind, which typed objects are stored without.
func (k *kind) withTypeMeta(o Object) Object {
	if k.goType == nil {
		return o
	}
	named := shallowCopy(o)
	named.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	return named
}

// toUnstructured returns the object itself if it is unstructured already.
func (k *kind) toUnstructured(o Object) (*unstructured.Unstructured, error) {
	if content, isUnstructured := o.(*unstructured.Unstructured); isUnstructured {
		return content, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(k.withTypeMeta(o))
	return &unstructured.Unstructured{Object: content}, err
}

// listObject returns the listing as a list of its kind, such as a PodList.
func (l listing) listObject() (runtime.Object, error) {
	if l.kind.goType == nil {
		return l.unstructuredList()
	}
	list, err := scheme.Scheme.New(l.kind.GroupVersion().WithKind(l.kind.listKind))
	if err != nil {
		return nil, err
	}
	items := make([]runtime.Object, len(l.items))
	for i, item := range l.items {
		items[i] = item
	}
	if err := meta.SetList(list, items); err != nil {
		return nil, err
	}
	return list, meta.NewAccessor().SetResourceVersion(list, l.version)
}

func (l listing) unstructuredList() (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(l.kind.GroupVersion().WithKind(l.kind.listKind))
	list.SetResourceVersion(l.version)
	for _, item := range l.items {
		content, err := l.kind.toUnstructured(item)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, *content)
	}
	return list, nil
}

// shallowCopy returns an object whose top-level fields and those of its metadata can be replaced without changing o.
func shallowCopy[T Object](o T) T {
	if content, isUnstructured := Object(o).(*unstructured.Unstructured); isUnstructured {
		fields := maps.Clone(content.Object)
		if metadata, exists := fields["metadata"].(map[string]any); exists {
			fields["metadata"] = maps.Clone(metadata)
		}
		return Object(&unstructured.Unstructured{Object: fields}).(T)
	}
	original := reflect.ValueOf(o).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	return copied.Interface().(T)
}

// section is a top-level field of an object, by its names in Go and in JSON.
type section struct{ goName, jsonName string }

var (
	specSection   = section{"Spec", "spec"}
	statusSection = section{"Status", "status"}
)

// of returns the section's value, or nil if the object has none.
func (s section) of(o Object) any {
	if content, isUnstructured := o.(*unstructured.Unstructured); isUnstructured {
		return content.Object[s.jsonName]
	}
	field := reflect.ValueOf(o).Elem().FieldByName(s.goName)
	if !field.IsValid() {
		return nil
	}
	return field.Interface()
}

// copy gives one object the section of another of its kind.
func (s section) copy(to, from Object) {
	value := s.of(from)
	content, isUnstructured := to.(*unstructured.Unstructured)
	switch {
	case isUnstructured && value == nil:
		delete(content.Object, s.jsonName)
	case isUnstructured:
		content.Object[s.jsonName] = value
	case value != nil:
		reflect.ValueOf(to).Elem().FieldByName(s.goName).Set(reflect.ValueOf(value))
	}
}
