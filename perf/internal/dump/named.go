package dump

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	batchv1 "k8s.io/api/batch/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// candidate is an object that --keep-kind may name. That shows only at the end of the dump, where its definition may be.
type candidate struct {
	kind schema.GroupVersionKind
	name string
	text jsontext.Value
}

// addNamed adds the objects of the kinds that the user has named, and the definitions of the custom ones.
// Of their metadata only what stays is left, and the rest is for [collection.blankNamed].
func (c *collection) addNamed(cluster *imported.Cluster, keep Keep) (notes []string, err error) {
	chosen, err := c.chosenKinds(keep.kinds)
	if err != nil {
		return nil, err
	}
	objects := map[imported.Key]*unstructured.Unstructured{}
	for _, dumped := range c.candidates {
		kind := dumped.kind.GroupKind()
		if !chosen.Has(kind) {
			continue
		}
		o, err := dumped.decode(keep.annotations, c.definitions[kind])
		if err != nil {
			return nil, fmt.Errorf("--keep-kind: %s: %w", strings.TrimSpace(kind.String()+" "+dumped.name), explain(err))
		}
		delete(c.leftOut, ofTheKind(kind))
		put(c, objects, imported.KeyOf(o), o)
	}
	custom := map[string][]*unstructured.Unstructured{}
	for _, key := range slices.SortedFunc(maps.Keys(objects), compareKeys) {
		cluster.Kept = append(cluster.Kept, objects[key])
		if !scheme.Scheme.IsGroupRegistered(key.Kind.Group) {
			custom[key.Kind.String()] = append(custom[key.Kind.String()], objects[key])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		kind := custom[name][0].GroupVersionKind().GroupKind()
		definition, err := define(custom[name], c.definitions[kind])
		if err != nil {
			return nil, err
		}
		cluster.Definitions = append(cluster.Definitions, definition)
		if c.definitions[kind] != nil {
			c.leftOut[ofTheKind(imported.DefinitionKind.GroupKind())]--
		} else {
			notes = append(notes, fmt.Sprintf("the dump has no definition of %s, so it is served as %s; if that is not its name, dump customresourcedefinitions too", kind, definition.GetName()))
		}
	}
	return notes, nil
}

// withTimes reads as [asDumped] does, and keeps the times that are written as kubectl writes them.
// Any other gets a fixed one, since an API server requires some, such as a condition's.
var withTimes = jsonv2.JoinOptions(asDumped, jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func(text []byte, t *metav1.Time) error {
	if t.UnmarshalJSON(text) != nil {
		*t = metav1.Unix(0, 0)
	}
	return nil
})))

// decode returns the object with what stays of its metadata. The definition may be nil.
func (dumped candidate) decode(annotations Annotations, definition *apiextensionsv1.CustomResourceDefinition) (*unstructured.Unstructured, error) {
	var head metav1.PartialObjectMetadata
	if err := jsonv2.Unmarshal(dumped.text, &head, asDumped); err != nil {
		return nil, err
	}
	if head.Name == "" {
		return nil, errNoName
	}
	content, err := dumped.content()
	if err != nil {
		return nil, err
	}
	meta := keepMeta(&head, annotations)
	meta.Namespace = head.Namespace
	if definition != nil && definition.Spec.Scope == apiextensionsv1.NamespaceScoped {
		meta.Namespace = namespaceOf(&head)
	}
	delete(content, "api_version")
	if content["metadata"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&meta); err != nil {
		return nil, err
	}
	o := &unstructured.Unstructured{Object: content}
	o.SetGroupVersionKind(dumped.kind)
	return o, nil
}

// content returns all of a custom resource, and of one of Kubernetes' own objects the fields that this release knows.
func (dumped candidate) content() (content map[string]any, err error) {
	if !scheme.Scheme.IsGroupRegistered(dumped.kind.Group) {
		if !strings.Contains(dumped.kind.Group, ".") {
			return nil, errors.New("no custom resource can have its group, which has no dot; leave the kind out")
		}
		// The library's own message may quote a value.
		if utiljson.Unmarshal(dumped.text, &content) != nil {
			return nil, errors.New("it has a number that no API server can hold; mend it, or leave the kind out")
		}
		return content, nil
	}
	typed, err := scheme.Scheme.New(dumped.kind)
	if err != nil {
		return nil, fmt.Errorf("this release of Kubernetes has no such kind in the apiVersion %q; dump it in a version that it has", dumped.kind.GroupVersion())
	}
	if err := jsonv2.Unmarshal(dumped.text, typed, withTimes); err != nil {
		return nil, err
	}
	if job, isJob := typed.(*batchv1.Job); isJob && job.Spec.Selector != nil {
		// The selector has the UID that the job had in its own cluster.
		job.Spec.ManualSelector = new(true)
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
}

// blankNamed gives stand-ins to the values that may be secrets in what [collection.addNamed] has added.
func (c *collection) blankNamed(cluster *imported.Cluster, keep Keep) (notes []string) {
	if len(cluster.Kept) == 0 {
		return keep.fields.notes("--keep-field", "blanked field", nil)
	}
	b := newBlanker(keep, cluster)
	for _, o := range cluster.Kept {
		kind := o.GroupVersionKind()
		root := field{path: kind.Kind + ":", shape: c.shapeOfKind(kind)}
		for _, name := range slices.Sorted(maps.Keys(o.Object)) {
			if name != "apiVersion" && name != "kind" && name != "metadata" {
				o.Object[name] = b.apply(o.Object[name], root.member(name))
			}
		}
	}
	cluster.BlankedFields = omissions(b.blanked)
	return keep.fields.notes("--keep-field", "blanked field", sets.List(b.spared))
}

func (c *collection) shapeOfKind(kind schema.GroupVersionKind) shape {
	if typed, err := scheme.Scheme.New(kind); err == nil {
		return shapeOf(reflect.TypeOf(typed))
	}
	if version := versionOf(c.definitions[kind.GroupKind()], kind.Version); version != nil && version.Schema != nil {
		return shape{schema: version.Schema.OpenAPIV3Schema}
	}
	return shape{}
}
