//! A plugin's way to the scheduler.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use crate::abi::Request;
use crate::{NodeInfo, Pod, Result, Selector, boundary, host};

/// The scheduler, as a plugin sees it during one call. [`testing::Scheduler`](crate::testing::Scheduler)
/// is the one for tests.
pub trait Handle {
    /// Reports whether one of the scheduler's feature gates is on. One that Kubernetes has removed is on
    /// if it had graduated. Any other name fails the call or, in [`Plugin::new`](crate::Plugin::new), the guest's loading.
    fn feature_enabled(&self, name: &str) -> bool;

    /// Writes to the scheduler's log, unless the severity is below the `logSeverity` argument.
    fn log(&self, severity: Severity, message: &str, keys_and_values: &[(&str, &str)]);

    /// Records an event about a pod.
    fn event(&self, pod: &Pod, event_type: EventType, reason: &str, action: &str, note: &str);

    /// Returns all the nodes of the scheduler's snapshot. The snapshot can be read from PreFilter
    /// to Permit, but not in Unreserve. Reading it at any other time fails the call.
    fn nodes(&self) -> Nodes<'_>;

    /// Returns one node of the snapshot.
    fn node(&self, name: &str) -> Option<Lent<'_, NodeInfo>>;

    /// Returns the pods that a Permit plugin has told to wait.
    fn waiting_pods(&self) -> Vec<Lent<'_, Pod>>;

    /// Ends this plugin's hold on a pod, and reports whether it was waiting.
    fn allow_waiting_pod(&self, uid: &str) -> bool;

    /// Turns a pod away, and reports whether it was waiting.
    fn reject_waiting_pod(&self, uid: &str, message: &str) -> bool;

    /// Has the scheduler keep track of Services, ReplicaSets, StatefulSets and ReplicationControllers.
    /// A plugin that uses the next two methods calls it from [`Plugin::new`](crate::Plugin::new).
    fn watch_selectors(&self);

    /// Returns the selectors of the Services in a namespace.
    fn service_selectors(&self, namespace: &str) -> Vec<Selector>;

    /// Returns the selector of the pod's controller, if it has one of those kinds.
    fn controller_selector(&self, pod: &Pod) -> Option<Selector>;

    /// Reports whether a DeviceClass provides an extended resource.
    fn has_device_class(&self, resource: &str) -> bool;

    /// Returns the time of day. `SystemTime::now`, and so `elapsed`, panic in a guest.
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + boundary::wall_clock()
    }

    /// Returns the time since some fixed moment, on a clock that never goes back. It takes the
    /// place of `Instant::now`, which panics in a guest.
    fn monotonic_now(&self) -> Duration {
        boundary::monotonic_clock()
    }
}

/// What [`PostFilter`](crate::PostFilter) can do beyond a [`Handle`]: run the profile's plugins,
/// this one too. Hold no `RefCell` borrow that the plugin's other methods need while they run.
pub trait PostFilterHandle: Handle {
    /// Asks all the filters about the pod on a candidate. As in default preemption, it works on a
    /// clone of the cycle's state, and counts the pods that are nominated to the node.
    fn run_filter_plugins(&self, candidate: &Candidate) -> Result;

    /// Prepares for [`run_score_plugins`](Self::run_score_plugins).
    fn run_pre_score_plugins(&self, candidates: &[Candidate]) -> Result;

    /// Returns each candidate's weighted total from all the scorers, in the same order.
    fn run_score_plugins(&self, candidates: &[Candidate]) -> Result<Vec<i64>>;
}

/// A node as it would be without some of its pods.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    /// The node.
    pub node: &'a NodeInfo,
    /// The pods to take off it.
    pub without: Vec<&'a Pod>,
}

/// The importance of a log line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Severity {
    Info = 0,
    Warning = 1,
    Error = 2,
}

/// The type of a Kubernetes event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum EventType {
    Normal,
    Warning,
}

/// A pod or node that the [`Handle`] has lent for the rest of the call.
#[derive(Debug)]
pub struct Lent<'call, T>(Rc<T>, PhantomData<&'call T>);

impl<T> From<Rc<T>> for Lent<'_, T> {
    fn from(value: Rc<T>) -> Self {
        Lent(value, PhantomData)
    }
}

impl<T> Deref for Lent<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A list of nodes that costs nothing until it is read. A test collects one from nodes.
#[derive(Debug)]
pub struct Nodes<'call> {
    /// The request that fetches the list.
    request: Request,
    len: OnceCell<usize>,
    list: OnceCell<Vec<Rc<NodeInfo>>>,
    call: PhantomData<&'call NodeInfo>,
}

impl Nodes<'_> {
    /// Returns the nodes, this many, that PreFilter or PreScore was given.
    pub(crate) fn of_call(len: usize) -> Self {
        Nodes { request: Request::CallNodes, len: len.into(), ..Nodes::of_snapshot() }
    }

    pub(crate) fn of_snapshot() -> Self {
        Nodes { request: Request::SnapshotNodes, len: OnceCell::new(), list: OnceCell::new(), call: PhantomData }
    }

    /// Returns the number of nodes, without fetching them.
    pub fn len(&self) -> usize {
        *self.len.get_or_init(|| host::ask(Request::SnapshotSize, |_| {}, |d| d.count()))
    }

    /// Reports whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the nodes, in the scheduler's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &NodeInfo> + Clone {
        self.list.get_or_init(|| host::ask_for_nodes(self.request, |_| {})).iter().map(Rc::as_ref)
    }
}

impl<N: Into<Rc<NodeInfo>>> FromIterator<N> for Nodes<'_> {
    fn from_iter<I: IntoIterator<Item = N>>(nodes: I) -> Self {
        let list: Vec<_> = nodes.into_iter().map(Into::into).collect();
        Nodes { len: list.len().into(), list: list.into(), ..Nodes::of_snapshot() }
    }
}
