package vary

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// customSchemas has the schema of each custom kind whose definition gives one.
type customSchemas map[schema.GroupVersionKind]*structuralschema.Structural

func (s customSchemas) define(object *unstructured.Unstructured) error {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition); err != nil {
		return fmt.Errorf("the definition %s: %w", object.GetName(), err)
	}
	for _, version := range definition.Spec.Versions {
		structural, err := apiobjects.StructuralSchema(&definition, version.Name)
		if err != nil {
			return fmt.Errorf("the schema of %s in the definition %s: %w", version.Name, object.GetName(), err)
		}
		s[schema.GroupVersionKind{Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind}] = structural
	}
	return nil
}

// tries is how many edits of a custom resource are made in search of one that its schema allows.
const tries = 8

// edit moves a number of a custom resource, turns a flag over, drops a field, or gives it the donor's value. It does so in place.
func (s customSchemas) edit(random *rand.Rand, object, donor *unstructured.Unstructured) edit {
	structural := s[object.GroupVersionKind()]
	for range tries {
		changed := object.DeepCopy()
		fields := fieldsOf(changed.Object, donor.Object)
		if len(fields) == 0 {
			break
		}
		pick(random, fields...).edit(random)
		defaulting.Default(changed.Object, structural)
		if !reflect.DeepEqual(changed, object) && allows(structural, changed, object) {
			object.Object = changed.Object
			return updated
		}
	}
	return unchanged
}

// allows reports whether an API server would accept the update, and the one that undoes it.
func allows(structural *structuralschema.Structural, changed, old *unstructured.Unstructured) bool {
	if structural == nil {
		return true
	}
	validator := validation.NewSchemaValidatorFromOpenAPI(structural.ToKubeOpenAPI())
	if len(validation.ValidateCustomResource(nil, changed.Object, validator)) > 0 || len(listtype.ValidateListSetsAndMaps(nil, structural, changed.Object)) > 0 {
		return false
	}
	rules := cel.NewValidator(structural, true, celconfig.PerCallLimit)
	forth, _ := rules.Validate(context.Background(), nil, structural, changed.Object, old.Object, celconfig.RuntimeCELCostBudget)
	back, _ := rules.Validate(context.Background(), nil, structural, old.Object, changed.Object, celconfig.RuntimeCELCostBudget)
	return len(forth)+len(back) == 0
}

// field is a place in a custom resource, whose values are those of decoded JSON.
type field struct {
	// donors is the value at the same place in another object, or nil.
	value, donors any
	set           func(any)
	drop          func()
}

// fieldsOf returns every place in an object but its identity and metadata.
func fieldsOf(object, donor map[string]any) (fields []field) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			fields = append(fields, member(object, donor, key).withParts()...)
		}
	}
	return fields
}

func member(object, donor map[string]any, key string) field {
	return field{object[key], donor[key], func(value any) { object[key] = value }, func() { delete(object, key) }}
}

// withParts returns the field and all that lie within it.
func (f field) withParts() []field {
	fields := []field{f}
	switch value := f.value.(type) {
	case map[string]any:
		donor, _ := f.donors.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, member(value, donor, key).withParts()...)
		}
	case []any:
		for i := range value {
			element := field{value: value[i], set: func(other any) { value[i] = other }, drop: func() { f.set(slices.Delete(value, i, i+1)) }}
			fields = append(fields, element.withParts()...)
		}
	}
	return fields
}

func (f field) edit(random *rand.Rand) {
	switch choice := random.IntN(4); {
	case choice == 0:
		f.drop()
	case choice == 1 && f.donors != nil:
		f.set(f.donors)
	default:
		f.set(moved(random, f.value))
	}
}

// moved returns another number, quantity or flag, and any other value as it is. No number changes its sign.
func moved(random *rand.Rand, value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case int64:
		return pick(random, value+1, value-min(max(value, 0), 1), value*2, value/2)
	case float64:
		return pick(random, value*2, value/2)
	case string:
		quantity, err := resource.ParseQuantity(value)
		if err != nil {
			return value
		}
		if random.IntN(2) == 0 {
			return resource.NewQuantity(quantity.Value()/2, quantity.Format).String()
		}
		quantity.Mul(pick[int64](random, 2, 1000))
		return quantity.String()
	}
	return value
}
