package apistore

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/apiserver/pkg/util/dryrun"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/utils/ptr"
)

// writer carries out one request to write, with the store locked.
type writer struct {
	request
	store  *Store
	kind   *kind
	dryRun bool
}

func (s *Store) writer(r request, dryRun []string) writer {
	k, _ := s.kindAt(r.resource)
	return writer{request: r, store: s, kind: k, dryRun: dryrun.IsDryRun(dryRun)}
}

// isEvent reports whether the request is about Events. They are accepted and dropped, since they would pile up on the heap.
func (r request) isEvent() bool {
	return r.resource.Resource == "events" && (r.resource.Group == v1.GroupName || r.resource.Group == eventsv1.GroupName)
}

func (s *Store) create(r request, o Object, options metav1.CreateOptions) (Object, error) {
	if r.isEvent() {
		return o, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.writer(r, options.DryRun)
	if r.subresource != "" {
		return o, w.createSubresource(o)
	}
	return w.create(o)
}

func (s *Store) update(r request, o Object, options metav1.UpdateOptions) (Object, error) {
	if r.isEvent() {
		return o, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.writer(r, options.DryRun)
	if err := r.checkSubresource(w.kind, "update"); err != nil {
		return nil, err
	}
	old, err := w.find()
	if err != nil {
		return nil, err
	}
	return w.update(old, o)
}

func (s *Store) delete(r request, options metav1.DeleteOptions) error {
	if r.subresource != "" {
		return r.unsupported("delete")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.writer(r, options.DryRun)
	old, err := w.find()
	if err != nil {
		return err
	}
	return w.delete(old, options.Preconditions)
}

func (s *Store) deleteCollection(r request, options metav1.DeleteOptions, selection metav1.ListOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.writer(r, options.DryRun)
	chosen, err := newSelector(w.kind, r.namespace, selection)
	if err != nil {
		return err
	}
	items, err := s.selected(w.kind, chosen)
	for _, old := range items {
		err = errors.Join(err, w.delete(old, options.Preconditions))
	}
	return err
}

func (w writer) find() (Object, error) {
	return w.store.find(w.kind, w.namespace, w.name)
}

func (w writer) commit(verb Verb, old, next Object) {
	if w.dryRun {
		return
	}
	for _, observe := range w.store.observers {
		observe(Write{Verb: verb, Route: w.route, Resource: w.resource, Old: old, New: next})
	}
	w.store.commit(w.store.table(w.kind), old, next)
}

// accept checks that a client's object belongs where it was sent, and returns it in the form that is stored.
func (w writer) accept(o Object) (Object, error) {
	k, err := w.store.kindOf(o)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if k.resource != w.resource {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a %s of %s does not belong in %s", k.Kind, k.GroupVersion(), w.resource.GroupResource()))
	}
	if w.name != "" && w.name != o.GetName() {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the object is named %q, and the request is for %q", o.GetName(), w.name))
	}
	o, err = k.adopt(o)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if k.goType != nil {
		o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	o.SetManagedFields(nil)
	return o, rest.EnsureObjectNamespaceMatchesRequestNamespace(rest.ExpectedNamespaceForScope(w.namespace, w.kind.namespaced), o)
}

func (w writer) learn(o Object) error {
	if w.dryRun {
		return nil
	}
	if err := w.store.learn(w.kind, o); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

func (w writer) create(o Object) (Object, error) {
	o, err := w.accept(o)
	if err != nil {
		return nil, err
	}
	// The first object of a custom kind that has no definition gives it a name and a scope.
	w.kind, err = w.store.kindOf(o)
	if err != nil {
		return nil, err
	}
	if w.kind.namespaced && o.GetNamespace() == "" {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a %s needs a namespace", w.kind.Kind))
	}
	if o.GetResourceVersion() != "" {
		return nil, apierrors.NewBadRequest("an object to be created must not have a resourceVersion")
	}
	if err := w.giveName(o); err != nil {
		return nil, err
	}
	rest.WipeObjectMetaSystemFields(o)
	rest.FillObjectMetaSystemFields(o)
	o.SetGeneration(1)
	// A node is the one kind that is created with its status.
	if _, isNode := o.(*v1.Node); w.kind.hasStatus && !isNode {
		statusSection.copy(o, w.kind.empty())
	}
	if pod, isPod := o.(*v1.Pod); isPod {
		pod.Status.Phase = v1.PodPending
	}
	legacyscheme.Scheme.Default(o)
	if err := w.learn(o); err != nil {
		return nil, err
	}
	w.commit(Create, nil, o)
	return o, nil
}

// giveName makes sure that a new object has a name that is free.
func (w writer) giveName(o Object) error {
	taken := w.store.table(w.kind).objects
	switch {
	case o.GetName() == "" && o.GetGenerateName() == "":
		missing := field.Required(field.NewPath("metadata", "name"), "name or generateName is required")
		return apierrors.NewInvalid(w.kind.GroupKind(), "", field.ErrorList{missing})
	case taken[nameOf(o)] != nil:
		return apierrors.NewAlreadyExists(w.resource.GroupResource(), o.GetName())
	}
	for o.GetName() == "" || taken[nameOf(o)] != nil {
		o.SetName(names.SimpleNameGenerator.GenerateName(o.GetGenerateName()))
	}
	return nil
}

func (w writer) update(old, next Object) (Object, error) {
	next, err := w.accept(next)
	if err != nil {
		return nil, err
	}
	if err := w.checkPreconditions(old, next.GetUID(), next.GetResourceVersion()); err != nil {
		return nil, err
	}
	next = w.keepProtected(old, next)
	// A write that changes nothing makes no event, or a controller would answer its own writes for ever.
	if equality.Semantic.DeepEqual(old, next) {
		return old, nil
	}
	if w.subresource == "" && !equality.Semantic.DeepEqual(specSection.of(old), specSection.of(next)) {
		next.SetGeneration(old.GetGeneration() + 1)
	}
	if next.GetDeletionTimestamp() != nil && len(old.GetFinalizers()) > 0 && len(next.GetFinalizers()) == 0 {
		w.commit(Delete, old, nil)
		return next, nil
	}
	if err := w.learn(next); err != nil {
		return nil, err
	}
	w.commit(Update, old, next)
	return next, nil
}

// keepProtected returns next with old's values for all that the request may not change.
func (w writer) keepProtected(old, next Object) Object {
	switch {
	case w.subresource == "status" && w.kind.goType == nil:
		onlyStatus := shallowCopy(old)
		statusSection.copy(onlyStatus, next)
		return onlyStatus
	case w.subresource == "status":
		specSection.copy(next, old)
	case w.kind.hasStatus:
		statusSection.copy(next, old)
	}
	next.GetObjectKind().SetGroupVersionKind(old.GetObjectKind().GroupVersionKind())
	next.SetUID(old.GetUID())
	next.SetResourceVersion(old.GetResourceVersion())
	next.SetGeneration(old.GetGeneration())
	next.SetCreationTimestamp(old.GetCreationTimestamp())
	next.SetDeletionTimestamp(old.GetDeletionTimestamp())
	next.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	return next
}

func (w writer) delete(old Object, preconditions *metav1.Preconditions) error {
	wanted := ptr.Deref(preconditions, metav1.Preconditions{})
	if err := w.checkPreconditions(old, ptr.Deref(wanted.UID, ""), ptr.Deref(wanted.ResourceVersion, "")); err != nil {
		return err
	}
	_, isPod := old.(*v1.Pod)
	switch {
	// A pod goes at once. No kubelet is there to end it, and no Job controller to take its finalizer off.
	case isPod || len(old.GetFinalizers()) == 0:
		w.commit(Delete, old, nil)
	case old.GetDeletionTimestamp() == nil:
		deleting := shallowCopy(old)
		deleting.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		deleting.SetDeletionGracePeriodSeconds(new(int64(0)))
		w.commit(Update, old, deleting)
	}
	return nil
}

// checkPreconditions compares the stored object with the one that the request is for. An empty UID or version is ignored.
func (w writer) checkPreconditions(stored Object, uid types.UID, version string) error {
	if uid != "" && uid != stored.GetUID() {
		return w.conflict(stored, fmt.Errorf("its UID is %s, and the request is for %s", stored.GetUID(), uid))
	}
	if version != "" && version != stored.GetResourceVersion() {
		return w.conflict(stored, fmt.Errorf("it has been modified since version %s; read it and try again", version))
	}
	return nil
}

func (w writer) conflict(stored Object, cause error) error {
	return apierrors.NewConflict(w.resource.GroupResource(), stored.GetName(), cause)
}
