//! A plugin's way to the scheduler.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use crate::abi::Request;
use crate::{NodeInfo, Nomination, Pod, Result, Selector, boundary, host};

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

    /// Allows [`NodeInfo::nominated_pods`]. Call it from [`Plugin::new`](crate::Plugin::new).
    fn watch_nominations(&self) {}

    /// Allows [`PostFilterHandle::find_victims`] and [`PostFilterHandle::preempt`]. Call it from
    /// [`Plugin::new`](crate::Plugin::new).
    fn enable_preemption(&self) {}

    /// Is for [`Store`](crate::Store) alone. A method that returned the store would put its code in every guest.
    #[doc(hidden)]
    fn request_watch(&self, _resource: &str, _pending_only: bool) {}

    /// Has pending pods tried as soon as the call has returned, without waiting for an event or their back-off.
    fn activate(&self, pods: &[&Pod]) {
        let _ = pods;
        unimplemented!("this handle cannot activate pods")
    }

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
/// this one too, and preempt. The plugin's other methods can run during each of these, `tick` and `less`
/// too, so hold no `RefCell` borrow that they need.
pub trait PostFilterHandle: Handle {
    /// Asks all the filters about the pod on a candidate. As in default preemption, it works on a
    /// clone of the cycle's state, and counts the pods that are nominated to the node.
    fn run_filter_plugins(&self, candidate: &Candidate) -> Result;

    /// Prepares for [`run_score_plugins`](Self::run_score_plugins).
    fn run_pre_score_plugins(&self, candidates: &[Candidate]) -> Result;

    /// Returns each candidate's weighted total from all the scorers, in the same order.
    fn run_score_plugins(&self, candidates: &[Candidate]) -> Result<Vec<i64>>;

    /// Tries nodes as default preemption does. Each candidate's `without` are the pods that may be evicted
    /// there. Of those with a lower priority than the pod, it spares as many as it can: first the ones that a
    /// disruption budget protects, and then the more important.
    ///
    /// It returns the nodes that would take the pod, in the order given, each with its victims. With `enough`
    /// it stops once it has about that many, one of them within the budgets. The error is Unschedulable for a
    /// pod that may not preempt: its policy is Never, or its earlier victims are still terminating.
    fn find_victims<'a>(&self, evictable: &[Candidate<'a>], enough: Option<usize>) -> Result<Vec<Preemption<'a>>> {
        let _ = (evictable, enough);
        unimplemented!("this handle cannot find victims")
    }

    /// Evicts the victims of one choice. It sets the nomination and returns the result that PostFilter should.
    ///
    /// Of the choices that make the pod fit, and that the extenders allow, it takes that with the fewest budget
    /// violations, then with the highest score, and then as default preemption would. Victims can have any
    /// priority, and one takes the rest of its pod group with it if that demands so. With no choice left, it
    /// clears the nomination. Like [`find_victims`](Self::find_victims), it refuses a pod that may not preempt.
    fn preempt(&self, choices: &[Preemption], nomination: &mut Nomination) -> Result {
        let _ = (choices, nomination);
        unimplemented!("this handle cannot preempt")
    }
}

/// A node as it would be without some of its pods.
#[derive(Clone, Debug)]
pub struct Candidate<'a> {
    /// The node.
    pub node: &'a NodeInfo,
    /// The pods to take off it.
    pub without: Vec<&'a Pod>,
}

/// A way to make room for a pod. One from a [`Candidate`] has the score 0.
#[derive(Clone, Debug)]
pub struct Preemption<'a> {
    /// The node, without its victims.
    pub candidate: Candidate<'a>,
    /// How many victims a PodDisruptionBudget protects. [`PostFilterHandle::find_victims`] sets it, and
    /// [`PostFilterHandle::preempt`] counts for itself.
    pub budget_violations: usize,
    /// The plugin's own rating. The highest wins.
    pub score: i64,
}

impl<'a> From<Candidate<'a>> for Preemption<'a> {
    fn from(candidate: Candidate<'a>) -> Self {
        Preemption { candidate, budget_violations: 0, score: 0 }
    }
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

/// A pod, node or item that the [`Handle`] or a [`Store`](crate::Store) has lent for the rest of the call.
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
