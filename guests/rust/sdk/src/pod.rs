//! A pod, part by part.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crate::abi::part;
use crate::codec::decode_fields;
use crate::resources::Limits;
use crate::testing::PodData;
use crate::{
    Labels, Node, NodeAffinity, Object, PodAffinity, PodResources, Resources, SpreadConstraint, Symbol, Toleration,
};

/// The commonly needed fields of a pod. A [`Path`](crate::Path) reads any other from [`Pod::object`].
#[derive(Debug)]
pub struct Pod {
    pub(crate) object: Object,
    parts: Parts,
}

/// The large parts are boxed, since most pods that a guest holds are only counted or matched.
#[derive(Debug, Default)]
struct Parts {
    meta: OnceCell<Box<Meta>>,
    identity: OnceCell<Identity>,
    labels: OnceCell<Labels>,
    annotations: OnceCell<BTreeMap<String, String>>,
    times: OnceCell<Box<(Option<i64>, Option<i64>)>>,
    node_selector: OnceCell<Labels>,
    node_affinity: OnceCell<Box<NodeAffinity>>,
    pod_affinity: OnceCell<Box<(PodAffinity, PodAffinity)>>,
    spread: OnceCell<Vec<SpreadConstraint>>,
    tolerations: OnceCell<Vec<Toleration>>,
    containers: OnceCell<Box<Containers>>,
    ports: OnceCell<Vec<Port>>,
    requests: OnceCell<Box<Resources>>,
    container_requests: OnceCell<Box<PodResources>>,
    container_limits: OnceCell<Box<Limits>>,
    conditions: OnceCell<Vec<Condition>>,
    gates: OnceCell<Vec<String>>,
}

#[derive(Debug)]
struct Meta {
    name: String,
    namespace: String,
    uid: String,
    node_name: String,
    nominated_node_name: String,
    scheduler_name: String,
    priority: i32,
}

decode_fields!(Meta: name, namespace, uid, node_name, nominated_node_name, scheduler_name, priority);

#[derive(Debug)]
struct Identity {
    namespace: Symbol,
    terminating: bool,
    labels: Labels,
}

decode_fields!(Identity: namespace, terminating, labels);

#[derive(Debug)]
struct Containers {
    init: Vec<Container>,
    main: Vec<Container>,
    image_volumes: Vec<String>,
}

decode_fields!(Containers: init, main, image_volumes);

/// One of a pod's containers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container {
    /// Its name.
    pub name: String,
    /// Its image, as the pod spells it.
    pub image: String,
}

decode_fields!(Container: name, image);

/// A port of one of a pod's containers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Port {
    /// The container's name.
    pub container: String,
    /// Whether that is an init container and no sidecar, and so ends before the pod starts.
    pub init_only: bool,
    /// `protocol`.
    pub protocol: String,
    /// `hostIP`.
    pub host_ip: String,
    /// `hostPort`, which is 0 if it takes none of the node's.
    pub host_port: i32,
    /// `containerPort`.
    pub container_port: i32,
}

decode_fields!(Port: container, init_only, protocol, host_ip, host_port, container_port);

/// One of the conditions in a pod's status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    /// Its `type`, such as "Ready".
    pub kind: String,
    /// "True", "False" or "Unknown".
    pub status: String,
    /// Its `reason`.
    pub reason: String,
}

decode_fields!(Condition: kind, status, reason);

impl Pod {
    pub(crate) fn new(id: u64) -> Pod {
        Pod { object: Object::new(id), parts: Parts::default() }
    }

    fn meta(&self) -> &Meta {
        self.object.part::<Box<_>>(&self.parts.meta, part::META)
    }

    fn identity(&self) -> &Identity {
        self.object.part(&self.parts.identity, part::IDENTITY)
    }

    fn all_containers(&self) -> &Containers {
        self.object.part::<Box<_>>(&self.parts.containers, part::CONTAINERS)
    }

    /// Returns the pod as an object of any kind.
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Returns the whole pod as a protobuf `v1.Pod`.
    pub fn proto(&self) -> &[u8] {
        self.object.proto()
    }

    /// Returns `metadata.name`.
    pub fn name(&self) -> &str {
        &self.meta().name
    }

    /// Returns `metadata.namespace`.
    pub fn namespace(&self) -> &str {
        &self.meta().namespace
    }

    /// Returns `metadata.namespace` in the form that is fast to compare. The labels are fetched with it.
    pub fn namespace_symbol(&self) -> &Symbol {
        &self.identity().namespace
    }

    /// Returns `metadata.uid`.
    pub fn uid(&self) -> &str {
        &self.meta().uid
    }

    /// Returns `metadata.labels`.
    pub fn labels(&self) -> &Labels {
        match self.parts.identity.get() {
            Some(identity) => &identity.labels,
            None => self.object.part(&self.parts.labels, part::LABELS),
        }
    }

    /// Returns `metadata.annotations`.
    pub fn annotations(&self) -> &BTreeMap<String, String> {
        self.object.part(&self.parts.annotations, part::ANNOTATIONS)
    }

    /// Returns `metadata.creationTimestamp`, in Unix seconds.
    pub fn creation_time(&self) -> Option<i64> {
        self.object.part(&self.parts.times, part::TIMES).0
    }

    /// Returns `metadata.deletionTimestamp`, in Unix seconds.
    pub fn deletion_time(&self) -> Option<i64> {
        self.object.part(&self.parts.times, part::TIMES).1
    }

    /// Reports whether the pod has a deletion time. The labels are fetched with it.
    pub fn is_terminating(&self) -> bool {
        self.identity().terminating
    }

