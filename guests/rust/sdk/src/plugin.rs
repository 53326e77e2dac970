//! The traits that a plugin implements. They follow the scheduling framework's interfaces.

use std::time::Duration;

use crate::{
    ClusterEvent, Handle, Item, NodeInfo, Nodes, Pod, PostFilterHandle, QueuedPod, Result, SignFragment, Status, Store,
};

/// A scheduler plugin. It takes part in each extension point whose trait it also implements.
///
/// One value serves all pods, on one thread. Its methods take `&self` because some of them can run
/// while [`PostFilter`] waits for the scheduler; keep what changes in a `Cell` or `RefCell`.
pub trait Plugin: Sized + 'static {
    /// What the plugin remembers from a pod's PreFilter to the end of its binding, or `()`. Each
    /// cycle starts with the default, and preemption works on clones.
    type State: Clone + Default;

    /// Makes the plugin from the `guestConfig` argument. It runs for each new instance, and its
    /// error stops the scheduler from starting. Of the handle, the snapshot, events and
    /// waiting pods cannot be used yet.
    fn new(handle: &dyn Handle, config: &str) -> Result<Self>;

    /// Can turn off an extension point that the configuration leaves with nothing to do, which then
    /// costs no call. It is asked once, after [`Plugin::new`].
    fn is_enabled(&self, point: ExtensionPoint) -> bool {
        let _ = point;
        true
    }
}

/// One of the traits of the same name. `Filter` and `Score` stand for their batch forms too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ExtensionPoint {
    EnqueueExtensions,
    SignPod,
    PreEnqueue,
    PreFilter,
    PreFilterExtensions,
    Filter,
    PostFilter,
    PreScore,
    Score,
    NormalizeScore,
    Reserve,
    Permit,
    PreBindPreFlight,
    PreBind,
    Bind,
    PostBind,
    QueueSort,
    Periodic,
}

/// Orders the scheduling queue, in the place of PrioritySort.
pub trait QueueSort: Plugin {
    /// Reports whether `a` comes before `b`. It runs under the queue's lock, some twenty times for each
    /// pod of a long queue. What it has read of a pod mostly stays in the guest.
    fn less(&self, handle: &dyn Handle, a: &QueuedPod, b: &QueuedPod) -> bool;
}

/// Is called even when no pod comes.
pub trait Periodic: Plugin {
    /// Returns the pause between two ticks, which is taken as at least 10 ms. It is called once, after [`Plugin::new`].
    fn period(&self) -> Duration;

    /// Does the periodic work. It cannot read the snapshot.
    fn tick(&self, handle: &dyn Handle);
}

/// Learns of each change to the plugin's [`Store`]s, for example to keep an index.
///
/// ```
/// # use schedbench_sdk::*;
/// # use std::cell::Cell;
/// struct Backlog {
///     pending: Store,
///     milli_cpu: Cell<i64>,
/// }
/// # impl Plugin for Backlog {
/// #     type State = ();
/// #     fn new(handle: &dyn Handle, _: &str) -> Result<Self> {
/// #         Ok(Backlog { pending: Store::watch_pending_pods(handle), milli_cpu: Cell::new(0) })
/// #     }
/// # }
///
/// impl OnChange for Backlog {
///     fn on_change(&self, _: &dyn Handle, store: &Store, old: Option<&Item>, new: Option<&Item>) {
///         let milli_cpu = |item: Option<&Item>| item.and_then(Item::pod).map_or(0, |pod| pod.requests().milli_cpu);
///         if *store == self.pending {
///             self.milli_cpu.set(self.milli_cpu.get() - milli_cpu(old) + milli_cpu(new));
///         }
///     }
/// }
///
/// let scheduler = testing::Scheduler::default();
/// let backlog = Backlog::new(&scheduler, "").unwrap();
/// for (name, milli_cpu) in [("a", 100), ("b", 20), ("b", 3)] {
///     let requests = Resources { milli_cpu, ..Default::default() };
///     scheduler.put(&backlog, &backlog.pending, testing::PodData { name: name.into(), requests, ..Default::default() });
/// }
/// scheduler.delete(&backlog, &backlog.pending, "", "a");
/// assert_eq!(backlog.milli_cpu.get(), 3);
/// ```
pub trait OnChange: Plugin {
    /// Runs just after `store` has changed. `old` is `None` for a new object, as it is for all at the start,
    /// and `new` for one that is gone. Changes to one object that come close together can arrive as one, even
    /// a deletion and a new object of the same name. It cannot read the snapshot.
    fn on_change(&self, handle: &dyn Handle, store: &Store, old: Option<&Item>, new: Option<&Item>);
}

/// Can keep a pod out of the scheduling queue.
pub trait PreEnqueue: Plugin {
    /// Returns `Ok` if the pod may be queued.
    fn pre_enqueue(&self, handle: &dyn Handle, pod: &Pod) -> Result;
}

