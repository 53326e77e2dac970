package dump

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// The fields of a kind that the user names are not known here, so this file lists the values that stay. Any other gets a stand-in.
// A field is written as the kind and the path to it, without the indexes of lists: PodGroup:spec.queue.
var (
	// amount matches quantities, percentages, durations and times.
	amount = regexp.MustCompile(`^(-?\d{1,15}(\.\d{1,9})?([numkMGTPE%]|[KMGTPE]i)?|(\d{1,9}(\.\d{1,9})?(h|m|s|ms|us|ns)){1,4}|\d{4}-\d\d-\d\dT[\d:.]{8,18}(Z|[+-]\d\d:\d\d))$`)
	// selectorField matches the fields that hold labels, or choose by them. A pod keeps these too.
	selectorField = regexp.MustCompile(`[:.](labels|matchLabels|matchExpressions|matchFields|nodeSelector|tolerations|taints)(\.|$)`)
	// conventionalField matches those in which Kubernetes' conventions have a word of the API.
	conventionalField = regexp.MustCompile(`[:.](apiVersion|kind|phase|conditions\.(type|status|reason))$`)
	word              = regexp.MustCompile(`^[\w./-]{0,100}$`)
	// kubernetesField matches those of Kubernetes' own kinds that describe devices or times, and that an API server parses.
	kubernetesField = regexp.MustCompile(`^(ResourceSlice:spec\..*|(DeviceClass|ResourceClaim|ResourceClaimTemplate):spec\..*\.cel\.expression|CronJob:spec\.(schedule|timeZone))$`)
	// sensitiveName matches the members within which not even a number or a known name stays, since a password can be either.
	sensitiveName = regexp.MustCompile(`(?i)pass(w|phrase|code)|secret|token|credential|(api|access|private|license)[_-]?key|^(pass|pwd|pin|auth|env|command|args|data|stringData|binaryData)$`)
)

// blanker replaces the values that may be secrets in the objects of the kinds that the user has named.
type blanker struct {
	keep Keep
	// known are the names that the import holds anyway.
	known sets.Set[string]
	// standIns has the stand-in for each text so far.
	standIns map[string]string
	// blanked counts by field, and spared has the fields that --keep-field has saved from that.
	blanked map[string]int
	spared  sets.Set[string]
}

// field is a place in an object.
type field struct {
	path      string
	shape     shape
	sensitive bool
}

func (f field) member(name string) field {
	path := f.path + name
	if !strings.HasSuffix(f.path, ":") {
		path = f.path + "." + name
	}
	// A label's key may have any word in it.
	sensitive := f.sensitive || sensitiveName.MatchString(name) && !selectorField.MatchString(f.path)
	return field{path, f.shape.member(name), sensitive}
}

// newBlanker needs the metadata of all of the cluster's objects.
func newBlanker(keep Keep, c *imported.Cluster) *blanker {
	known := sets.New("")
	add := func(name string, labels map[string]string) {
		known.Insert(name)
		for key, value := range labels {
			known.Insert(key, value)
		}
	}
	for i := range c.Namespaces {
		add(c.Namespaces[i].Name, c.Namespaces[i].Labels)
	}
	for i := range c.Nodes {
		node := &c.Nodes[i]
		add(node.Name, node.Labels)
		for _, resources := range []v1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
			for name := range resources {
				known.Insert(string(name))
			}
		}
	}
	for _, p := range slices.Concat(c.Running, c.Pending) {
		add(p.Name, p.Labels)
	}
	for i := range c.Specs {
		spec := &c.Specs[i]
		known.Insert(spec.SchedulerName, spec.PriorityClassName)
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			known.Insert(container.Name, container.Image)
		}
	}
	for _, o := range c.Others() {
		add(o.GetName(), o.GetLabels())
	}
	for _, class := range c.StorageClasses {
		known.Insert(class.Provisioner)
	}
	return &blanker{keep: keep, known: known, standIns: map[string]string{}, blanked: map[string]int{}, spared: sets.New[string]()}
}

// apply returns what stays of a JSON value, which it may change.
func (b *blanker) apply(value any, f field) any {
	switch value := value.(type) {
	case map[string]any:
		return b.applyToObject(value, f)
	case []any:
		f.shape = f.shape.item()
		for i, item := range value {
			value[i] = b.apply(item, f)
		}
	case string:
		if !b.textStays(value, f) && b.blanks(f) {
			return b.standIn(value)
		}
	case int64, float64:
		if f.sensitive && f.shape.goType == nil && b.blanks(f) {
			return int64(0)
		}
	}
	return value
}

func (b *blanker) applyToObject(members map[string]any, f field) any {
	if spec, isPodSpec := keepEmbeddedSpec(members, f); isPodSpec {
		return spec
	}
	if strings.HasSuffix(f.path, ".annotations") {
		return b.keep.annotations.applyToJSON(members)
	}
	if strings.HasSuffix(f.path, ".metadata") {
		delete(members, "managedFields")
	}
	// The stand-ins are numbered as they come, so the order must not vary.
	for _, name := range slices.Sorted(maps.Keys(members)) {
		members[name] = b.apply(members[name], f.member(name))
	}
	return members
}

func (b *blanker) textStays(text string, f field) bool {
	switch {
	case text == "" || f.shape.enumerates(text):
		return true
	case f.sensitive:
		return false
	}
	return b.known.Has(text) || amount.MatchString(text) ||
		word.MatchString(text) && (selectorField.MatchString(f.path) || conventionalField.MatchString(f.path)) ||
		f.shape.goType != nil && (selectorField.MatchString(f.path) || kubernetesField.MatchString(f.path))
}

// blanks reports whether a value that does not stay by itself gets a stand-in, and counts it.
func (b *blanker) blanks(f field) bool {
	if b.keep.fields.match(f.path) {
		b.spared.Insert(f.path)
		return false
	}
	b.blanked[f.path]++
	return true
}

// standIn is a row of x that ends in a number. It is as long as the text, if the number fits. Equal
// texts get equal ones and no others do, so that names stay distinct and references still lead to them.
func (b *blanker) standIn(text string) string {
	if b.standIns[text] == "" {
		number := strconv.Itoa(len(b.standIns))
		b.standIns[text] = strings.Repeat("x", max(len(text)-len(number), 1)) + number
	}
	return b.standIns[text]
}

// keepEmbeddedSpec returns what a pod would keep of a pod template's spec, if the members are one.
func keepEmbeddedSpec(members map[string]any, f field) (kept map[string]any, isPodSpec bool) {
	inTemplate := strings.HasSuffix(strings.ToLower(f.path), "template.spec") && members["containers"] != nil
	if f.sensitive || !inTemplate && f.shape.goType != reflect.TypeFor[v1.PodSpec]() {
		return nil, false
	}
	var spec v1.PodSpec
	if runtime.DefaultUnstructuredConverter.FromUnstructured(members, &spec) != nil || len(spec.Containers) == 0 {
		return nil, false
	}
	kept, err := runtime.DefaultUnstructuredConverter.ToUnstructured(new(pod).keepSpec(&spec))
	return kept, err == nil
}
