package dump

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// shape is what is known of a field beyond its value. It has a Go type in Kubernetes' own
// kinds, a schema in a custom resource whose definition is in the dump, and else neither.
type shape struct {
	goType reflect.Type
	schema *apiextensionsv1.JSONSchemaProps
}

func shapeOf(t reflect.Type) shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return shape{goType: t}
}

// member is the shape of a member of an object.
func (s shape) member(name string) shape {
	switch {
	case s.schema != nil:
		if property, declared := s.schema.Properties[name]; declared {
			return shape{schema: &property}
		}
		if s.schema.AdditionalProperties != nil {
			return shape{schema: s.schema.AdditionalProperties.Schema}
		}
	case s.goType == nil:
	case s.goType.Kind() == reflect.Map:
		return shapeOf(s.goType.Elem())
	case s.goType.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(s.goType) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name {
				return shapeOf(field.Type)
			}
		}
	}
	return shape{}
}

// item is the shape of the items of a list.
func (s shape) item() shape {
	switch {
	case s.schema != nil && s.schema.Items != nil:
		return shape{schema: s.schema.Items.Schema}
	case s.goType != nil && s.goType.Kind() == reflect.Slice:
		return shapeOf(s.goType.Elem())
	}
	return shape{}
}

// enumerates reports whether a text is one of a few that the field can have, or is declared to be a quantity.
func (s shape) enumerates(text string) bool {
	if s.goType != nil {
		// Kubernetes gives each enumeration a type of its own.
		return s.goType.Kind() == reflect.String && s.goType != reflect.TypeFor[string]() || s.goType == reflect.TypeFor[resource.Quantity]()
	}
	return s.schema != nil && slices.ContainsFunc(s.schema.Enum, func(choice apiextensionsv1.JSON) bool {
		var listed string
		return json.Unmarshal(choice.Raw, &listed) == nil && listed == text
	})
}
