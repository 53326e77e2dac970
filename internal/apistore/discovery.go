package apistore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/util/compatibility"
)

// discover returns the discovery document at a path. Clients that ask for the aggregated form fall back to these.
func (s *Store) discover(path string) (document any, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case len(parts) == 1 && parts[0] == "version":
		return compatibility.DefaultBuildEffectiveVersion().Info(), nil
	case len(parts) == 1 && parts[0] == "api":
		return &metav1.APIVersions{TypeMeta: typeMeta("APIVersions"), Versions: []string{v1.SchemeGroupVersion.Version}}, nil
	case len(parts) == 2 && parts[0] == "api":
		return s.resourceList(schema.GroupVersion{Version: parts[1]})
	case len(parts) == 1 && parts[0] == "apis":
		return &metav1.APIGroupList{TypeMeta: typeMeta("APIGroupList"), Groups: s.groups()}, nil
	case len(parts) == 2 && parts[0] == "apis":
		for _, group := range s.groups() {
			if group.Name == parts[1] {
				group.TypeMeta = typeMeta("APIGroup")
				return &group, nil
			}
		}
	case len(parts) == 3 && parts[0] == "apis":
		return s.resourceList(schema.GroupVersion{Group: parts[1], Version: parts[2]})
	}
	return nil, notServed("the path " + path)
}

// typeMeta names one of the kinds that belong to no API group.
func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "v1", Kind: kind}
}

func (s *Store) kinds() []*kind {
	return slices.AppendSeq(slices.Collect(maps.Values(s.builtIn.byResource)), maps.Values(s.custom.byResource))
}

// groups returns all but the core group. Each prefers its most stable and latest version.
func (s *Store) groups() []metav1.APIGroup {
	versions := map[string][]string{}
	for _, k := range s.kinds() {
		if k.Group != v1.GroupName && !slices.Contains(versions[k.Group], k.Version) {
			versions[k.Group] = append(versions[k.Group], k.Version)
		}
	}
	var groups []metav1.APIGroup
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		slices.SortFunc(versions[name], func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		group := metav1.APIGroup{Name: name}
		for _, v := range versions[name] {
			group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: name + "/" + v, Version: v})
		}
		group.PreferredVersion = group.Versions[0]
		groups = append(groups, group)
	}
	return groups
}

func (s *Store) resourceList(groupVersion schema.GroupVersion) (*metav1.APIResourceList, error) {
	resources := s.resourcesOf(groupVersion)
	if len(resources) == 0 {
		s.missing[groupVersion.WithResource("")] = struct{}{}
		return nil, notServed("the API version " + groupVersion.String())
	}
	return &metav1.APIResourceList{TypeMeta: typeMeta("APIResourceList"), GroupVersion: groupVersion.String(), APIResources: resources}, nil
}

func (s *Store) resourcesOf(groupVersion schema.GroupVersion) []metav1.APIResource {
	var resources []metav1.APIResource
	for _, k := range s.kinds() {
		if k.GroupVersion() != groupVersion {
			continue
		}
		resources = append(resources, metav1.APIResource{
			Name:         k.resource.Resource,
			SingularName: strings.ToLower(k.Kind),
			Namespaced:   k.namespaced,
			Kind:         k.Kind,
			Verbs:        metav1.Verbs{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
		})
		if k.hasStatus {
			verbs := metav1.Verbs{"get", "patch", "update"}
			resources = append(resources, metav1.APIResource{Name: k.resource.Resource + "/status", Namespaced: k.namespaced, Kind: k.Kind, Verbs: verbs})
		}
	}
	if groupVersion == v1.SchemeGroupVersion {
		create := metav1.Verbs{"create"}
		resources = append(resources,
			metav1.APIResource{Name: "pods/binding", Namespaced: true, Kind: "Binding", Verbs: create},
			metav1.APIResource{Name: "pods/eviction", Namespaced: true, Group: "policy", Version: "v1", Kind: "Eviction", Verbs: create})
	}
	slices.SortFunc(resources, func(a, b metav1.APIResource) int { return cmp.Compare(a.Name, b.Name) })
	return resources
}
