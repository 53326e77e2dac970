package apistore

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

// kind describes one version of a resource. It never changes.
type kind struct {
	schema.GroupVersionKind
	resource   schema.GroupVersionResource
	listKind   string
	namespaced bool
	// hasStatus says that the status is written through a subresource, apart from the rest.
	hasStatus bool
	// goType is the pointer type of the kind's objects, or nil if they are unstructured.
	goType reflect.Type
}

var definitionKind = &kind{
	GroupVersionKind: apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
	resource:         apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"),
	listKind:         "CustomResourceDefinitionList",
	hasStatus:        true,
}

// key is the name under which an object is stored.
func (k *kind) key(namespace, name string) types.NamespacedName {
	if !k.namespaced {
		namespace = ""
	}
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// catalog indexes a set of kinds.
type catalog struct {
	byKind     map[schema.GroupVersionKind]*kind
	byResource map[schema.GroupVersionResource]*kind
	byType     map[reflect.Type]*kind
}

func newCatalog() *catalog {
	return &catalog{
		byKind:     map[schema.GroupVersionKind]*kind{},
		byResource: map[schema.GroupVersionResource]*kind{},
		byType:     map[reflect.Type]*kind{},
	}
}

func (c *catalog) add(k *kind) {
	c.byKind[k.GroupVersionKind] = k
	c.byResource[k.resource] = k
	if k.goType != nil {
		c.byType[k.goType] = k
	}
}

// builtInKinds reads Kubernetes' own kinds off the clientset's interface, since a scheme has neither
// plurals nor scopes. CoreV1().Pods(namespace) says that "pods" is namespaced, and its Get gives the type.
var builtInKinds = sync.OnceValues(func() (*catalog, error) {
	kinds := newCatalog()
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for accessor := range group.Type.Out(0).Methods() {
			if accessor.Type.NumOut() != 1 {
				continue
			}
			client := accessor.Type.Out(0)
			if _, isStored := client.MethodByName("Watch"); !isStored {
				continue
			}
			get, _ := client.MethodByName("Get")
			goType := get.Type.Out(0)
			names, _, err := scheme.Scheme.ObjectKinds(reflect.New(goType.Elem()).Interface().(runtime.Object))
			if err != nil {
				return nil, fmt.Errorf("reading the kinds of client-go: %w", err)
			}
			_, hasStatus := client.MethodByName("UpdateStatus")
			kinds.add(&kind{
				GroupVersionKind: names[0],
				resource:         names[0].GroupVersion().WithResource(strings.ToLower(accessor.Name)),
				listKind:         names[0].Kind + "List",
				namespaced:       accessor.Type.NumIn() == 1,
				hasStatus:        hasStatus,
				goType:           goType,
			})
		}
	}
	return kinds, nil
})

// kindOf returns an object's kind, which is a guess if it is a custom one that the store has not met.
func (s *Store) kindOf(o Object) (*kind, error) {
	if _, isUnstructured := o.(*unstructured.Unstructured); !isUnstructured {
		k := s.builtIn.byType[reflect.TypeOf(o)]
		if k == nil {
			return nil, fmt.Errorf("%T is not a kind that Kubernetes stores; give a custom resource as *unstructured.Unstructured", o)
		}
		return k, nil
	}
	name := o.GetObjectKind().GroupVersionKind()
	if name.Kind == "" || name.Version == "" {
		return nil, fmt.Errorf("the object %q needs both an apiVersion and a kind", o.GetName())
	}
	for _, known := range []*catalog{s.builtIn, s.custom} {
		if k := known.byKind[name]; k != nil {
			return k, nil
		}
	}
	plural, _ := meta.UnsafeGuessKindToResource(name)
	return &kind{GroupVersionKind: name, resource: plural, listKind: name.Kind + "List", namespaced: o.GetNamespace() != ""}, nil
}

// kindAt returns the kind that a resource serves, and whether the store knows it.
// An unknown one has no name, and is enough to list and watch objects that are yet to come.
func (s *Store) kindAt(resource schema.GroupVersionResource) (*kind, bool) {
	for _, known := range []*catalog{s.builtIn, s.custom} {
		if k := known.byResource[resource]; k != nil {
			return k, true
		}
	}
	return &kind{GroupVersionKind: resource.GroupVersion().WithKind(""), resource: resource, listKind: "List", namespaced: true}, false
}

// learn notes the kind of an object that is about to be stored, and the kinds that it defines.
func (s *Store) learn(k *kind, o Object) error {
	switch {
	case k == definitionKind:
		return s.define(o.(*unstructured.Unstructured))
	case k.goType == nil:
		s.custom.add(k)
	}
	return nil
}

// define serves the kinds of a CustomResourceDefinition. They stay when it is deleted.
func (s *Store) define(o *unstructured.Unstructured) error {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &definition); err != nil {
		return fmt.Errorf("CustomResourceDefinition %s: %w", o.GetName(), err)
	}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&definition.Spec)
	spec := definition.Spec
	if spec.Group == "" || spec.Names.Kind == "" || spec.Names.Plural == "" || len(spec.Versions) == 0 {
		return fmt.Errorf("CustomResourceDefinition %s needs spec.group, spec.names.kind, spec.names.plural and spec.versions", o.GetName())
	}
	for _, version := range spec.Versions {
		if !version.Served {
			continue
		}
		groupVersion := schema.GroupVersion{Group: spec.Group, Version: version.Name}
		k := &kind{
			GroupVersionKind: groupVersion.WithKind(spec.Names.Kind),
			resource:         groupVersion.WithResource(spec.Names.Plural),
			listKind:         spec.Names.ListKind,
			namespaced:       spec.Scope != apiextensionsv1.ClusterScoped,
			hasStatus:        version.Subresources != nil && version.Subresources.Status != nil,
		}
		guessed := s.custom.byKind[k.GroupVersionKind]
		if guessed != nil && (guessed.resource != k.resource || guessed.namespaced != k.namespaced) {
			s.refile(guessed, k)
		}
		s.custom.add(k)
	}
	return nil
}

// refile moves the objects that came before their definition, and were filed under a wrong guess.
func (s *Store) refile(guessed, defined *kind) {
	delete(s.custom.byResource, guessed.resource)
	from := s.table(guessed)
	to := s.table(defined)
	for _, old := range from.sorted(everything) {
		s.commit(from, old, nil)
		moved := shallowCopy(old)
		moved.SetNamespace(defined.key(old.GetNamespace(), old.GetName()).Namespace)
		s.commit(to, to.objects[nameOf(moved)], moved)
	}
}
