package apistore

import (
	"cmp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// request says what a client's request is about. The methods that take one lock the store.
// They keep the objects that they are given, and return objects that are shared.
type request struct {
	route       Route
	resource    schema.GroupVersionResource
	namespace   string
	name        string
	subresource string
}

// checkSubresource refuses any subresource but the status of a kind that has one.
func (r request) checkSubresource(k *kind, verb string) error {
	// Without a definition it is not known whether a custom kind has one.
	if r.subresource == "" || r.subresource == "status" && (k.hasStatus || k.goType == nil) {
		return nil
	}
	return r.unsupported(verb)
}

func (r request) unsupported(verb string) error {
	resource := r.resource.GroupResource()
	if r.subresource != "" {
		resource.Resource += "/" + r.subresource
	}
	refusal := apierrors.NewMethodNotSupported(resource, verb)
	refusal.ErrStatus.Message += " by the objects in memory; only the cluster tier has a whole API server"
	return refusal
}

func (s *Store) get(r request) (Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteRead(r)
	k, _ := s.kindAt(r.resource)
	if err := r.checkSubresource(k, "get"); err != nil {
		return nil, err
	}
	return s.find(k, r.namespace, r.name)
}

func (s *Store) find(k *kind, namespace, name string) (Object, error) {
	stored := s.table(k).objects[k.key(namespace, name)]
	if stored == nil {
		return nil, apierrors.NewNotFound(k.resource.GroupResource(), name)
	}
	return k.inVersion(stored)
}

// listing is the answer to a list.
type listing struct {
	kind    *kind
	items   []Object
	version string
}

// list returns all that is selected, whatever the limit, as the API allows a server to do.
func (s *Store) list(r request, options metav1.ListOptions) (listing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteRead(r)
	k, _ := s.kindAt(r.resource)
	chosen, err := newSelector(k, r.namespace, options)
	if err != nil {
		return listing{}, err
	}
	items, err := s.selected(k, chosen)
	if err != nil {
		return listing{}, err
	}
	s.table(k).history.listed(fromInformer(options))
	return listing{kind: k, items: items, version: formatVersion(s.version)}, nil
}

// fromInformer recognizes the first list of an informer, which asks for a page of any version.
func fromInformer(options metav1.ListOptions) bool {
	return options.ResourceVersion == "0" && options.Limit > 0
}

func (s *Store) selected(k *kind, chosen selector) ([]Object, error) {
	items := s.table(k).sorted(chosen)
	for i, item := range items {
		converted, err := k.inVersion(item)
		if err != nil {
			return nil, err
		}
		items[i] = converted
	}
	return items, nil
}

// sorted returns the chosen objects in the order of etcd's keys.
func (t *table) sorted(chosen selector) []Object {
	var items []Object
	for _, o := range t.objects {
		if chosen.matches(o) {
			items = append(items, o)
		}
	}
	slices.SortFunc(items, func(a, b Object) int {
		if a.GetNamespace() == b.GetNamespace() {
			return cmp.Compare(a.GetName(), b.GetName())
		}
		return cmp.Compare(a.GetNamespace()+"/", b.GetNamespace()+"/")
	})
	return items
}
