package imported

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ConfigFile is the scheduler_perf configuration in a workload's folder. The other two are its templates.
const (
	ConfigFile = "config.yaml"
	objectFile = "object.yaml"
	podFile    = "pod.yaml"
)

// The objects are values for the templates and no part of their text, so whatever they hold stays text.
const (
	objectTemplate = "{{JSON (index .objects .Index)}}\n"
	podTemplate    = `{{- $pod := index .pods .Index -}}
apiVersion: v1
kind: Pod
metadata: {{JSON $pod.metadata}}
spec:
  nodeName: {{JSON $pod.node}}
{{- range $key, $value := index .specs (Int $pod.spec)}}
  {{$key}}: {{JSON $value}}
{{- end}}
`
	// measuredLabel tells scheduler_perf's collector the measured pods from the running ones of their namespace.
	measuredLabel = "schedbench/measured"
)

// operation is an item of a workloadTemplate.
type operation struct {
	Opcode               string            `json:"opcode"`
	Count                int               `json:"count,omitempty"`
	Name                 string            `json:"name,omitempty"`
	Namespace            string            `json:"namespace,omitempty"`
	Namespaces           []string          `json:"namespaces,omitempty"`
	LabelSelector        map[string]string `json:"labelSelector,omitempty"`
	SkipWaitToCompletion bool              `json:"skipWaitToCompletion,omitempty"`
	TemplatePath         string            `json:"templatePath,omitempty"`
	TemplateParams       templateParams    `json:"templateParams,omitzero"`
}

type templateParams struct {
	// Objects are of one kind, other than pods.
	Objects []metav1.Object `json:"objects,omitempty"`
	Specs   []*v1.PodSpec   `json:"specs,omitempty"`
	Pods    []podParams     `json:"pods,omitempty"`
}

type podParams struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Node     string            `json:"node"`
	Spec     int               `json:"spec"`
}

// exported returns the cluster as a configuration for Kubernetes' own
// scheduler_perf, which measures the pending pods. They must all fit at once.
func (c *Cluster) exported() []folderFile {
	if len(c.Pending) == 0 {
		return nil
	}
	var nodes, namespaces []metav1.Object
	for _, node := range c.Nodes {
		node.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}
		nodes = append(nodes, &node)
	}
	running, runningIn := c.createPods(c.Running, nil)
	selector := map[string]string{measuredLabel: "true"}
	measured, measuredIn := c.createPods(c.Pending, selector)
	for _, namespace := range c.Namespaces {
		namespace.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}
		namespace.Name = exportedNamespace(namespace.Name)
		if len(namespace.Labels) > 0 && slices.Contains(runningIn, namespace.Name) {
			namespaces = append(namespaces, &namespace)
		}
	}
	ops := slices.Concat([]operation{withObjects("createAny", nodes)}, c.createOthers(), running)
	// createPods has to make a namespace itself, so the labels come afterwards.
	if len(namespaces) > 0 && slices.ContainsFunc(c.Specs, selectsNamespaces) {
		ops = append(ops, withObjects("updateAny", namespaces))
	}
	ops = slices.Concat(ops,
		[]operation{{Opcode: "startCollectingMetrics", Name: "measured", Namespaces: measuredIn, LabelSelector: selector}},
		measured, []operation{{Opcode: "barrier"}, {Opcode: "stopCollectingMetrics"}})

	text := func(content string) func(io.Writer) error {
		return func(w io.Writer) error {
			_, err := io.WriteString(w, content)
			return err
		}
	}
	return []folderFile{
		{objectFile, text(objectTemplate)},
		{podFile, text(podTemplate)},
		{ConfigFile, func(w io.Writer) error { return writeConfig(w, ops) }},
	}
}

func writeConfig(w io.Writer, ops []operation) error {
	fmt.Fprintf(w, `# This cluster for Kubernetes' scheduler_perf. Given the folder, schedbench reads %s instead.
- name: Imported
  labels: [performance]
  defaultPodTemplatePath: pod.yaml
  workloads:
  - name: Cluster
  workloadTemplate:
`, File)
	for _, op := range ops {
		line, err := json.Marshal(op)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "  - %s\n", line)
	}
	return nil
}

func withObjects(opcode string, objects []metav1.Object) operation {
	return operation{Opcode: opcode, Count: len(objects), TemplatePath: objectFile, TemplateParams: templateParams{Objects: objects}}
}

// createPods returns an operation for each of the pods' namespaces, and those namespaces.
func (c *Cluster) createPods(pods []Pod, extraLabels map[string]string) (ops []operation, namespaces []string) {
	byNamespace := map[string][]Pod{}
	for _, p := range pods {
		namespace := exportedNamespace(p.Namespace)
		byNamespace[namespace] = append(byNamespace[namespace], p)
	}
	namespaces = slices.Sorted(maps.Keys(byNamespace))
	for _, namespace := range namespaces {
		var params templateParams
		type specAndClaims struct {
			spec   int
			claims string
		}
		specIndex := map[specAndClaims]int{}
		for _, p := range byNamespace[namespace] {
			key := specAndClaims{p.Spec, fmt.Sprint(p.Claims)}
			if _, listed := specIndex[key]; !listed {
				specIndex[key] = len(params.Specs)
				params.Specs = append(params.Specs, exportedSpec(&c.Specs[p.Spec], p.Claims))
			}
			meta := metav1.ObjectMeta{Name: p.Name, Labels: map[string]string{}, Annotations: p.Annotations}
			maps.Copy(meta.Labels, p.Labels)
			maps.Copy(meta.Labels, extraLabels)
			params.Pods = append(params.Pods, podParams{meta, p.Node, specIndex[key]})
		}
		ops = append(ops, operation{Opcode: "createPods", Count: len(params.Pods), Namespace: namespace, SkipWaitToCompletion: true, TemplateParams: params})
	}
	return ops, namespaces
}

// builtInNamespaces exist in every cluster. scheduler_perf fails on a namespace that it cannot create.
var builtInNamespaces = sets.New(metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, v1.NamespaceNodeLease)

func exportedNamespace(name string) string {
	if builtInNamespaces.Has(name) {
		return name + "-imported"
	}
	return name
}

// exportedSpec leaves the pod to scheduler_perf's default profile.
func exportedSpec(spec *v1.PodSpec, claims []ClaimUse) *v1.PodSpec {
	spec = spec.DeepCopy()
	spec.SchedulerName = ""
	spec.Volumes = withClaims(spec.Volumes, claims)
	for _, term := range AffinityTerms(spec) {
		for i, name := range term.Namespaces {
			term.Namespaces[i] = exportedNamespace(name)
		}
	}
	return spec
}

func selectsNamespaces(spec v1.PodSpec) bool {
	return slices.ContainsFunc(AffinityTerms(&spec), func(term *v1.PodAffinityTerm) bool { return term.NamespaceSelector != nil })
}

// AffinityTerms lists all of a spec's terms of pod affinity and anti-affinity.
func AffinityTerms(spec *v1.PodSpec) (terms []*v1.PodAffinityTerm) {
	if spec.Affinity == nil {
		return nil
	}
	for _, affinity := range []*v1.PodAffinity{spec.Affinity.PodAffinity, (*v1.PodAffinity)(spec.Affinity.PodAntiAffinity)} {
		if affinity == nil {
			continue
		}
		for i := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &affinity.RequiredDuringSchedulingIgnoredDuringExecution[i])
		}
		for i := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &affinity.PreferredDuringSchedulingIgnoredDuringExecution[i].PodAffinityTerm)
		}
	}
	return terms
}
