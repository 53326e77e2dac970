//! The changes in a cluster after which a rejected pod may fit.

use std::borrow::Cow;
use std::ops::BitOr;

use crate::abi::{Request, kind, part};
use crate::codec::{Decode, Decoder};
use crate::{Handle, Node, Object, Pod, Result, host};

/// A change after which a pod that the plugin `P` rejected may fit.
///
/// ```
/// # use schedbench_sdk::*;
/// # struct Tier;
/// # impl Plugin for Tier {
/// #     type State = ();
/// #     fn new(_: &dyn Handle, _: &str) -> Result<Self> { Ok(Tier) }
/// # }
/// impl EnqueueExtensions for Tier {
///     fn events_to_register(&self) -> Vec<ClusterEvent<Self>> {
///         vec![ClusterEvent::new("Node", Actions::ADD | Actions::UPDATE_NODE_LABEL).with_hint(|_, _, pod, change| {
///             let tier = change.new_node().and_then(|node| node.labels().get("tier"));
///             Ok(QueueingHint::queue_if(tier == pod.labels().get("tier")))
///         })]
///     }
/// }
/// ```
#[derive(Debug)]
pub struct ClusterEvent<P> {
    /// The kind of object, as the scheduling framework spells it: "Node", "Pod", "AssignedPod",
    /// "UnscheduledPod", "TargetPod" for the rejected pod itself, "*" for any, or a name such as
    /// "storage.k8s.io/CSINode". A custom resource is spelled as for [`Store::watch`](crate::Store::watch).
    pub resource: Cow<'static, str>,
    /// The kinds of change.
    pub actions: Actions,
    /// Without a hint, the pod is always queued.
    pub hint: Option<Hint<P>>,
}

/// Tells whether one change is worth another try of a pod. An error is logged, and counts as yes.
pub type Hint<P> = fn(plugin: &P, handle: &dyn Handle, pod: &Pod, change: &Change) -> Result<QueueingHint>;

impl<P> ClusterEvent<P> {
    /// Returns an event with no hint.
    pub fn new(resource: impl Into<Cow<'static, str>>, actions: Actions) -> Self {
        ClusterEvent { resource: resource.into(), actions, hint: None }
    }

    /// Returns the event with a hint.
    pub fn with_hint(self, hint: Hint<P>) -> Self {
        ClusterEvent { hint: Some(hint), ..self }
    }
}

/// The answer of a [`Hint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueingHint {
    /// The change does not help the pod.
    Skip,
    /// The pod is worth another try.
    Queue,
}

impl QueueingHint {
    /// Returns `Queue` if the change helps, and else `Skip`.
    pub fn queue_if(helps: bool) -> QueueingHint {
        if helps { QueueingHint::Queue } else { QueueingHint::Skip }
    }
}

/// An object before and after an event. A custom resource comes as neither, unless the argument `watch` names it.
#[derive(Debug)]
pub struct Change {
    /// `None` if the object was added.
    pub old: Option<EventObject>,
    /// `None` if the object was deleted.
    pub new: Option<EventObject>,
}

/// The object of an event.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum EventObject {
    Pod(Box<Pod>),
    Node(Box<Node>),
    /// Any other kind, a custom resource too.
    Other(Object),
}

impl EventObject {
    /// Returns the object, whatever its kind, for a [`Path`](crate::Path) to read.
    pub fn object(&self) -> &Object {
        match self {
            EventObject::Pod(pod) => pod.object(),
            EventObject::Node(node) => node.object(),
            EventObject::Other(object) => object,
        }
    }

    /// Reads an object's kind and number.
    pub(crate) fn read(d: &mut Decoder) -> Option<EventObject> {
        let read_node = |id| host::fetch(Request::ObjectPart, id, part::META, |meta| Node::read(id, meta));
        match (d.uint(), d.uint()) {
            (kind::NONE, _) => None,
            (kind::POD, id) => Some(EventObject::Pod(Pod::new(id).into())),
            (kind::NODE, id) => Some(EventObject::Node(read_node(id).into())),
            (_, id) => Some(EventObject::Other(Object::new(id))),
        }
    }
}

impl Change {
    /// Returns the old object, if it is a pod.
    pub fn old_pod(&self) -> Option<&Pod> {
        if let Some(EventObject::Pod(pod)) = &self.old { Some(pod) } else { None }
    }

    /// Returns the new object, if it is a pod.
    pub fn new_pod(&self) -> Option<&Pod> {
        if let Some(EventObject::Pod(pod)) = &self.new { Some(pod) } else { None }
    }

