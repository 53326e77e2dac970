//! Pods, nodes and a scheduler for a plugin's unit tests, which need no wasm.
//!
//! ```
//! use schedbench_sdk::testing::{NodeData, NodeInfoData, PodData, Scheduler};
//! use schedbench_sdk::{Handle, NodeInfo, Pod};
//!
//! let pod = Pod::from(PodData { node_selector: [("disk", "ssd")].into(), ..Default::default() });
//! let node = NodeData { name: "fast".into(), labels: [("disk", "ssd")].into(), ..Default::default() };
//! let node = NodeInfo::from(NodeInfoData { node, ..Default::default() });
//! let scheduler = Scheduler { nodes: vec![node.into()], ..Default::default() };
//!
//! assert!(pod.selects(scheduler.node("fast").unwrap().node()));
//! ```
//!
//! The structs here gain fields as the SDK does, so fill them with `..Default::default()`.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use crate::*;

/// What a test makes a [`Pod`] of. Each field is what the pod's method of that name returns.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct PodData {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub labels: Labels,
    pub annotations: BTreeMap<String, String>,
    pub creation_time: Option<i64>,
    pub deletion_time: Option<i64>,
    pub node_name: String,
    pub nominated_node_name: String,
    pub scheduler_name: String,
    pub priority: i32,
    pub node_selector: Labels,
    pub node_affinity: NodeAffinity,
    pub pod_affinity: PodAffinity,
    pub pod_anti_affinity: PodAffinity,
    pub spread_constraints: Vec<SpreadConstraint>,
    pub tolerations: Vec<Toleration>,
    pub init_containers: Vec<Container>,
    pub containers: Vec<Container>,
    pub image_volumes: Vec<String>,
    pub ports: Vec<Port>,
    pub requests: Resources,
    pub container_requests: PodResources,
    pub container_limits: PodResources,
    pub scheduling_gates: Vec<String>,
    pub conditions: Vec<Condition>,
    pub proto: Vec<u8>,
    /// What a [`Path`] reads, and so do methods such as [`Pod::volumes`] that have no field here. The other
    /// fields do not appear in it.
    pub json: String,
}

/// What a test makes a [`Node`] of.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct NodeData {
    pub name: String,
    pub uid: String,
    pub unschedulable: bool,
    pub labels: Labels,
    pub annotations: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    pub capacity: Resources,
    pub allocatable: Resources,
    pub proto: Vec<u8>,
    /// What a [`Path`] reads. The other fields do not appear in it.
    pub json: String,
}

/// What a test makes a [`NodeInfo`] of. What is allocatable comes from the node.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct NodeInfoData {
    pub node: NodeData,
    pub pods: Vec<PodData>,
    pub nominated_pods: Vec<PodData>,
    pub requested: Resources,
    pub non_zero_requested: Resources,
    pub used_ports: Vec<HostPort>,
    pub images: Vec<Image>,
}

/// A [`Handle`] that answers from its fields, and records what the plugin does.
///
/// It runs no plugins. To test [`PostFilter`], give [`Scheduler::filter`] and [`Scheduler::score`]
/// the profile's answers. Its preemption knows no priorities or budgets: a candidate that passes the
/// filter loses all the pods that were offered, and the first choice with the highest score wins.
#[derive(Debug, Default)]
pub struct Scheduler {
    /// The feature gates that are on.
    pub features: Vec<&'static str>,
    /// The snapshot.
    pub nodes: Vec<Rc<NodeInfo>>,
    /// The selectors of the Services, by namespace.
    pub services: BTreeMap<String, Vec<Selector>>,
    /// The selectors of pods' controllers, by the pod's name.
    pub controllers: BTreeMap<String, Selector>,
    /// The extended resources that a DeviceClass provides.
    pub device_classes: Vec<&'static str>,
    /// The waiting pods. One leaves the list when it is allowed or rejected.
    pub waiting: RefCell<Vec<Rc<Pod>>>,
    /// What the profile's filters say of a candidate. Without it, every one passes.
    pub filter: Option<fn(&Candidate) -> Result>,
    /// What the profile's scorers give a candidate. Without it, 0.
    pub score: Option<fn(&Candidate) -> i64>,
    /// The time since the Unix epoch, on both clocks. It moves only when the test sets it.
    pub time: Cell<Duration>,
    /// What the plugin has done, in order.
    pub records: RefCell<Vec<Record>>,
    /// The names of the pods that the plugin has activated, in order.
    pub activated: RefCell<Vec<String>>,
    /// The names of the pods that the plugin has had evicted, in order.
    pub evicted: RefCell<Vec<String>>,
}

/// Something that a plugin did through its [`Scheduler`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Record {
    Logged { severity: Severity, message: String },
    Event { pod: String, event_type: EventType, reason: String, note: String },
    Allowed { uid: String },
    Rejected { uid: String, message: String },
}

impl Scheduler {
    /// Adds or replaces an item in one of a plugin's stores, and tells the plugin.
    pub fn put(&self, plugin: &impl OnChange, store: &Store, item: impl Into<Item>) {
        store.put_and_notify(item.into(), &|store, old, new| plugin.on_change(self, store, old, new));
    }

    /// Removes an item from one of a plugin's stores if it is there, and tells the plugin.
    pub fn delete(&self, plugin: &impl OnChange, store: &Store, namespace: &str, name: &str) {
        store.delete_and_notify(namespace, name, &|store, old, new| plugin.on_change(self, store, old, new));
    }

