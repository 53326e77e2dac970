package apiobjects

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DefinitionKind is the kind of a custom resource's definition.
var DefinitionKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// customKind is what a definition says of one version of its resource.
type customKind struct {
	schema        *structuralschema.Structural
	clusterScoped bool
	// statusApart is set if the status is a subresource, which a new object cannot have.
	statusApart bool
}

// AdmitCustom does to a new custom resource what the API server does, in place. Its
// definition has to have come this way before. An object of any other kind is left alone.
func (b *Builder) AdmitCustom(object Object) error {
	custom, ok := object.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	if custom.GroupVersionKind() == DefinitionKind {
		return b.define(custom)
	}
	kind, defined := b.customKinds[custom.GroupVersionKind()]
	if !defined {
		return fmt.Errorf("%s has no kind %s; if it is a custom resource, create its CustomResourceDefinition in an earlier operation",
			custom.GetAPIVersion(), custom.GetKind())
	}
	if kind.clusterScoped {
		custom.SetNamespace("")
	} else if custom.GetNamespace() == "" {
		return fmt.Errorf("a %s lies in a namespace; give the operation one", custom.GetKind())
	}
	if kind.statusApart {
		delete(custom.Object, "status")
	}
	defaulting.Default(custom.Object, kind.schema)
	return nil
}

// DefaultCustom gives an update of a custom resource its defaults, in place.
func (b *Builder) DefaultCustom(object Object) {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		defaulting.Default(custom.Object, b.customKinds[custom.GroupVersionKind()].schema)
	}
}

// define notes the kinds of a CustomResourceDefinition.
func (b *Builder) define(object *unstructured.Unstructured) error {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition); err != nil {
		return fmt.Errorf("the definition %s: %w", object.GetName(), err)
	}
	object.SetNamespace("")
	for _, version := range definition.Spec.Versions {
		structural, err := StructuralSchema(&definition, version.Name)
		if err != nil {
			return fmt.Errorf("the schema of %s in the definition %s: %w", version.Name, object.GetName(), err)
		}
		kind := schema.GroupVersionKind{Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind}
		b.customKinds[kind] = customKind{
			schema:        structural,
			clusterScoped: definition.Spec.Scope == apiextensionsv1.ClusterScoped,
			statusApart:   version.Subresources != nil && version.Subresources.Status != nil,
		}
	}
	return nil
}

// StructuralSchema returns the schema of one version of a custom resource, or nil if the definition gives none.
func StructuralSchema(definition *apiextensionsv1.CustomResourceDefinition, version string) (*structuralschema.Structural, error) {
	validation, err := apihelpers.GetSchemaForVersion(definition, version)
	if err != nil || validation == nil {
		return nil, err
	}
	var internal apiextensions.CustomResourceValidation
	err = apiextensionsv1.Convert_v1_CustomResourceValidation_To_apiextensions_CustomResourceValidation(validation, &internal, nil)
	if err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(internal.OpenAPIV3Schema)
}