/// Names the events after which a pod that the plugin rejected is worth another try. Without this
/// trait, every event is.
pub trait EnqueueExtensions: Plugin {
    /// Returns the events. It is called once, after [`Plugin::new`].
    fn events_to_register(&self) -> Vec<ClusterEvent<Self>>;
}

/// Tells which pods the plugin treats alike. A plugin that filters or scores and does not sign
/// turns off the scheduler's opportunistic batching.
pub trait SignPod: Plugin {
    /// Returns everything about the pod that the plugin's answers depend on.
    fn sign_pod(&self, handle: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>>;
}

/// The nodes that are worth filtering.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeSet {
    /// Every node.
    All,
    /// Only the nodes of these names.
    Only(Vec<String>),
}

/// Runs first in a cycle.
pub trait PreFilter: Plugin {
    /// Gets all the nodes, and can narrow the cycle to some. [`Status::SKIP`] leaves out
    /// [`Filter`] and [`PreFilterExtensions`].
    fn pre_filter(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, nodes: &Nodes) -> Result<NodeSet>;
}

/// Keeps the state true while preemption and nomination try a node with one pod more or less.
pub trait PreFilterExtensions: Plugin {
    /// Is told that `added` is now on the node.
    fn add_pod(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, added: &Pod, node: &NodeInfo) -> Result;

    /// Is told that `removed` has left the node.
    fn remove_pod(
        &self,
        handle: &dyn Handle,
        state: &mut Self::State,
        pod: &Pod,
        removed: &Pod,
        node: &NodeInfo,
    ) -> Result;
}

/// Decides whether a pod can run on a node.
pub trait Filter: Plugin {
    /// Returns `Ok` if it can. The host asks about many nodes in one go, also about some that the
    /// scheduler never looks at, so this should have no side effects.
    fn filter(&self, handle: &dyn Handle, state: &Self::State, pod: &Pod, node: &NodeInfo) -> Result;
}

/// [`Filter`] for a plugin that has work to do once for many nodes. Implement one or the other.
///
/// ```
/// # use schedbench_sdk::*;
/// # struct Tier;
/// # impl Plugin for Tier {
/// #     type State = ();
/// #     fn new(_: &dyn Handle, _: &str) -> Result<Self> { Ok(Tier) }
/// # }
/// impl BatchFilter for Tier {
///     fn batch_filter(&self, _: &dyn Handle, _: &(), pod: &Pod) -> Result<impl Fn(&NodeInfo) -> Result> {
///         let tier = pod.labels().get("tier");
///         Ok(move |node: &NodeInfo| match node.node().labels().get("tier") == tier {
///             true => Ok(()),
///             false => Err(Status::unresolvable("node(s) were of another tier")),
///         })
///     }
/// }
/// ```
pub trait BatchFilter: Plugin {
    /// Returns the filter for a batch of nodes, or a status for all of them. A cycle can have many batches.
    fn batch_filter(&self, handle: &dyn Handle, state: &Self::State, pod: &Pod)
    -> Result<impl Fn(&NodeInfo) -> Result>;
}

impl<P: Filter> BatchFilter for P {
    fn batch_filter(&self, handle: &dyn Handle, state: &P::State, pod: &Pod) -> Result<impl Fn(&NodeInfo) -> Result> {
        Ok(move |node: &NodeInfo| self.filter(handle, state, pod, node))
    }
}

/// A node that was found unfit, and why.
#[derive(Clone, Copy, Debug)]
pub struct NodeStatus<'a> {
    /// The node.
    pub node: &'a NodeInfo,
    /// The status of the filter that rejected it.
    pub status: &'a Status,
}

/// What becomes of a pod's nominated node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Nomination {
    /// It stays as it is.
    #[default]
    Keep,
    /// The pod no longer has one.
    Clear,
    /// It is the node of this name.
    Node(String),
}

/// Runs when no node fits.
pub trait PostFilter: Plugin {
    /// Returns `Ok` if it has made the pod schedulable. The nomination, which starts as
    /// [`Nomination::Keep`], also counts if it has not.
    fn post_filter(
        &self,
        handle: &dyn PostFilterHandle,
        state: &Self::State,
        pod: &Pod,
        nodes: &[NodeStatus],
        nomination: &mut Nomination,
    ) -> Result;
}

/// Runs before the nodes are scored.
pub trait PreScore: Plugin {
    /// Gets the nodes that passed the filters. [`Status::SKIP`] leaves out [`Score`].
    fn pre_score(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, nodes: &Nodes) -> Result;
}

/// The highest score, after normalisation. The lowest is 0.
pub const MAX_SCORE: i64 = 100;

