package apistore

import "k8s.io/apimachinery/pkg/runtime/schema"

// ClusterScoped reports whether a kind is one of Kubernetes' own whose objects lie in no namespace.
func ClusterScoped(name schema.GroupVersionKind) (bool, error) {
	kinds, err := builtInKinds()
	if err != nil {
		return false, err
	}
	k := kinds.byKind[name]
	return k != nil && !k.namespaced, nil
}
