//! Where a pod must or would rather run.

use crate::codec::{Decode, Decoder, decode_fields};
use crate::selector::NAME_FIELD;
use crate::{Node, Operator, Requirement, Selector, Symbol};

/// The nodes that a pod needs or favours.
#[derive(Clone, Debug, Default)]
pub struct NodeAffinity {
    /// The terms of which a node must match one, or `None` if any node will do.
    pub required: Option<Vec<NodeSelectorTerm>>,
    /// The terms that add their weight to the nodes that match them.
    pub preferred: Vec<Preferred<NodeSelectorTerm>>,
}

decode_fields!(NodeAffinity: required, preferred);

impl NodeAffinity {
    /// Reports whether the node matches what is required.
    pub fn allows(&self, node: &Node) -> bool {
        self.required.as_ref().is_none_or(|terms| terms.iter().any(|term| term.matches(node)))
    }
}

/// A term and its weight.
#[derive(Clone, Debug, Default)]
pub struct Preferred<Term> {
    /// From 1 to 100.
    pub weight: i64,
    /// What is preferred.
    pub term: Term,
}

impl<Term: Decode> Decode for Preferred<Term> {
    fn decode(d: &mut Decoder) -> Self {
        Preferred { weight: d.read(), term: d.read() }
    }
}

/// Requirements on a node.
#[derive(Clone, Debug, Default)]
pub struct NodeSelectorTerm {
    /// Those on its labels.
    pub match_expressions: Vec<Requirement>,
    /// Those on its fields. The API server allows only `metadata.name`, with one value.
    pub match_fields: Vec<Requirement>,
}

decode_fields!(NodeSelectorTerm: match_expressions, match_fields);

impl NodeSelectorTerm {
    /// Reports whether the node meets all the requirements. A term with none matches no node.
    pub fn matches(&self, node: &Node) -> bool {
        let has_field = |field: &Requirement| {
            // As in Kubernetes, any field but the name is empty.
            let actual = if *field.key == *NAME_FIELD { node.name() } else { "" };
            match (field.operator, &field.values[..]) {
                (Operator::In, [value]) => **value == *actual,
                (Operator::NotIn, [value]) => **value != *actual,
                _ => false,
            }
        };
        !(self.match_expressions.is_empty() && self.match_fields.is_empty())
            && self.match_fields.iter().all(has_field)
            && self.match_expressions.iter().all(|requirement| requirement.matches(node.labels()))
    }
}

/// The pods that a pod needs or favours near it or, as anti-affinity, away from it.
#[derive(Clone, Debug, Default)]
pub struct PodAffinity {
    /// The terms that must all hold.
    pub required: Vec<PodAffinityTerm>,
    /// The terms that count towards a node's score.
    pub preferred: Vec<Preferred<PodAffinityTerm>>,
}

decode_fields!(PodAffinity: required, preferred);

/// Some pods, and what counts as near them.
#[derive(Clone, Debug, Default)]
pub struct PodAffinityTerm {
    /// The pods. The API server has merged `matchLabelKeys` and `mismatchLabelKeys` into it.
    pub selector: Option<Selector>,
    /// Their namespaces, by name.
    pub namespaces: Vec<Symbol>,
    /// More namespaces, by their labels.
    pub namespace_selector: Option<Selector>,
    /// Nodes are near each other if this label has the same value.
    pub topology_key: Symbol,
}

decode_fields!(PodAffinityTerm: selector, namespaces, namespace_selector, topology_key);

/// A topology spread constraint, with Kubernetes' defaults for what the pod leaves out.
#[derive(Clone, Debug, Default)]
pub struct SpreadConstraint {
    /// The node label whose values are the domains.
    pub topology_key: Symbol,
    /// `maxSkew`.
    pub max_skew: i32,
    /// `minDomains`.
    pub min_domains: i32,
    /// Whether `whenUnsatisfiable` is DoNotSchedule, and not ScheduleAnyway.
    pub do_not_schedule: bool,
    /// Whether `nodeAffinityPolicy` is Honor, and not Ignore.
    pub honor_node_affinity: bool,
    /// Whether `nodeTaintsPolicy` is Honor, and not Ignore.
    pub honor_taints: bool,
    /// The pods that are counted.
    pub selector: Option<Selector>,
    /// `matchLabelKeys`.
    pub match_label_keys: Vec<Symbol>,
}

decode_fields!(SpreadConstraint: topology_key, max_skew, min_domains, do_not_schedule, honor_node_affinity, honor_taints, selector, match_label_keys);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::NodeData;

    #[test]
    fn a_node_must_match_all_of_one_term() {
        let node = Node::from(NodeData { name: "a".into(), labels: [("zone", "z")].into(), ..Default::default() });
        let term = |zone, name: Operator| NodeSelectorTerm {
            match_expressions: vec![Requirement::new("zone", Operator::In, &[zone])],
            match_fields: vec![Requirement::new("metadata.name", name, &["a"])],
        };
        let allows = |required| NodeAffinity { required, preferred: vec![] }.allows(&node);
        assert!(allows(None));
        assert!(allows(Some(vec![term("y", Operator::In), term("z", Operator::In)])));
        assert!(!allows(Some(vec![term("y", Operator::In), term("z", Operator::NotIn)])));
        assert!(!allows(Some(vec![NodeSelectorTerm::default()])));
        assert!(!allows(Some(vec![])));
    }

    #[test]
    fn a_nodes_name_may_be_longer_than_a_label() {
        let name = "n".repeat(100);
        let match_fields = vec![Requirement::new("metadata.name", Operator::In, &[&name])];
        let term = NodeSelectorTerm { match_fields, ..Default::default() };
        assert!(term.matches(&Node::from(NodeData { name, ..Default::default() })));
    }
}