    /// Returns the old object, if it is a node.
    pub fn old_node(&self) -> Option<&Node> {
        if let Some(EventObject::Node(node)) = &self.old { Some(node) } else { None }
    }

    /// Returns the new object, if it is a node.
    pub fn new_node(&self) -> Option<&Node> {
        if let Some(EventObject::Node(node)) = &self.new { Some(node) } else { None }
    }
}

impl Decode for Change {
    fn decode(d: &mut Decoder) -> Self {
        Change { old: EventObject::read(d), new: EventObject::read(d) }
    }
}

/// A set of kinds of change, with the scheduling framework's meaning. `|` joins them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actions(pub(crate) u32);

#[allow(missing_docs)]
impl Actions {
    pub const ADD: Actions = Actions(1 << 0);
    pub const DELETE: Actions = Actions(1 << 1);
    pub const UPDATE_NODE_ALLOCATABLE: Actions = Actions(1 << 2);
    pub const UPDATE_NODE_LABEL: Actions = Actions(1 << 3);
    pub const UPDATE_NODE_TAINT: Actions = Actions(1 << 4);
    pub const UPDATE_NODE_CONDITION: Actions = Actions(1 << 5);
    pub const UPDATE_NODE_ANNOTATION: Actions = Actions(1 << 6);
    pub const UPDATE_NODE_DECLARED_FEATURE: Actions = Actions(1 << 7);
    pub const UPDATE_NODE_PREEMPTION_POLICY: Actions = Actions(1 << 8);
    pub const UPDATE_POD_LABEL: Actions = Actions(1 << 9);
    pub const UPDATE_POD_SCALE_DOWN: Actions = Actions(1 << 10);
    pub const UPDATE_POD_SCALE_UP: Actions = Actions(1 << 11);
    pub const UPDATE_POD_TOLERATION: Actions = Actions(1 << 12);
    pub const UPDATE_POD_SCHEDULING_GATES_ELIMINATED: Actions = Actions(1 << 13);
    pub const UPDATE_POD_GENERATED_RESOURCE_CLAIM: Actions = Actions(1 << 14);
    pub const ALL: Actions = Actions((1 << 15) - 1);
    pub const UPDATE: Actions = Actions(Actions::ALL.0 & !(Actions::ADD.0 | Actions::DELETE.0));
}

impl BitOr for Actions {
    type Output = Actions;

    fn bitor(self, other: Actions) -> Actions {
        Actions(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Actions;

    #[test]
    fn actions_have_the_golden_numbers() {
        let ours = [
            ("Add", Actions::ADD),
            ("Delete", Actions::DELETE),
            ("UpdateNodeAllocatable", Actions::UPDATE_NODE_ALLOCATABLE),
            ("UpdateNodeLabel", Actions::UPDATE_NODE_LABEL),
            ("UpdateNodeTaint", Actions::UPDATE_NODE_TAINT),
            ("UpdateNodeCondition", Actions::UPDATE_NODE_CONDITION),
            ("UpdateNodeAnnotation", Actions::UPDATE_NODE_ANNOTATION),
            ("UpdateNodeDeclaredFeature", Actions::UPDATE_NODE_DECLARED_FEATURE),
            ("UpdateNodePreemptionPolicy", Actions::UPDATE_NODE_PREEMPTION_POLICY),
            ("UpdatePodLabel", Actions::UPDATE_POD_LABEL),
            ("UpdatePodScaleDown", Actions::UPDATE_POD_SCALE_DOWN),
            ("UpdatePodScaleUp", Actions::UPDATE_POD_SCALE_UP),
            ("UpdatePodToleration", Actions::UPDATE_POD_TOLERATION),
            ("UpdatePodSchedulingGatesEliminated", Actions::UPDATE_POD_SCHEDULING_GATES_ELIMINATED),
            ("UpdatePodGeneratedResourceClaim", Actions::UPDATE_POD_GENERATED_RESOURCE_CLAIM),
            ("All", Actions::ALL),
            ("Update", Actions::UPDATE),
        ];
        let fields: Vec<_> = ours.iter().map(|(name, actions)| format!("\"{name}\":{}", actions.0)).collect();
        let golden: String = include_str!("../../../abi/testdata/numbers.json").split_whitespace().collect();
        assert!(golden.contains(&format!("\"Action\":{{{}}}", fields.join(","))), "{fields:?}");
    }
}
