package dump

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/schedbench/schedbench/perf/internal/imported"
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

// object is what is kept of one object. At most one of node, namespace, priorityClass, pod, other and definition is set.
type object struct {
	kind          schema.GroupKind
	node          *v1.Node
	namespace     *v1.Namespace
	priorityClass *schedulingv1.PriorityClass
	pod           *pod
	// other is of another kind that is always kept.
	other      imported.Object
	definition *apiextensionsv1.CustomResourceDefinition
	// candidate is set if the user has named kinds, and this may be one.
	candidate *candidate
}

// decoder decodes objects, and drops what is not kept of them.
type decoder struct{ Keep }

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

// otherKinds decodes each kind that is always kept, beside namespaces, nodes and pods.
var otherKinds = map[schema.GroupKind]func(jsontext.Value, Annotations) (imported.Object, error){
	{Kind: "PersistentVolumeClaim"}:                    decodeAnd(keepClaim),
	{Kind: "PersistentVolume"}:                         decodeAnd(keepPersistentVolume),
	{Group: storagev1.GroupName, Kind: "StorageClass"}: decodeAnd(keepStorageClass),
	{Group: storagev1.GroupName, Kind: "CSINode"}:      decodeAnd(keepCSINode),
	{Group: storagev1.GroupName, Kind: "CSIDriver"}:    decodeAnd(keepCSIDriver),
	{Kind: "Service"}:                                  decodeAnd(keepService),
	{Kind: "ReplicationController"}:                    decodeAnd(keepReplicationController),
	{Group: appsv1.GroupName, Kind: "ReplicaSet"}:      decodeAnd(keepReplicaSet),
	{Group: appsv1.GroupName, Kind: "StatefulSet"}:     decodeAnd(keepStatefulSet),
}

func decodeAnd[T imported.Object](keep func(T, Annotations) T) func(jsontext.Value, Annotations) (imported.Object, error) {
	return func(text jsontext.Value, annotations Annotations) (imported.Object, error) {
		var whole T
		if err := jsonv2.Unmarshal(text, &whole, asDumped); err != nil {
			return nil, err
		}
		return keep(whole, annotations), nil
	}
}

var errNoName = errors.New("it has no metadata.name")

func (d decoder) object(text jsontext.Value, t typeMeta, name string) (o *object, err error) {
	kind := schema.FromAPIVersionAndKind(t.APIVersion, t.Kind)
	o = &object{kind: kind.GroupKind()}
	switch o.kind.String() {
	case "Node":
		if err = jsonv2.Unmarshal(text, &o.node, asDumped); err == nil {
			o.node = keepNode(o.node, d.annotations)
		}
	case "Namespace":
		if err = jsonv2.Unmarshal(text, &o.namespace, asDumped); err == nil {
			o.namespace = keepNamespace(o.namespace)
		}
	case "PriorityClass", "PriorityClass." + schedulingv1.GroupName:
		o.candidate = d.candidate(text, schedulingv1.SchemeGroupVersion.WithKind(t.Kind), name)
		o.kind.Group = schedulingv1.GroupName
		err = jsonv2.Unmarshal(text, &o.priorityClass, asDumped)
	case "Pod":
		var whole v1.Pod
		if err = jsonv2.Unmarshal(text, &whole, asDumped); err == nil {
			o.pod, err = keepPod(&whole, d.annotations)
		}
	default:
		switch {
		case otherKinds[o.kind] != nil:
			o.other, err = otherKinds[o.kind](text, d.annotations)
		case kind == imported.DefinitionKind && len(d.kinds) > 0:
			err = jsonv2.Unmarshal(text, &o.definition, asDumped)
		default:
			o.candidate = d.candidate(text, kind, name)
			return o, nil
		}
	}
	if err == nil && name == "" {
		err = errNoName
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(t.Kind+" "+name), explain(err))
	}
	return o, nil
}

// candidate returns nil unless --keep-kind may name the kind. Only its definition can tell for a custom one.
func (d decoder) candidate(text jsontext.Value, kind schema.GroupVersionKind, name string) *candidate {
	custom := !scheme.Scheme.IsGroupRegistered(kind.Group)
	if !slices.ContainsFunc(d.kinds, func(typed string) bool { return custom || names(typed, kind.GroupKind(), nil) }) {
		return nil
	}
	return &candidate{kind, name, text}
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
