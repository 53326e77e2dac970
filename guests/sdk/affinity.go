package sdk

// NodeAffinity is the nodes that a pod needs or favours.
type NodeAffinity struct {
	// Required is nil if any node will do.
	Required  *NodeSelector
	Preferred []PreferredNodeTerm
}

// NodeSelector is a choice of terms.
type NodeSelector struct{ Terms []NodeSelectorTerm }

// Matches reports whether the node matches any of the terms.
func (s *NodeSelector) Matches(node *Node) bool {
	for i := range s.Terms {
		if s.Terms[i].Matches(node) {
			return true
		}
	}
	return false
}

// NodeSelectorTerm is requirements on a node's labels, and on its field metadata.name.
type NodeSelectorTerm struct{ MatchExpressions, MatchFields []Requirement }

// Matches reports whether the node meets all the requirements. A term with none matches no node.
func (t *NodeSelectorTerm) Matches(node *Node) bool {
	if len(t.MatchFields) == 0 {
		return len(t.MatchExpressions) > 0 && meets(node.LabelSet(), t.MatchExpressions)
	}
	return t.matchesFields(node.Name()) && meets(node.LabelSet(), t.MatchExpressions)
}

// nameField is the only field of a node that a term can select by.
var nameField = NewSymbol("metadata.name")

// matchesFields takes only OpIn and OpNotIn, with one value. As in Kubernetes, any field but the name is empty.
func (t *NodeSelectorTerm) matchesFields(name string) bool {
	for i := range t.MatchFields {
		r := &t.MatchFields[i]
		field := ""
		if r.Key == nameField {
			field = name
		}
		if len(r.Values) != 1 || r.Operator > OpNotIn || (r.Values[0].String() == field) != (r.Operator == OpIn) {
			return false
		}
	}
	return true
}

// PreferredNodeTerm is a term that adds its weight to the nodes that match it.
type PreferredNodeTerm struct {
	Weight int64
	Term   NodeSelectorTerm
}

// RequiredNodes is a pod's spec.nodeSelector and required node affinity together.
type RequiredNodes struct {
	labels   []Requirement
	affinity *NodeSelector
}

// NewRequiredNodes prepares the pod's demands for matching many nodes.
func NewRequiredNodes(pod *Pod) *RequiredNodes {
	r := &RequiredNodes{affinity: pod.NodeAffinity().Required}
	for key, value := range pod.NodeSelector() {
		// Kubernetes does not check these, as NewRequirement would.
		r.labels = append(r.labels, Requirement{NewSymbol(key), OpIn, []Symbol{NewSymbol(value)}})
	}
	return r
}

// Empty reports whether the pod has no such demand.
func (r *RequiredNodes) Empty() bool { return r.labels == nil && r.affinity == nil }

// Matches reports whether the pod may run on the node.
func (r *RequiredNodes) Matches(node *Node) bool {
	return (r.labels == nil || meets(node.LabelSet(), r.labels)) && (r.affinity == nil || r.affinity.Matches(node))
}

// PodAffinity is the pods that a pod needs or favours near it or, as anti-affinity, away from it.
type PodAffinity struct {
	Required  []PodAffinityTerm
	Preferred []PreferredPodTerm
}

// PodAffinityTerm is some pods, and the node label whose value says what is near them.
// The API server has already merged matchLabelKeys and mismatchLabelKeys into Selector.
type PodAffinityTerm struct {
	Selector          *Selector
	Namespaces        []Symbol
	NamespaceSelector *Selector
	TopologyKey       Symbol
}

// PreferredPodTerm is a term and its weight.
type PreferredPodTerm struct {
	Weight int64
	Term   PodAffinityTerm
}

// SpreadConstraint is a topology spread constraint, with Kubernetes' defaults for what the pod leaves out.
type SpreadConstraint struct {
	TopologyKey         Symbol
	MaxSkew, MinDomains int
	// DoNotSchedule is false for ScheduleAnyway.
	DoNotSchedule bool
	// HonorNodeAffinity and HonorTaints are nodeAffinityPolicy and nodeTaintsPolicy; false is Ignore.
	HonorNodeAffinity, HonorTaints bool
	Selector                       *Selector
	MatchLabelKeys                 []Symbol
}
