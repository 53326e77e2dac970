package apistore

import (
	"fmt"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

func (s *Store) patch(r request, patchType types.PatchType, patch []byte, options metav1.PatchOptions) (Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.writer(r, options.DryRun)
	if r.isEvent() {
		return w.kind.empty(), nil
	}
	if err := r.checkSubresource(w.kind, "patch"); err != nil {
		return nil, err
	}
	if patchType == types.ApplyPatchType {
		return w.apply(patch, options)
	}
	old, err := w.find()
	if err != nil {
		return nil, err
	}
	document, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	switch {
	case patchType == types.StrategicMergePatchType && w.kind.goType != nil:
		document, err = strategicpatch.StrategicMergePatch(document, patch, old)
	case patchType == types.MergePatchType:
		document, err = jsonpatch.MergePatch(document, patch)
	case patchType == types.JSONPatchType:
		document, err = applyJSONPatch(document, patch)
	default:
		accepted := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyPatchType)}
		return nil, negotiation.NewUnsupportedMediaTypeError(accepted)
	}
	next := w.kind.empty()
	if err == nil {
		err = json.Unmarshal(document, next)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("patching %s %s: %v", r.resource.Resource, r.name, err))
	}
	return w.update(old, next)
}

func applyJSONPatch(document, patch []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(document)
}

// apply is server-side apply. Only applies take ownership of fields, so one never conflicts with a later update or patch.
func (w writer) apply(patch []byte, options metav1.PatchOptions) (Object, error) {
	if options.FieldManager == "" {
		return nil, apierrors.NewBadRequest("an apply needs a fieldManager")
	}
	applied := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(patch, &applied.Object); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("applying %s %s: %v", w.resource.Resource, w.name, err))
	}
	if w.kind.Kind == "" {
		// This is the first object of a custom kind that has no definition.
		named := *w.kind
		named.Kind = applied.GetKind()
		w.kind = &named
	}
	managers := w.store.table(w.kind).managers
	key := w.kind.key(w.namespace, w.name)
	live := w.kind.empty()
	old, err := w.find()
	switch {
	case err == nil:
		live = old.DeepCopyObject().(Object)
		live.SetManagedFields(managers[key])
	case !apierrors.IsNotFound(err) || w.subresource != "":
		return nil, err
	}
	manager, err := w.kind.fieldManager(w.subresource)
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(w.kind.withTypeMeta(live), applied, options.FieldManager, ptr.Deref(options.Force, false))
	if err != nil {
		return nil, err
	}
	next := merged.(Object)
	owners := next.GetManagedFields()
	if old == nil {
		next, err = w.create(next)
	} else {
		next, err = w.update(old, next)
	}
	if err == nil && !w.dryRun && w.store.table(w.kind).objects[key] != nil {
		managers[key] = owners
	}
	return next, err
}

// builtInSchemas takes megabytes, so it is parsed only if something is applied.
var builtInSchemas = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
})

func (k *kind) fieldManager(subresource string) (*managedfields.FieldManager, error) {
	if k.goType != nil {
		return managedfields.NewDefaultFieldManager(builtInSchemas(), scheme.Scheme, scheme.Scheme, scheme.Scheme,
			k.GroupVersionKind, k.GroupVersion(), subresource, nil)
	}
	custom := runtime.NewScheme()
	custom.AddKnownTypeWithName(k.GroupVersionKind, &unstructured.Unstructured{})
	return managedfields.NewDefaultCRDFieldManager(managedfields.NewDeducedTypeConverter(), custom, custom, custom,
		k.GroupVersionKind, k.GroupVersion(), subresource, nil)
}