    /// Returns `spec.nodeName`, which is empty until a node is chosen.
    pub fn node_name(&self) -> &str {
        &self.meta().node_name
    }

    /// Returns `status.nominatedNodeName`, which may be empty.
    pub fn nominated_node_name(&self) -> &str {
        &self.meta().nominated_node_name
    }

    /// Returns `spec.schedulerName`.
    pub fn scheduler_name(&self) -> &str {
        &self.meta().scheduler_name
    }

    /// Returns `spec.priority`, or 0.
    pub fn priority(&self) -> i32 {
        self.meta().priority
    }

    /// Returns `spec.nodeSelector`.
    pub fn node_selector(&self) -> &Labels {
        self.object.part(&self.parts.node_selector, part::NODE_SELECTOR)
    }

    /// Returns `spec.affinity.nodeAffinity`, which is empty if the pod has none.
    pub fn node_affinity(&self) -> &NodeAffinity {
        self.object.part::<Box<_>>(&self.parts.node_affinity, part::NODE_AFFINITY)
    }

    /// Reports whether a node matches both the node selector and the required node affinity.
    pub fn selects(&self, node: &Node) -> bool {
        let selector = self.node_selector();
        (selector.is_empty() || node.labels().includes(selector)) && self.node_affinity().allows(node)
    }

    /// Returns `spec.affinity.podAffinity`, which is empty if the pod has none.
    pub fn pod_affinity(&self) -> &PodAffinity {
        &self.object.part(&self.parts.pod_affinity, part::POD_AFFINITY).0
    }

    /// Returns `spec.affinity.podAntiAffinity`, which is empty if the pod has none.
    pub fn pod_anti_affinity(&self) -> &PodAffinity {
        &self.object.part(&self.parts.pod_affinity, part::POD_AFFINITY).1
    }

    /// Returns `spec.topologySpreadConstraints`.
    pub fn spread_constraints(&self) -> &[SpreadConstraint] {
        self.object.part::<Vec<_>>(&self.parts.spread, part::SPREAD)
    }

    /// Returns `spec.tolerations`.
    pub fn tolerations(&self) -> &[Toleration] {
        self.object.part::<Vec<_>>(&self.parts.tolerations, part::TOLERATIONS)
    }

    /// Returns `spec.initContainers`.
    pub fn init_containers(&self) -> &[Container] {
        &self.all_containers().init
    }

    /// Returns `spec.containers`.
    pub fn containers(&self) -> &[Container] {
        &self.all_containers().main
    }

    /// Returns the references of the pod's image volumes.
    pub fn image_volumes(&self) -> &[String] {
        &self.all_containers().image_volumes
    }

    /// Returns the ports of the init containers, and then those of the containers.
    pub fn ports(&self) -> &[Port] {
        self.object.part::<Vec<_>>(&self.parts.ports, part::PORTS)
    }

    /// Returns what the pod adds to [`NodeInfo::requested`](crate::NodeInfo::requested).
    pub fn requests(&self) -> &Resources {
        self.object.part::<Box<_>>(&self.parts.requests, part::REQUESTS)
    }

    /// Returns the requests in the pod's spec. Unlike [`Pod::requests`], they leave out a resize in progress.
    pub fn container_requests(&self) -> &PodResources {
        self.object.part::<Box<_>>(&self.parts.container_requests, part::CONTAINER_REQUESTS)
    }

    /// Returns the limits in the pod's spec.
    pub fn container_limits(&self) -> &PodResources {
        &self.object.part(&self.parts.container_limits, part::CONTAINER_LIMITS).0
    }

    /// Returns the names in `spec.schedulingGates`.
    pub fn scheduling_gates(&self) -> &[String] {
        self.object.part::<Vec<_>>(&self.parts.gates, part::GATES)
    }

    /// Returns `status.conditions`.
    pub fn conditions(&self) -> &[Condition] {
        self.object.part::<Vec<_>>(&self.parts.conditions, part::CONDITIONS)
    }

    /// Reports whether the pod already runs, and only waits for room to grow.
    pub fn is_resize_deferred(&self) -> bool {
        self.conditions().iter().find(|c| c.kind == "PodResizePending").is_some_and(|c| c.reason == "Deferred")
    }
}

impl From<PodData> for Pod {
    fn from(data: PodData) -> Pod {
        let PodData { name, namespace, uid, node_name, nominated_node_name, scheduler_name, priority, .. } = data;
        let identity = Identity {
            namespace: Symbol::from(&*namespace),
            terminating: data.deletion_time.is_some(),
            labels: data.labels,
        };
        let containers =
            Containers { init: data.init_containers, main: data.containers, image_volumes: data.image_volumes };
        let parts = Parts {
            meta: Box::new(Meta { name, namespace, uid, node_name, nominated_node_name, scheduler_name, priority })
                .into(),
            identity: identity.into(),
            labels: OnceCell::new(),
            annotations: data.annotations.into(),
            times: Box::new((data.creation_time, data.deletion_time)).into(),
            node_selector: data.node_selector.into(),
            node_affinity: Box::new(data.node_affinity).into(),
            pod_affinity: Box::new((data.pod_affinity, data.pod_anti_affinity)).into(),
            spread: data.spread_constraints.into(),
            tolerations: data.tolerations.into(),
            containers: Box::new(containers).into(),
            ports: data.ports.into(),
            requests: Box::new(data.requests).into(),
            container_requests: Box::new(data.container_requests).into(),
            container_limits: Box::new(Limits::new(data.container_limits)).into(),
            conditions: data.conditions.into(),
            gates: data.scheduling_gates.into(),
        };
        Pod { object: Object::for_test(data.proto, &data.json), parts }
    }
}
