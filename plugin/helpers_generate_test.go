package plugin_test

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file generates the input of the SDKs' helpers, with values at and beyond the edges of what Kubernetes accepts.

// upTo returns from 0 to most results of one.
func upTo[T any](g *generator, most int, one func() T) (list []T) {
	for range g.IntN(most + 1) {
		list = append(list, one())
	}
	return list
}

// mostly returns usual, or one time in eight one of the odd values.
func mostly[T any](g *generator, usual T, odd ...T) T {
	if g.IntN(8) == 0 {
		return pick(g, odd...)
	}
	return usual
}

// scrambled returns a short text of characters that matter to the syntax of labels.
func (g *generator) scrambled() string {
	return strings.Join(upTo(g, 5, func() string { return pick(g, "a", "z", "0", "9", "A", "Z", "-", "_", ".", "/", " ", "é") }), "")
}

// oddLabelKey returns a key that is valid, or misses that by little.
func (g *generator) oddLabelKey() string {
	joined := "a" + strings.Join(upTo(g, 3, func() string { return pick(g, "z", "Z", "-", "_", ".") }), "") + pick(g, "0", "0", "")
	return pick(g, g.scrambled(), g.scrambled()+"/a", joined, joined+"/a", joined+"/a", "a/"+joined, "zone\n",
		strings.Repeat("k", 63+g.IntN(2)), "a/"+strings.Repeat("k", 63+g.IntN(2)), strings.Repeat("p", 253+g.IntN(2))+"/k")
}

var usualLabelKeys = []string{"zone", "cores", "example.com/tier"}

func (g *generator) labelKey() string {
	return mostly(g, pick(g, usualLabelKeys...), g.oddLabelKey())
}

func (g *generator) labelValue() string {
	return mostly(g, pick(g, "a", "b", "", "0", "5", "7", "007"), g.scrambled(), g.scrambled(), "-5", "-5", "+5", "-0", "1_0", "0x7", "5\n",
		"9223372036854775807", "9223372036854775808", strings.Repeat("0", 63+g.IntN(2)))
}

func (g *generator) labelMap(most int) map[string]string {
	labels := map[string]string{}
	for _, key := range upTo(g, most, g.labelKey) {
		labels[key] = g.labelValue()
	}
	return labels
}

// selectorOperators are in the order of the SDKs' numbers. The last is none of Kubernetes'.
var selectorOperators = []v1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Near"}

func (g *generator) requirement() v1.NodeSelectorRequirement {
	r := v1.NodeSelectorRequirement{Key: g.labelKey(), Operator: mostly(g, pick(g, selectorOperators[:6]...), selectorOperators...)}
	switch r.Operator {
	case v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn:
		r.Values = append(upTo(g, 2, g.labelValue), g.labelValue())
	case v1.NodeSelectorOpGt, v1.NodeSelectorOpLt:
		r.Values = []string{pick(g, "3", "6", "-5", g.labelValue(), g.labelValue())}
	}
	r.Values = mostly(g, r.Values, upTo(g, 2, g.labelValue))
	return r
}

func (g *generator) labelSelector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: pick(g, nil, g.labelMap(2))}
	for _, r := range upTo(g, 2, g.requirement) {
		selector.MatchExpressions = append(selector.MatchExpressions,
			metav1.LabelSelectorRequirement{Key: r.Key, Operator: metav1.LabelSelectorOperator(r.Operator), Values: r.Values})
	}
	return mostly(g, selector, nil)
}

// edgeNodeNames has a name that is too long to be a label's value.
var edgeNodeNames = []string{"a", "b", "c", "d", "e", "f", "g", strings.Repeat("n", 100)}

// nameField returns a requirement on a field that the API server accepts.
func (g *generator) nameField() v1.NodeSelectorRequirement {
	return v1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: pick(g, selectorOperators[:2]...), Values: []string{pick(g, edgeNodeNames...)}}
}

func (g *generator) anyField() v1.NodeSelectorRequirement {
	r := g.nameField()
	r.Key = mostly(g, r.Key, "metadata.uid")
	r.Operator = mostly(g, r.Operator, selectorOperators...)
	r.Values = mostly(g, r.Values, nil, []string{""}, []string{"a", "b"})
	return r
}

