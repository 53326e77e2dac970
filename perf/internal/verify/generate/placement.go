package generate

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var topologyKeys = []string{v1.LabelHostname, v1.LabelTopologyZone, v1.LabelTopologyZone, v1.LabelTopologyRegion}

// addPlacement gives some pods selectors, affinities and spread constraints.
func (g *generator) addPlacement(spec *v1.PodSpec) {
	if g.oneIn(6) {
		spec.NodeSelector = map[string]string{v1.LabelTopologyZone: pick(g, zones...)}
		if g.oneIn(3) {
			spec.NodeSelector[labelDisk] = pick(g, disks...)
		}
	}
	if g.oneIn(3) {
		for _, key := range some(g, v1.LabelHostname, v1.LabelTopologyZone, v1.LabelTopologyRegion) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, g.spread(key))
		}
	}
	var affinity v1.Affinity
	if g.oneIn(3) {
		affinity.NodeAffinity = g.nodeAffinity()
	}
	if g.oneIn(5) {
		required, preferred := g.podTerms()
		affinity.PodAffinity = &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	}
	if g.oneIn(5) {
		required, preferred := g.podTerms()
		affinity.PodAntiAffinity = &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required, PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	}
	if affinity != (v1.Affinity{}) || g.oneIn(10) {
		spec.Affinity = &affinity
	}
}

func (g *generator) weight() int32 { return pick(g, 1, 100, 1+g.Int32N(100)) }

func (g *generator) nodeAffinity() *v1.NodeAffinity {
	a := &v1.NodeAffinity{}
	if !g.oneIn(3) {
		a.RequiredDuringSchedulingIgnoredDuringExecution = &v1.NodeSelector{NodeSelectorTerms: times(1+g.few(2), g.nodeTerm)}
	}
	a.PreferredDuringSchedulingIgnoredDuringExecution = times(g.few(3), func() v1.PreferredSchedulingTerm {
		return v1.PreferredSchedulingTerm{Weight: g.weight(), Preference: g.nodeTerm()}
	})
	return a
}

// nodeTerm is sometimes empty, which matches no node.
func (g *generator) nodeTerm() (term v1.NodeSelectorTerm) {
	if g.oneIn(4) {
		term.MatchFields = []v1.NodeSelectorRequirement{{
			Key: metav1.ObjectNameField, Operator: pick(g, v1.NodeSelectorOpIn, v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn), Values: []string{g.anyNode()},
		}}
		term.MatchExpressions = times(g.IntN(2), g.nodeRequirement)
	} else if !g.oneIn(15) {
		term.MatchExpressions = times(1+g.IntN(2), g.nodeRequirement)
	}
	return term
}

func (g *generator) nodeRequirement() v1.NodeSelectorRequirement {
	switch among := pick(g, v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn); g.IntN(4) {
	case 0:
		return v1.NodeSelectorRequirement{Key: v1.LabelTopologyZone, Operator: among, Values: some(g, zones...)}
	case 1:
		return v1.NodeSelectorRequirement{Key: labelDisk, Operator: among, Values: some(g, disks...)}
	case 2:
		return v1.NodeSelectorRequirement{Key: labelDisk, Operator: pick(g, v1.NodeSelectorOpExists, v1.NodeSelectorOpDoesNotExist)}
	}
	return v1.NodeSelectorRequirement{Key: labelCores, Operator: pick(g, v1.NodeSelectorOpGt, v1.NodeSelectorOpLt), Values: []string{pick(g, cores...)}}
}

// podSelector is sometimes nil, which matches no pod, and sometimes empty, which matches all.
func (g *generator) podSelector() *metav1.LabelSelector {
	var requirement metav1.LabelSelectorRequirement
	switch g.IntN(12) {
	case 0:
		return nil
	case 1:
		return &metav1.LabelSelector{}
	case 2, 3:
		requirement = metav1.LabelSelectorRequirement{Key: labelApp, Operator: pick(g, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)}
	case 4, 5, 6:
		requirement = metav1.LabelSelectorRequirement{Key: labelApp, Operator: pick(g, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: some(g, apps...)}
	default:
		return &metav1.LabelSelector{MatchLabels: map[string]string{labelApp: pick(g, apps...)}}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
}

func (g *generator) podTerms() (required []v1.PodAffinityTerm, preferred []v1.WeightedPodAffinityTerm) {
	return times(pick(g, 0, 0, 1, 1, 2), g.podTerm), times(g.IntN(3), func() v1.WeightedPodAffinityTerm {
		return v1.WeightedPodAffinityTerm{Weight: g.weight(), PodAffinityTerm: g.podTerm()}
	})
}

func (g *generator) podTerm() v1.PodAffinityTerm {
	term := v1.PodAffinityTerm{LabelSelector: g.podSelector(), TopologyKey: pick(g, v1.LabelHostname, pick(g, topologyKeys...))}
	if g.oneIn(5) {
		term.Namespaces = []string{pick(g, namespaces...)}
	}
	if g.oneIn(5) {
		term.NamespaceSelector = pick(g, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: map[string]string{"owner": pick(g, namespaces...)[:1]}})
	}
	return term
}

func (g *generator) spread(key string) v1.TopologySpreadConstraint {
	c := v1.TopologySpreadConstraint{
		MaxSkew: pick[int32](g, 1, 1, 2, 5), TopologyKey: key, LabelSelector: g.podSelector(),
		WhenUnsatisfiable: pick(g, v1.DoNotSchedule, v1.ScheduleAnyway),
	}
	if c.WhenUnsatisfiable == v1.DoNotSchedule && g.oneIn(3) {
		c.MinDomains = new(pick[int32](g, 2, 3, 4, 30))
	}
	if c.LabelSelector != nil && g.oneIn(4) {
		c.MatchLabelKeys = []string{labelVersion}
	}
	honor := new(v1.NodeInclusionPolicyHonor)
	ignore := new(v1.NodeInclusionPolicyIgnore)
	c.NodeAffinityPolicy = pick(g, nil, honor, ignore)
	c.NodeTaintsPolicy = pick(g, nil, honor, ignore)
	return c
}
