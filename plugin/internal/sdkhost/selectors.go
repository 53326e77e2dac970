package sdkhost

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file encodes selectors, and the affinities and constraints that are made of them.

func writeList[T any](e *abi.Encoder, list []T, write func(*abi.Encoder, *T)) {
	e.Len(len(list))
	for i := range list {
		write(e, &list[i])
	}
}

// operatorOf serves label selectors too, which spell their operators as node selectors do.
func operatorOf(name v1.NodeSelectorOperator) abi.Operator {
	switch name {
	case v1.NodeSelectorOpIn:
		return abi.In
	case v1.NodeSelectorOpNotIn:
		return abi.NotIn
	case v1.NodeSelectorOpExists:
		return abi.Exists
	case v1.NodeSelectorOpDoesNotExist:
		return abi.DoesNotExist
	case v1.NodeSelectorOpGt:
		return abi.Gt
	case v1.NodeSelectorOpLt:
		return abi.Lt
	}
	return abi.UnknownOperator
}

func writeRequirement(e *abi.Encoder, key string, operator abi.Operator, values []string) {
	e.Text(key)
	e.Uint(uint64(operator))
	e.Texts(values)
}

// writeLabelRequirement marks a requirement that Kubernetes rejects, so that no guest has to check it for each node.
func writeLabelRequirement(e *abi.Encoder, key string, operator abi.Operator, values []string) {
	if !operator.Accepts(key, values) {
		operator = abi.UnknownOperator
	}
	writeRequirement(e, key, operator, values)
}

func writeSelector(e *abi.Encoder, selector *metav1.LabelSelector) {
	e.Bool(selector != nil)
	if selector == nil {
		return
	}
	e.Len(len(selector.MatchLabels) + len(selector.MatchExpressions))
	inOrder(selector.MatchLabels, func(key, value string) {
		writeLabelRequirement(e, key, abi.In, []string{value})
	})
	for _, r := range selector.MatchExpressions {
		operator := operatorOf(v1.NodeSelectorOperator(r.Operator))
		if operator == abi.Gt || operator == abi.Lt { // Only node selectors have these.
			operator = abi.UnknownOperator
		}
		writeLabelRequirement(e, r.Key, operator, r.Values)
	}
}

func writeNodeTerm(e *abi.Encoder, term *v1.NodeSelectorTerm) {
	writeList(e, term.MatchExpressions, func(e *abi.Encoder, r *v1.NodeSelectorRequirement) {
		writeLabelRequirement(e, r.Key, operatorOf(r.Operator), r.Values)
	})
	writeList(e, term.MatchFields, func(e *abi.Encoder, r *v1.NodeSelectorRequirement) {
		writeRequirement(e, r.Key, operatorOf(r.Operator), r.Values)
	})
}

func writeNodeAffinity(e *abi.Encoder, affinity *v1.Affinity) {
	a := ptr.Deref(ptr.Deref(affinity, v1.Affinity{}).NodeAffinity, v1.NodeAffinity{})
	required := a.RequiredDuringSchedulingIgnoredDuringExecution
	e.Bool(required != nil)
	if required != nil {
		writeList(e, required.NodeSelectorTerms, writeNodeTerm)
	}
	writeList(e, a.PreferredDuringSchedulingIgnoredDuringExecution, func(e *abi.Encoder, t *v1.PreferredSchedulingTerm) {
		e.Int(int64(t.Weight))
		writeNodeTerm(e, &t.Preference)
	})
}

func writePodTerm(e *abi.Encoder, term *v1.PodAffinityTerm) {
	writeSelector(e, term.LabelSelector)
	e.Texts(term.Namespaces)
	writeSelector(e, term.NamespaceSelector)
	e.Text(term.TopologyKey)
}

func writePodAffinity(e *abi.Encoder, affinity *v1.Affinity) {
	both := ptr.Deref(affinity, v1.Affinity{})
	for _, terms := range [...]*v1.PodAffinity{both.PodAffinity, (*v1.PodAffinity)(both.PodAntiAffinity)} {
		a := ptr.Deref(terms, v1.PodAffinity{})
		writeList(e, a.RequiredDuringSchedulingIgnoredDuringExecution, writePodTerm)
		writeList(e, a.PreferredDuringSchedulingIgnoredDuringExecution, func(e *abi.Encoder, t *v1.WeightedPodAffinityTerm) {
			e.Int(int64(t.Weight))
			writePodTerm(e, &t.PodAffinityTerm)
		})
	}
}

func writeSpreadConstraint(e *abi.Encoder, c *v1.TopologySpreadConstraint) {
	e.Text(c.TopologyKey)
	e.Int(int64(c.MaxSkew))
	e.Int(int64(ptr.Deref(c.MinDomains, 1)))
	e.Bool(c.WhenUnsatisfiable == v1.DoNotSchedule)
	e.Bool(ptr.Deref(c.NodeAffinityPolicy, v1.NodeInclusionPolicyHonor) == v1.NodeInclusionPolicyHonor)
	e.Bool(ptr.Deref(c.NodeTaintsPolicy, v1.NodeInclusionPolicyIgnore) == v1.NodeInclusionPolicyHonor)
	writeSelector(e, c.LabelSelector)
	e.Texts(c.MatchLabelKeys)
}
