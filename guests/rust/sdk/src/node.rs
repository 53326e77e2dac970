//! A node, part by part.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::abi::part;
use crate::codec::Decoder;
use crate::testing::NodeData;
use crate::{Labels, Object, Resources, Taint};

/// The commonly needed fields of a node. A [`Path`](crate::Path) reads any other from [`Node::object`].
#[derive(Debug)]
pub struct Node {
    object: Object,
    name: String,
    uid: String,
    unschedulable: bool,
    labels: OnceCell<Labels>,
    annotations: OnceCell<BTreeMap<String, String>>,
    taints: OnceCell<Vec<Taint>>,
    /// The capacity, and what is allocatable.
    capacity: OnceCell<Box<(Resources, Resources)>>,
}

impl Node {
    /// Makes a node of its part Meta. That part comes with every node, so its getters need no check.
    pub(crate) fn read(id: u64, meta: &mut Decoder) -> Node {
        Node {
            object: Object::new(id),
            name: meta.read(),
            uid: meta.read(),
            unschedulable: meta.read(),
            labels: OnceCell::new(),
            annotations: OnceCell::new(),
            taints: OnceCell::new(),
            capacity: OnceCell::new(),
        }
    }

    /// Returns the node as an object of any kind.
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Returns the whole node as a protobuf `v1.Node`.
    pub fn proto(&self) -> &[u8] {
        self.object.proto()
    }

    /// Returns `metadata.name`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns `metadata.uid`.
    pub fn uid(&self) -> &str {
        &self.uid
    }

    /// Returns `spec.unschedulable`.
    pub fn is_unschedulable(&self) -> bool {
        self.unschedulable
    }

    /// Returns `metadata.labels`.
    pub fn labels(&self) -> &Labels {
        self.object.part(&self.labels, part::LABELS)
    }

    /// Returns `metadata.annotations`.
    pub fn annotations(&self) -> &BTreeMap<String, String> {
        self.object.part(&self.annotations, part::ANNOTATIONS)
    }

    /// Returns `spec.taints`.
    pub fn taints(&self) -> &[Taint] {
        self.object.part::<Vec<_>>(&self.taints, part::TAINTS)
    }

    /// Returns `status.capacity`.
    pub fn capacity(&self) -> &Resources {
        &self.object.part(&self.capacity, part::CAPACITY).0
    }

    /// Returns `status.allocatable`, for a hint, which has no [`NodeInfo`](crate::NodeInfo).
    pub fn allocatable(&self) -> &Resources {
        &self.object.part(&self.capacity, part::CAPACITY).1
    }
}

impl From<NodeData> for Node {
    fn from(data: NodeData) -> Node {
        Node {
            object: Object::for_test(data.proto, &data.json),
            name: data.name,
            uid: data.uid,
            unschedulable: data.unschedulable,
            labels: data.labels.into(),
            annotations: data.annotations.into(),
            taints: data.taints.into(),
            capacity: Box::new((data.capacity, data.allocatable)).into(),
        }
    }
}
