package dump

import (
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// define returns the definition for the objects of one custom kind. It has the names, scope and versions of the
// dumped one, which may be nil, and accepts any content: the objects have their defaults, and their stand-ins would fail a schema.
func define(objects []*unstructured.Unstructured, dumped *apiextensionsv1.CustomResourceDefinition) (*unstructured.Unstructured, error) {
	kind := objects[0].GroupVersionKind()
	plural, singular := meta.UnsafeGuessKindToResource(kind)
	spec := apiextensionsv1.CustomResourceDefinitionSpec{
		Group: kind.Group, Scope: apiextensionsv1.ClusterScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, ListKind: kind.Kind + "List", Plural: plural.Resource, Singular: singular.Resource},
	}
	var versions []string
	for _, o := range objects {
		versions = append(versions, o.GroupVersionKind().Version)
		if o.GetNamespace() != "" {
			spec.Scope = apiextensionsv1.NamespaceScoped
		}
	}
	if dumped != nil {
		spec.Names = dumped.Spec.Names
		spec.Scope = dumped.Spec.Scope
		// Without its webhook, another version would have the fields of this one.
		if conversion := dumped.Spec.Conversion; conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter {
			for _, version := range dumped.Spec.Versions {
				if version.Served {
					versions = append(versions, version.Name)
				}
			}
		}
	}
	slices.Sort(versions)
	for _, name := range slices.Compact(versions) {
		version := apiextensionsv1.CustomResourceDefinitionVersion{
			Name: name, Served: true, Storage: name == kind.Version,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		}
		if was := versionOf(dumped, name); was == nil || was.Subresources != nil && was.Subresources.Status != nil {
			version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		}
		spec.Versions = append(spec.Versions, version)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	definition := &unstructured.Unstructured{Object: map[string]any{"spec": content}}
	definition.SetGroupVersionKind(imported.DefinitionKind)
	definition.SetName(spec.Names.Plural + "." + spec.Group)
	if apihelpers.IsProtectedCommunityGroup(spec.Group) {
		definition.SetAnnotations(map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, imported by schedbench"})
	}
	return definition, err
}

// versionOf returns nil if there is no definition, or no such version.
func versionOf(definition *apiextensionsv1.CustomResourceDefinition, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	if definition == nil {
		return nil
	}
	for i, version := range definition.Spec.Versions {
		if version.Name == name {
			return &definition.Spec.Versions[i]
		}
	}
	return nil
}
