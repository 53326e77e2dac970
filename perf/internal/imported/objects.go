package imported

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Object is a Kubernetes object.
type Object interface {
	runtime.Object
	metav1.Object
}

// DefinitionKind is the kind of the object that defines a custom resource.
var DefinitionKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// Others lists the objects that are not namespaces, nodes or pods, in an order in which they can be created.
func (c *Cluster) Others() []Object {
	return slices.Concat(
		asObjects(c.Definitions), asObjects(c.StorageClasses), asObjects(c.CSIDrivers), asObjects(c.CSINodes),
		asObjects(c.Claims), asObjects(c.Volumes), asObjects(c.Services),
		asObjects(c.ReplicaSets), asObjects(c.StatefulSets), asObjects(c.ReplicationControllers), asObjects(c.Kept))
}

func asObjects[T Object](list []T) (objects []Object) {
	for _, o := range list {
		objects = append(objects, o)
	}
	return objects
}

// KindOf returns the kind of one of a cluster's objects. The typed ones do not carry it.
func KindOf(o Object) schema.GroupVersionKind {
	kinds, _, err := scheme.Scheme.ObjectKinds(o)
	if err != nil {
		return o.GetObjectKind().GroupVersionKind()
	}
	return kinds[0]
}

// Key identifies an object.
type Key struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// KeyOf returns an object's key.
func KeyOf(o Object) Key { return Key{KindOf(o).GroupKind(), o.GetNamespace(), o.GetName()} }

// Owner is a pod's controller.
type Owner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// FindOwner looks up a pod's controller, which is in the pod's namespace or in none.
func FindOwner[T any](objects map[Key]T, p Pod) (owner T, found bool) {
	if p.Owner == nil {
		return owner, false
	}
	kind := schema.FromAPIVersionAndKind(p.Owner.APIVersion, p.Owner.Kind).GroupKind()
	owner, found = objects[Key{kind, p.Namespace, p.Owner.Name}]
	if !found {
		owner, found = objects[Key{kind, "", p.Owner.Name}]
	}
	return owner, found
}