    fn makes_room(&self, candidate: &Candidate) -> bool {
        !candidate.without.is_empty() && self.run_filter_plugins(candidate).is_ok()
    }

    /// Takes a pod off the waiting list, and reports whether it was there.
    fn release(&self, uid: &str, record: Record) -> bool {
        let mut waiting = self.waiting.borrow_mut();
        let Some(place) = waiting.iter().position(|pod| pod.uid() == uid) else { return false };
        waiting.remove(place);
        self.records.borrow_mut().push(record);
        true
    }
}

impl Handle for Scheduler {
    fn feature_enabled(&self, name: &str) -> bool {
        self.features.contains(&name)
    }

    fn log(&self, severity: Severity, message: &str, _: &[(&str, &str)]) {
        self.records.borrow_mut().push(Record::Logged { severity, message: message.into() });
    }

    fn event(&self, pod: &Pod, event_type: EventType, reason: &str, _: &str, note: &str) {
        let event = Record::Event { pod: pod.name().into(), event_type, reason: reason.into(), note: note.into() };
        self.records.borrow_mut().push(event);
    }

    fn nodes(&self) -> Nodes<'_> {
        self.nodes.iter().cloned().collect()
    }

    fn node(&self, name: &str) -> Option<Lent<'_, NodeInfo>> {
        self.nodes.iter().find(|info| info.node().name() == name).cloned().map(Lent::from)
    }

    fn waiting_pods(&self) -> Vec<Lent<'_, Pod>> {
        self.waiting.borrow().iter().cloned().map(Lent::from).collect()
    }

    fn allow_waiting_pod(&self, uid: &str) -> bool {
        self.release(uid, Record::Allowed { uid: uid.into() })
    }

    fn reject_waiting_pod(&self, uid: &str, message: &str) -> bool {
        self.release(uid, Record::Rejected { uid: uid.into(), message: message.into() })
    }

    fn watch_selectors(&self) {}

    fn service_selectors(&self, namespace: &str) -> Vec<Selector> {
        self.services.get(namespace).cloned().unwrap_or_default()
    }

    fn controller_selector(&self, pod: &Pod) -> Option<Selector> {
        self.controllers.get(pod.name()).cloned()
    }

    fn has_device_class(&self, resource: &str) -> bool {
        self.device_classes.contains(&resource)
    }

    fn activate(&self, pods: &[&Pod]) {
        self.activated.borrow_mut().extend(pods.iter().map(|pod| pod.name().to_owned()));
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.time.get()
    }

    fn monotonic_now(&self) -> Duration {
        self.time.get()
    }
}

impl PostFilterHandle for Scheduler {
    fn run_filter_plugins(&self, candidate: &Candidate) -> Result {
        self.filter.map_or(Ok(()), |filter| filter(candidate))
    }

    fn run_pre_score_plugins(&self, _: &[Candidate]) -> Result {
        Ok(())
    }

    fn run_score_plugins(&self, candidates: &[Candidate]) -> Result<Vec<i64>> {
        Ok(candidates.iter().map(|candidate| self.score.map_or(0, |score| score(candidate))).collect())
    }

    fn find_victims<'a>(&self, evictable: &[Candidate<'a>], enough: Option<usize>) -> Result<Vec<Preemption<'a>>> {
        let found = evictable.iter().filter(|candidate| self.makes_room(candidate));
        Ok(found.take(enough.map_or(usize::MAX, |enough| enough.max(1))).cloned().map(Preemption::from).collect())
    }

    fn preempt(&self, choices: &[Preemption], nomination: &mut Nomination) -> Result {
        let helpful = choices.iter().filter(|choice| self.makes_room(&choice.candidate));
        let Some(Preemption { candidate, .. }) = helpful.min_by_key(|choice| Reverse(choice.score)) else {
            *nomination = Nomination::Clear;
            return Err(Status::unschedulable("no choice makes room for the pod"));
        };
        self.evicted.borrow_mut().extend(candidate.without.iter().map(|pod| pod.name().to_owned()));
        *nomination = Nomination::Node(candidate.node.node().name().to_owned());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_choice_that_passes_the_filter_is_evicted() {
        let nodes = ["a", "b", "full"].map(|name| {
            let pods = vec![PodData { name: format!("on-{name}"), ..Default::default() }];
            let node = NodeData { name: name.into(), ..Default::default() };
            NodeInfo::from(NodeInfoData { node, pods, ..Default::default() })
        });
        let filter = |candidate: &Candidate| match candidate.node.node().name() {
            "full" => Err(Status::unschedulable("full")),
            _ => Ok(()),
        };
        let scheduler = Scheduler { filter: Some(filter), ..Default::default() };
        let evictable = nodes.each_ref().map(|node| Candidate { node, without: node.pods().collect() });
        let mut choices = scheduler.find_victims(&evictable, None).unwrap();
        assert_eq!(choices.len(), 2);
        choices[1].score = 1;

        let mut nomination = Nomination::Keep;
        assert_eq!(scheduler.preempt(&choices, &mut nomination), Ok(()));
        assert_eq!(nomination, Nomination::Node("b".into()));
        assert!(scheduler.preempt(&[evictable[2].clone().into()], &mut nomination).is_err());
        assert_eq!(nomination, Nomination::Clear);
        assert_eq!(scheduler.evicted.take(), ["on-b"]);
    }
}
