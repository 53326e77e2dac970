package dump

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const howToDump = "`kubectl get nodes,pods,namespaces -A -o yaml`"

// asDumped reads fields as kubectl and the client libraries write them. Fields that
// are not known are ignored, since the cluster may be of a later release.
var asDumped = jsonv2.JoinOptions(
	// This ignores underscores too, so the Python client's node_name is nodeName.
	jsonv2.MatchCaseInsensitiveNames(true),
	jsontext.AllowInvalidUTF8(true),
	// No time is kept, and each library has its own way to write one.
	jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func([]byte, *metav1.Time) error { return nil })),
)

// typeMeta is the type of an object or a list.
type typeMeta struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// typeOf returns as much of a JSON object's type as can be read.
func typeOf(text jsontext.Value) (t typeMeta) {
	_ = jsonv2.Unmarshal(text, &t, asDumped)
	return t
}

// ofItems is the type of those items of a PodList, or the like, that have no kind of their own.
func (t typeMeta) ofItems() typeMeta {
	return typeMeta{t.APIVersion, strings.TrimSuffix(t.Kind, "List")}
}

// envelope is what all objects and lists have.
type envelope struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Items []jsontext.Value `json:"items"`
}

// decoded is a piece with its values decoded.
type decoded struct {
	file    *file
	entries []entry
	last    bool
	// unreadable is set if the text is not YAML or JSON.
	unreadable error
}

// entry is a value at some depth of lists. It has one of the other fields, or none if it is no Kubernetes object.
type entry struct {
	depth  int
	object *object
	// untyped is an object without a kind, which its list may yet give it.
	untyped *untyped
	// listEnd is the type of a list whose items have come before.
	listEnd *typeMeta
	// fault is what is wrong with an object.
	fault error
}

type untyped struct {
	name string
	text jsontext.Value
}

// object is what is kept of one object. At most one of the pointers is set.
type object struct {
	node          *v1.Node
	namespace     *v1.Namespace
	priorityClass *schedulingv1.PriorityClass
	pod           *pod
	// otherKind is set for an object of any other kind.
	otherKind string
}

// decoder decodes objects, and drops what is not kept of them.
type decoder struct{ annotations Annotations }

func (d decoder) decode(p piece) decoded {
	result := decoded{file: p.file, last: p.last, unreadable: p.unreadable}
	if len(p.yaml.text) > 0 {
		text, err := p.yaml.toJSON(p.file, p.anchors)
		if err != nil {
			result.unreadable = err
			return result
		}
		p.values = []jsontext.Value{text}
	}
	result.entries = d.appendEntries(nil, p.values, p.depth, p.list)
	return result
}

// appendEntries decodes objects, lists and arrays. list is what is known so far of the list that they are in.
func (d decoder) appendEntries(entries []entry, values []jsontext.Value, depth int, list typeMeta) []entry {
	for _, text := range values {
		if text.Kind() == 'n' {
			continue
		}
		var elements []jsontext.Value
		if text.Kind() == '[' && jsonv2.Unmarshal(text, &elements, asDumped) == nil {
			entries = d.appendEntries(entries, elements, depth, list)
			continue
		}
		var e envelope
		err := jsonv2.Unmarshal(text, &e, asDumped)
		own := typeMeta{e.APIVersion, e.Kind}
		name := e.Metadata.Name
		if own.Kind == "" && list.APIVersion != "" {
			own = list.ofItems()
		}
		next := entry{depth: depth}
		switch {
		case err != nil && own.Kind != "":
			next.fault = fmt.Errorf("%s: %w", own.Kind, explain(err))
		case err != nil:
		case e.Items != nil || strings.HasSuffix(e.Kind, "List") && name == "":
			next.listEnd = &typeMeta{e.APIVersion, e.Kind}
			entries = d.appendEntries(entries, e.Items, depth+1, *next.listEnd)
		case own.Kind != "":
			next.object, next.fault = d.object(text, own, name)
		case name != "":
			next.untyped = &untyped{name, text}
		}
		entries = append(entries, next)
	}
	return entries
}

func (d decoder) object(text jsontext.Value, t typeMeta, name string) (o *object, err error) {
	o = &object{}
	switch kind := schema.FromAPIVersionAndKind(t.APIVersion, t.Kind).GroupKind().String(); kind {
	case "Node":
		if err = jsonv2.Unmarshal(text, &o.node, asDumped); err == nil {
			o.node = keepNode(o.node, d.annotations)
		}
	case "Namespace":
		if err = jsonv2.Unmarshal(text, &o.namespace, asDumped); err == nil {
			o.namespace = keepNamespace(o.namespace)
		}
	case "PriorityClass", "PriorityClass." + schedulingv1.GroupName:
		err = jsonv2.Unmarshal(text, &o.priorityClass, asDumped)
	case "Pod":
		var whole v1.Pod
		if err = jsonv2.Unmarshal(text, &whole, asDumped); err == nil {
			o.pod, err = keepPod(&whole, d.annotations)
		}
	default:
		return &object{otherKind: kind}, nil
	}
	if err == nil && name == "" {
		err = errors.New("it has no metadata.name")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(t.Kind+" "+name), explain(err))
	}
	return o, nil
}

// explain restates a decoding error without the value, which may be a secret.
func explain(err error) error {
	fault, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.Join(slices.Collect(fault.JSONPointer.Tokens()), ".")
	if field == "" {
		return errNoObject
	}
	return fmt.Errorf("the value of %s is not a valid %v; kubectl would not have written it so", field, fault.GoType)
}