/// Ranks a node.
pub trait Score: Plugin {
    /// Returns the node's score. Like [`Filter::filter`], it should have no side effects.
    fn score(&self, handle: &dyn Handle, state: &Self::State, pod: &Pod, node: &NodeInfo) -> Result<i64>;
}

/// [`Score`] in the form of [`BatchFilter`]. Implement one or the other.
pub trait BatchScore: Plugin {
    /// Returns the scorer for a batch of nodes, or a status for all of them.
    fn batch_score(
        &self,
        handle: &dyn Handle,
        state: &Self::State,
        pod: &Pod,
    ) -> Result<impl Fn(&NodeInfo) -> Result<i64>>;
}

impl<P: Score> BatchScore for P {
    fn batch_score(
        &self,
        handle: &dyn Handle,
        state: &P::State,
        pod: &Pod,
    ) -> Result<impl Fn(&NodeInfo) -> Result<i64>> {
        Ok(move |node: &NodeInfo| self.score(handle, state, pod, node))
    }
}

/// A node's name and its score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeScore<'a> {
    /// The node's name.
    pub name: &'a str,
    /// Its score.
    pub score: i64,
}

/// Is the usual [`NormalizeScore`]: the highest score becomes [`MAX_SCORE`], and the others keep
/// their share of it. With `reverse`, the highest becomes 0, and a score of 0 becomes the maximum.
/// If no score is above 0, they stay as they are or, with `reverse`, all become the maximum.
///
/// ```
/// use schedbench_sdk::{NodeScore, scale_scores};
///
/// let mut scores = [0, 1, 4].map(|score| NodeScore { name: "node", score });
/// scale_scores(&mut scores, true);
/// assert_eq!(scores.map(|node| node.score), [100, 75, 0]);
/// ```
pub fn scale_scores(scores: &mut [NodeScore], reverse: bool) {
    let highest = scores.iter().map(|node| node.score).fold(0, i64::max);
    if highest == 0 {
        if reverse {
            scores.iter_mut().for_each(|node| node.score = MAX_SCORE);
        }
        return;
    }
    for node in scores {
        let share = MAX_SCORE.wrapping_mul(node.score) / highest;
        node.score = if reverse { MAX_SCORE.wrapping_sub(share) } else { share };
    }
}

/// Changes the plugin's scores once all are known.
pub trait NormalizeScore: Plugin {
    /// Changes the scores in place. It may reorder them, but must leave one for each node.
    fn normalize_score(
        &self,
        handle: &dyn Handle,
        state: &mut Self::State,
        pod: &Pod,
        scores: &mut [NodeScore],
    ) -> Result;
}

/// Claims something for a pod on its chosen node.
pub trait Reserve: Plugin {
    /// Makes the claim.
    fn reserve(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, node_name: &str) -> Result;

    /// Runs if `reserve` or any later step fails. It may run twice, or without `reserve`.
    fn unreserve(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, node_name: &str);
}

/// What [`Permit`] decides for a pod that it does not reject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// The pod goes on to be bound.
    Allow,
    /// The pod waits for [`Handle::allow_waiting_pod`] or [`Handle::reject_waiting_pod`].
    Wait {
        /// After this time it is rejected.
        timeout: Duration,
        /// Why it waits.
        reasons: Vec<String>,
    },
}

/// Can hold a pod back before it is bound.
pub trait Permit: Plugin {
    /// Allows the pod, has it wait, or rejects it.
    fn permit(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, node_name: &str) -> Result<Permission>;
}

/// Runs before a pod is bound.
pub trait PreBind: Plugin {
    /// Prepares for the binding. To wait for something, it returns [`Status::ask_again`].
    fn pre_bind(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, node_name: &str) -> Result;
}

/// How [`PreBind`] may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PreBindOrder {
    /// After the plugins before it, and before those after it.
    Sequential,
    /// At the same time as other plugins' that allow it.
    Parallel,
}

/// Tells beforehand whether [`PreBind`] has anything to do.
pub trait PreBindPreFlight: PreBind {
    /// [`Status::SKIP`] leaves out [`PreBind`].
    fn pre_bind_pre_flight(
        &self,
        handle: &dyn Handle,
        state: &mut Self::State,
        pod: &Pod,
        node_name: &str,
    ) -> Result<PreBindOrder>;
}

/// Decides on a binding.
pub trait Bind: Plugin {
    /// A guest cannot reach the API server, so on `Ok` the host binds the pod for it.
    /// [`Status::SKIP`] leaves the pod to the next binder.
    fn bind(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, node_name: &str) -> Result;
}

/// Learns that a pod was bound.
pub trait PostBind: Plugin {
    /// Is the cycle's last call.
    fn post_bind(&self, handle: &dyn Handle, state: &mut Self::State, pod: &Pod, node_name: &str);
}
