package dump

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

const howToDump = "`kubectl get nodes,pods,namespaces -A -o yaml`"

var (
	errNoObject = errors.New("this is not a Kubernetes object; give the output of " + howToDump)
	errCutOff   = errors.New("the list is cut off; dump it again")
)

// object is what is kept of one object. At most one of the pointers is set.
type object struct {
	node          *v1.Node
	namespace     *v1.Namespace
	priorityClass *schedulingv1.PriorityClass
	pod           *pod
	// kind is set for an object of any other kind.
	kind string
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

var yamlLine = regexp.MustCompile(`line \d+`)

func (p piece) decode() ([]object, error) {
	text := p.text
	if p.line > 0 {
		var err error
		if text, err = yaml.YAMLToJSONStrict(prune(p.text)); err != nil {
			message := yamlLine.ReplaceAllStringFunc(err.Error(), func(line string) string {
				n, _ := strconv.Atoi(strings.TrimPrefix(line, "line "))
				return fmt.Sprint("line ", n+p.line-1)
			})
			return nil, fmt.Errorf("%s: not valid YAML: %.300s", p.file, strings.Join(strings.Fields(strings.TrimPrefix(message, "yaml: ")), " "))
		}
	}
	if string(text) == "null" {
		return nil, nil
	}
	if text[0] == '[' {
		text, p.partial = fmt.Appendf(nil, `{"items":%s}`, text), true
	}
	objects, err := decodeValue(text, envelope{}, p.partial)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.file, err)
	}
	return objects, nil
}

// decodeValue decodes an object or a list. An item of a PodList or the like takes its kind from that list.
func decodeValue(text jsontext.Value, list envelope, partial bool) (objects []object, err error) {
	if text.Kind() != '{' {
		return nil, errNoObject
	}
	var e envelope
	if err := jsonv2.Unmarshal(text, &e); err != nil {
		return nil, explain(err)
	}
	e.APIVersion, e.Kind = cmp.Or(e.APIVersion, list.APIVersion), cmp.Or(e.Kind, strings.TrimSuffix(list.Kind, "List"))
	switch {
	case e.Items != nil && e.Kind == "" && !partial:
		// kubectl writes a list's kind after its items.
		return nil, errCutOff
	case e.Items != nil || e.Kind == "List":
		for _, item := range e.Items {
			more, err := decodeValue(item, e, false)
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
		return objects, nil
	case e.Kind == "" && e.Metadata.Name != "":
		return nil, fmt.Errorf("the object %s has no kind; give the output of %s", e.Metadata.Name, howToDump)
	case e.Kind == "":
		return nil, errNoObject
	}
	o, err := decodeObject(text, schema.FromAPIVersionAndKind(e.APIVersion, e.Kind).GroupKind().String())
	if err == nil && o.kind == "" && e.Metadata.Name == "" {
		err = errors.New("it has no metadata.name")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(e.Kind+" "+e.Metadata.Name), explain(err))
	}
	return []object{o}, nil
}

// decodeObject ignores fields that it does not know, since the cluster may be of a later release.
func decodeObject(text []byte, kind string) (o object, err error) {
	switch kind {
	case "Node":
		if err = jsonv2.Unmarshal(text, &o.node); err == nil {
			o.node, err = keepNode(o.node)
		}
	case "Namespace":
		if err = jsonv2.Unmarshal(text, &o.namespace); err == nil {
			o.namespace = keepNamespace(o.namespace)
		}
	case "PriorityClass." + schedulingv1.GroupName:
		err = jsonv2.Unmarshal(text, &o.priorityClass)
	case "Pod":
		var whole v1.Pod
		if err = jsonv2.Unmarshal(text, &whole); err == nil {
			o.pod, err = keepPod(&whole)
		}
	default:
		o.kind = kind
	}
	return o, err
}

// explain restates a decoding error without the value, which may be a secret.
func explain(err error) error {
	fault, ok := errors.AsType[*jsonv2.SemanticError](err)
	if !ok {
		return err
	}
	field := strings.ReplaceAll(strings.TrimPrefix(string(fault.JSONPointer), "/"), "/", ".")
	return fmt.Errorf("the value of %s is not a valid %v; kubectl would not have written it so", field, fault.GoType)
}
