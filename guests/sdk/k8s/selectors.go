package k8s

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/guests/sdk"
)

// This file converts a test's selectors, and what is made of them, for [NewPod].

var operators = map[v1.NodeSelectorOperator]sdk.Operator{
	v1.NodeSelectorOpIn: sdk.OpIn, v1.NodeSelectorOpNotIn: sdk.OpNotIn,
	v1.NodeSelectorOpExists: sdk.OpExists, v1.NodeSelectorOpDoesNotExist: sdk.OpDoesNotExist,
	v1.NodeSelectorOpGt: sdk.OpGt, v1.NodeSelectorOpLt: sdk.OpLt,
}

func fieldRequirement(r v1.NodeSelectorRequirement) sdk.Requirement {
	operator, known := operators[r.Operator]
	if !known {
		operator = sdk.OpUnknown
	}
	return sdk.Requirement{Key: sdk.NewSymbol(r.Key), Operator: operator, Values: convert(r.Values, sdk.NewSymbol)}
}

// labelRequirement marks a requirement that Kubernetes rejects, as the host does.
func labelRequirement(r v1.NodeSelectorRequirement) sdk.Requirement {
	converted := fieldRequirement(r)
	if !converted.Valid() {
		converted.Operator = sdk.OpUnknown
	}
	return converted
}

func selector(s *metav1.LabelSelector) *sdk.Selector {
	if s == nil {
		return nil
	}
	var all []sdk.Requirement
	for key, value := range s.MatchLabels {
		all = append(all, labelRequirement(v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}}))
	}
	for _, r := range s.MatchExpressions {
		converted := labelRequirement(v1.NodeSelectorRequirement{Key: r.Key, Operator: v1.NodeSelectorOperator(r.Operator), Values: r.Values})
		if converted.Operator == sdk.OpGt || converted.Operator == sdk.OpLt { // Only node selectors have these.
			converted.Operator = sdk.OpUnknown
		}
		all = append(all, converted)
	}
	return &sdk.Selector{Requirements: all}
}

func nodeTerm(t v1.NodeSelectorTerm) sdk.NodeSelectorTerm {
	return sdk.NodeSelectorTerm{MatchExpressions: convert(t.MatchExpressions, labelRequirement), MatchFields: convert(t.MatchFields, fieldRequirement)}
}

func nodeAffinity(a *v1.NodeAffinity) (converted sdk.NodeAffinity) {
	if a == nil {
		return converted
	}
	if required := a.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		converted.Required = &sdk.NodeSelector{Terms: convert(required.NodeSelectorTerms, nodeTerm)}
	}
	converted.Preferred = convert(a.PreferredDuringSchedulingIgnoredDuringExecution, func(t v1.PreferredSchedulingTerm) sdk.PreferredNodeTerm {
		return sdk.PreferredNodeTerm{Weight: int64(t.Weight), Term: nodeTerm(t.Preference)}
	})
	return converted
}

func podTerm(t v1.PodAffinityTerm) sdk.PodAffinityTerm {
	return sdk.PodAffinityTerm{
		Selector: selector(t.LabelSelector), Namespaces: convert(t.Namespaces, sdk.NewSymbol),
		NamespaceSelector: selector(t.NamespaceSelector), TopologyKey: sdk.NewSymbol(t.TopologyKey),
	}
}

func podAffinity(a *v1.PodAffinity) sdk.PodAffinity {
	if a == nil {
		return sdk.PodAffinity{}
	}
	return sdk.PodAffinity{
		Required: convert(a.RequiredDuringSchedulingIgnoredDuringExecution, podTerm),
		Preferred: convert(a.PreferredDuringSchedulingIgnoredDuringExecution, func(t v1.WeightedPodAffinityTerm) sdk.PreferredPodTerm {
			return sdk.PreferredPodTerm{Weight: int64(t.Weight), Term: podTerm(t.PodAffinityTerm)}
		}),
	}
}

func spreadConstraint(c v1.TopologySpreadConstraint) sdk.SpreadConstraint {
	return sdk.SpreadConstraint{
		TopologyKey: sdk.NewSymbol(c.TopologyKey), MaxSkew: int(c.MaxSkew), MinDomains: int(ptr.Deref(c.MinDomains, 1)),
		DoNotSchedule:     c.WhenUnsatisfiable == v1.DoNotSchedule,
		HonorNodeAffinity: ptr.Deref(c.NodeAffinityPolicy, v1.NodeInclusionPolicyHonor) == v1.NodeInclusionPolicyHonor,
		HonorTaints:       ptr.Deref(c.NodeTaintsPolicy, v1.NodeInclusionPolicyIgnore) == v1.NodeInclusionPolicyHonor,
		Selector:          selector(c.LabelSelector), MatchLabelKeys: convert(c.MatchLabelKeys, sdk.NewSymbol),
	}
}