func (g *generator) nodeTerm(field func() v1.NodeSelectorRequirement) v1.NodeSelectorTerm {
	return v1.NodeSelectorTerm{MatchExpressions: upTo(g, 2, g.requirement), MatchFields: pick(g, nil, upTo(g, 2, field))}
}

// requireNodes gives a pod a node selector, required node affinity, both or neither.
func (g *generator) requireNodes(pod *v1.Pod, field func() v1.NodeSelectorRequirement) {
	terms := upTo(g, 3, func() v1.NodeSelectorTerm { return g.nodeTerm(field) })
	pod.Spec.NodeSelector = mostly(g, nil, map[string]string{g.labelKey(): g.labelValue()})
	pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: mostly(g, &v1.NodeSelector{NodeSelectorTerms: terms}, nil),
	}}
}

func (g *generator) edgeTaintValue() string {
	return mostly(g, g.taintValue(), "0", "-0", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "1_0", "<\"é\\\n>")
}

func (g *generator) edgeTaint() v1.Taint {
	return v1.Taint{Key: g.taintKey(), Value: g.edgeTaintValue(), Effect: g.effect()}
}

func (g *generator) edgeToleration() v1.Toleration {
	return v1.Toleration{
		Key: pick(g, "", g.taintKey()), Value: g.edgeTaintValue(), Effect: pick(g, "", g.effect()), TolerationSeconds: pick(g, nil, new(int64(0)), new(int64(-60))),
		Operator: pick(g, "", v1.TolerationOpEqual, v1.TolerationOpExists, v1.TolerationOpLt, v1.TolerationOpGt, "Other"),
	}
}

// resourceList has no amount that is negative or finer than a thousandth: the API server refuses the first, and rounds the second.
func (g *generator) resourceList() v1.ResourceList {
	list := v1.ResourceList{}
	for range g.IntN(4) {
		name := mostly(g, pick[v1.ResourceName](g, "cpu", "cpu", "memory", "memory", "ephemeral-storage", "hugepages-2Mi", "example.com/gpu"),
			"pods", "storage", "attachable-volumes-x", "kubernetes.io/x y", "requests.example.com/gpu", "example.com/x y")
		list[name] = resource.MustParse(mostly(g, pick(g, "0", "1m", "250m", "1", "1500m", "1.1Gi"), "5P", "9223372036854775", "1Ei"))
	}
	return list
}

func (g *generator) resourceRequirements() *v1.ResourceRequirements {
	return &v1.ResourceRequirements{Requests: g.resourceList(), Limits: g.resourceList()}
}

func (g *generator) resizeCondition() v1.PodCondition {
	return v1.PodCondition{Type: pick(g, v1.PodReady, v1.PodResizePending), Reason: pick(g, "", v1.PodReasonDeferred, v1.PodReasonInfeasible)}
}

// giveResources gives a pod containers of all three kinds, amounts of its own, overhead, and sometimes a resize in progress.
func (g *generator) giveResources(pod *v1.Pod) {
	count := 0
	container := func() v1.Container {
		count++
		policy := pick(g, nil, new(v1.ContainerRestartPolicyAlways), new(v1.ContainerRestartPolicyNever))
		return v1.Container{Name: fmt.Sprint("c", count), Resources: *g.resourceRequirements(), RestartPolicy: policy}
	}
	pod.Spec.InitContainers = upTo(g, 3, container)
	pod.Spec.Containers = upTo(g, 2, container)
	pod.Spec.Resources = pick(g, nil, g.resourceRequirements())
	pod.Spec.Overhead = g.resourceList()
	if g.IntN(3) == 0 {
		pod.Status.Conditions = upTo(g, 1, g.resizeCondition)
		pod.Status.ContainerStatuses = []v1.ContainerStatus{{Name: fmt.Sprint("c", count), Resources: g.resourceRequirements(), AllocatedResources: g.resourceList()}}
		pod.Status.Resources = pick(g, nil, g.resourceRequirements())
	}
}

// edgeNode has at least one taint.
func (g *generator) edgeNode(name string) *v1.Node {
	node := newNode(name)
	node.Labels = g.labelMap(6)
	node.Spec.Taints = append(upTo(g, 2, g.edgeTaint), g.edgeTaint())
	node.Status.Capacity = g.resourceList()
	node.Status.Allocatable = g.resourceList()
	return node
}
