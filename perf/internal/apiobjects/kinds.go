package apiobjects

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// These give the scheme the API server's defaults and conversions.
	_ "k8s.io/kubernetes/pkg/apis/apps/install"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	_ "k8s.io/kubernetes/pkg/apis/batch/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/discovery/install"
	_ "k8s.io/kubernetes/pkg/apis/networking/install"
	_ "k8s.io/kubernetes/pkg/apis/node/install"
	_ "k8s.io/kubernetes/pkg/apis/policy/install"
	_ "k8s.io/kubernetes/pkg/apis/rbac/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"
	_ "k8s.io/kubernetes/pkg/apis/scheduling/install"
	_ "k8s.io/kubernetes/pkg/apis/storage/install"
)

// New returns an empty object of a kind: typed if the kind is Kubernetes' own, and else unstructured.
func New(kind schema.GroupVersionKind) Object {
	typed, _ := clientscheme.Scheme.New(kind) // It fails only for a kind that it does not know.
	if object, ok := typed.(Object); ok {
		return object
	}
	return &unstructured.Unstructured{}
}

// KindOf returns the kind of an object that is unstructured, or of one of Kubernetes' own types.
func KindOf(object Object) schema.GroupVersionKind {
	kinds, _, err := clientscheme.Scheme.ObjectKinds(object)
	if err != nil {
		panic(fmt.Sprintf("the kind of %s: %v", object.GetName(), err))
	}
	return kinds[0]
}

// ResetStatus drops the status of a typed object, as the API server does when it is created.
func ResetStatus(object Object) {
	if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
}

// Admit gives one of Kubernetes' own objects its defaults, and returns it in the most stable
// version of its kind, which is the one that a scheduler reads. It leaves any other as it is.
func Admit(object Object) (Object, error) {
	scheme := legacyscheme.Scheme
	kind := KindOf(object)
	if !scheme.Recognizes(kind) {
		return object, nil
	}
	scheme.Default(object)
	stable := slices.MaxFunc(scheme.VersionsForGroupKind(kind.GroupKind()), func(a, b schema.GroupVersion) int {
		return version.CompareKubeAwareVersionStrings(a.Version, b.Version)
	})
	if stable != kind.GroupVersion() {
		internal, err := scheme.ConvertToVersion(object, runtime.InternalGroupVersioner)
		if err != nil {
			return nil, err
		}
		converted, err := scheme.ConvertToVersion(internal, stable)
		if err != nil {
			return nil, err
		}
		object = converted.(Object)
	}
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return object, nil
}
