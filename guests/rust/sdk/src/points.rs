//! Finds the traits that a plugin implements, and serves the calls of each.

// Only what `register!` expands to uses the public items here.
#![allow(missing_docs)]

use std::cell::RefCell;
use std::marker::PhantomData;
use std::time::Duration;

use crate::abi::op;
use crate::codec::{Decoder, Encoder};
use crate::host::{self, Host};
use crate::slots::Runs;
use crate::*;

/// A call to an extension point, after its header.
pub struct Call<'a, P: Plugin> {
    pub(crate) op: u32,
    pub(crate) plugin: &'a P,
    pub(crate) host: &'a Host,
    pub(crate) events: &'a [ClusterEvent<P>],
    pub(crate) state: &'a RefCell<P::State>,
    pub(crate) pod: &'a Pod,
    pub(crate) runs: Runs<'a>,
    pub(crate) arguments: Decoder<'a>,
    pub(crate) reply: &'a mut Encoder,
}

type Serve<P> = fn(Call<P>);

/// An extension point that a plugin implements.
pub struct Point<P: Plugin> {
    name: ExtensionPoint,
    /// The calls that it takes, one bit for each.
    ops: u64,
    serve: Serve<P>,
}

/// Has a constant for each extension point, which is `Some` if `P` implements its trait.
///
/// An inherent constant comes before a trait's of the same name, but only where its bounds hold.
/// Elsewhere the name means the `None` of [`NotImplemented`]. That works only for a concrete type,
/// which is why registering takes a macro.
pub struct Detect<P>(PhantomData<P>);

/// Lists each extension point with its trait, its calls and the function that serves them.
macro_rules! points {
    ($($constant:ident: $name:ident, $trait:ident, [$($op:ident),+], $serve:ident;)+) => {
        pub trait NotImplemented<P: Plugin> {
            const EVENTS: Option<ListEvents<P>> = None;
            const LESS: Option<Less<P>> = None;
            const PERIOD: Option<Period<P>> = None;
            const TICK: Option<Tick<P>> = None;
            const ON_CHANGE: Option<Changed<P>> = None;
            $(const $constant: Option<Point<P>> = None;)+
        }

        $(impl<P: $trait> Detect<P> {
            pub const $constant: Option<Point<P>> =
                Some(Point { name: ExtensionPoint::$name, ops: $((1 << op::$op))|+, serve: $serve });
        })+

        /// Makes the `Points` of a plugin's type.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __points {
            ($plugin:ty) => {{
                use $crate::__private::{Detect, Hooks, NotImplemented as _, Points};
                let hooks = Hooks {
                    events: Detect::<$plugin>::EVENTS,
                    less: Detect::<$plugin>::LESS,
                    period: Detect::<$plugin>::PERIOD,
                    tick: Detect::<$plugin>::TICK,
                    on_change: Detect::<$plugin>::ON_CHANGE,
                };
                Points::new(&[$(Detect::<$plugin>::$constant),+], hooks)
            }};
        }
    };
}

points! {
    HINT: EnqueueExtensions, EnqueueExtensions, [HINT], hint;
    SIGN_POD: SignPod, SignPod, [SIGN_POD], sign_pod;
    PRE_ENQUEUE: PreEnqueue, PreEnqueue, [PRE_ENQUEUE], pre_enqueue;
    PRE_FILTER: PreFilter, PreFilter, [PRE_FILTER], pre_filter;
    CHANGE_PODS: PreFilterExtensions, PreFilterExtensions, [ADD_POD, REMOVE_POD], change_pods;
    FILTER: Filter, BatchFilter, [FILTER], filter;
    POST_FILTER: PostFilter, PostFilter, [POST_FILTER], post_filter;
    PRE_SCORE: PreScore, PreScore, [PRE_SCORE], pre_score;
    SCORE: Score, BatchScore, [SCORE], score;
    NORMALIZE_SCORE: NormalizeScore, NormalizeScore, [NORMALIZE_SCORE, NORMALIZE_NODES], normalize_score;
    RESERVE: Reserve, Reserve, [RESERVE, UNRESERVE], reserve;
    PERMIT: Permit, Permit, [PERMIT], permit;
    PRE_FLIGHT: PreBindPreFlight, PreBindPreFlight, [PRE_BIND_PRE_FLIGHT], pre_bind_pre_flight;
    PRE_BIND: PreBind, PreBind, [PRE_BIND], pre_bind;
    BIND: Bind, Bind, [BIND], bind;
    POST_BIND: PostBind, PostBind, [POST_BIND], post_bind;
}

type ListEvents<P> = fn(&P) -> Vec<ClusterEvent<P>>;
type Less<P> = fn(&P, &Host, &mut Decoder) -> bool;
type Period<P> = fn(&P) -> Duration;
type Tick<P> = fn(&P, &Host);
type Changed<P> = fn(&P, &Host, &Store, Option<&Item>, Option<&Item>);

/// The methods that are about no one pod, and so need no `Call`. Each is `Some` if the plugin implements it.
///
/// They take the `Host` itself. Passing a `dyn Handle` would put all of its methods in every guest.
pub struct Hooks<P> {
    pub events: Option<ListEvents<P>>,
    pub less: Option<Less<P>>,
    pub period: Option<Period<P>>,
    pub tick: Option<Tick<P>>,
    pub on_change: Option<Changed<P>>,
}

impl<P: Plugin> NotImplemented<P> for Detect<P> {}

impl<P: EnqueueExtensions> Detect<P> {
    pub const EVENTS: Option<ListEvents<P>> = Some(P::events_to_register);
}

impl<P: QueueSort> Detect<P> {
    pub const LESS: Option<Less<P>> = Some(|plugin, host, d| queue::less(plugin, host, d));
}

impl<P: Periodic> Detect<P> {
    pub const PERIOD: Option<Period<P>> = Some(P::period);
    pub const TICK: Option<Tick<P>> = Some(|plugin, host| plugin.tick(host));
}

impl<P: OnChange> Detect<P> {
    pub const ON_CHANGE: Option<Changed<P>> =
        Some(|plugin, host, store, old, new| plugin.on_change(host, store, old, new));
}

/// The extension points that a plugin implements.
pub struct Points<P: Plugin> {
    points: &'static [Option<Point<P>>],
    pub(crate) hooks: Hooks<P>,
    /// The function that serves each call.
    by_op: [Option<Serve<P>>; op::COUNT],
}

impl<P: Plugin> Points<P> {
    pub const fn new(points: &'static [Option<Point<P>>], hooks: Hooks<P>) -> Self {
        let (mut by_op, mut i) = ([None; op::COUNT], 0);
        while i < points.len() {
            if let Some(point) = &points[i] {
                // A point has one call or two.
                by_op[point.ops.trailing_zeros() as usize] = Some(point.serve);
                by_op[point.ops.ilog2() as usize] = Some(point.serve);
            }
            i += 1;
        }
        Points { points, hooks, by_op }
    }

    pub(crate) fn serve(&self, op: u32) -> Option<Serve<P>> {
        *self.by_op.get(op as usize)?
    }

    /// Returns the calls that the plugin takes, one bit for each.
    pub(crate) fn ops(&self, plugin: &P) -> u64 {
        let enabled = self.points.iter().flatten().filter(|point| plugin.is_enabled(point.name));
        let sorts = self.hooks.less.is_some() && plugin.is_enabled(ExtensionPoint::QueueSort);
        enabled.map(|point| point.ops).sum::<u64>() | (u64::from(sorts) << op::LESS)
    }

    pub(crate) fn period(&self, plugin: &P) -> Option<Duration> {
        self.hooks.period.filter(|_| plugin.is_enabled(ExtensionPoint::Periodic)).map(|period| period(plugin))
    }

    pub(crate) fn events(&self, plugin: &P) -> Vec<ClusterEvent<P>> {
        let list = self.hooks.events.filter(|_| plugin.is_enabled(ExtensionPoint::EnqueueExtensions));
        list.map_or_else(Vec::new, |list| list(plugin))
    }
}

fn hint<P: Plugin>(mut c: Call<P>) {
    let hint = c.events[c.arguments.count()].hint.expect("the host asks only about an event that has a hint");
    let answer = c.reply.outcome(hint(c.plugin, c.host, c.pod, &c.arguments.read()));
    c.reply.bool(answer == Some(QueueingHint::Queue));
}

fn sign_pod<P: SignPod>(c: Call<P>) {
    let fragments = c.reply.outcome(c.plugin.sign_pod(c.host, c.pod)).unwrap_or_default();
    c.reply.count(fragments.len());
    for fragment in fragments {
        c.reply.text(&fragment.key);
        c.reply.text(&fragment.json);
    }
}

fn pre_enqueue<P: PreEnqueue>(c: Call<P>) {
    c.reply.outcome(c.plugin.pre_enqueue(c.host, c.pod));
}

fn pre_filter<P: PreFilter>(mut c: Call<P>) {
    let nodes = Nodes::of_call(c.arguments.count());
    match c.reply.outcome(c.plugin.pre_filter(c.host, &mut c.state.borrow_mut(), c.pod, &nodes)) {
        Some(NodeSet::Only(names)) => {
            c.reply.bool(true);
            c.reply.texts(&names);
        }
        Some(NodeSet::All) | None => {
            c.reply.bool(false);
            c.reply.count(0);
        }
    }
}

fn change_pods<P: PreFilterExtensions>(mut c: Call<P>) {
    let (other, nodes) = (Pod::new(c.arguments.uint()), c.runs.nodes().to_vec());
    let change = if c.op == op::ADD_POD { P::add_pod } else { P::remove_pod };
    c.reply.outcome(change(c.plugin, c.host, &mut c.state.borrow_mut(), c.pod, &other, &nodes[0]));
}

fn filter<P: BatchFilter>(c: Call<P>) {
    batch::filter(c.reply, &c.runs.nodes(), c.plugin.batch_filter(c.host, &c.state.borrow(), c.pod));
}

fn post_filter<P: PostFilter>(mut c: Call<P>) {
    let nodes = c.runs.nodes().to_vec();
    // A node that is sent without a status has that of the one before it.
    let sent: Vec<Option<Result>> = nodes.iter().map(|_| c.arguments.read()).collect();
    let (mut unfit, mut last) = (Vec::with_capacity(nodes.len()), None);
    for (node, result) in nodes.iter().zip(&sent) {
        last = result.as_ref().or(last);
        if let Some(Err(status)) = last {
            unfit.push(NodeStatus { node, status });
        }
    }
    let mut nomination = Nomination::Keep;
    c.reply.outcome(c.plugin.post_filter(c.host, &c.state.borrow(), c.pod, &unfit, &mut nomination));
    c.reply.bool(nomination != Nomination::Keep);
    c.reply.text(if let Nomination::Node(name) = &nomination { name } else { "" });
}

fn pre_score<P: PreScore>(mut c: Call<P>) {
    let nodes = Nodes::of_call(c.arguments.count());
    c.reply.outcome(c.plugin.pre_score(c.host, &mut c.state.borrow_mut(), c.pod, &nodes));
}

fn score<P: BatchScore>(c: Call<P>) {
    batch::score(c.reply, &c.runs.nodes(), c.plugin.batch_score(c.host, &c.state.borrow(), c.pod));
}

fn normalize_score<P: NormalizeScore>(mut c: Call<P>) {
    let (nodes, d) = (c.runs.nodes(), &mut c.arguments);
    let given: Vec<NodeScore> = if c.op == op::NORMALIZE_NODES {
        let scores = d.bytes().chunks_exact(8).map(|bytes| i64::from_le_bytes(bytes.try_into().expect("8 bytes")));
        nodes
            .slices()
            .flatten()
            .zip(scores)
            .map(|(info, score)| NodeScore { name: info.node().name(), score })
            .collect()
    } else {
        let name = |bytes| std::str::from_utf8(bytes).expect("a node's name is a DNS name");
        (0..d.count()).map(|_| NodeScore { name: name(d.bytes()), score: d.read() }).collect()
    };
    batch::normalize(c.reply, &given, |scores| {
        c.plugin.normalize_score(c.host, &mut c.state.borrow_mut(), c.pod, scores)
    });
}

impl<P: Plugin> Call<'_, P> {
    /// Calls one of the methods that follow the choice of a node.
    fn at_node<T>(&mut self, method: impl FnOnce(&P, &dyn Handle, &mut P::State, &Pod, &str) -> T) -> T {
        method(self.plugin, self.host, &mut self.state.borrow_mut(), self.pod, &self.arguments.read::<String>())
    }
}

fn reserve<P: Reserve>(mut c: Call<P>) {
    if c.op == op::RESERVE {
        let result = c.at_node(P::reserve);
        c.reply.outcome(result);
    } else {
        c.at_node(P::unreserve);
        c.reply.status(None);
    }
}

fn permit<P: Permit>(mut c: Call<P>) {
    let (status, nanoseconds) = match c.at_node(P::permit) {
        Ok(Permission::Allow) => (None, 0),
        Ok(Permission::Wait { timeout, reasons }) => {
            (Some(Status::with_reasons(Code::Wait, reasons)), timeout.as_nanos())
        }
        Err(status) => (Some(status), 0),
    };
    c.reply.status(status.as_ref());
    c.reply.int(nanoseconds.try_into().unwrap_or(i64::MAX));
}

fn pre_bind_pre_flight<P: PreBindPreFlight>(mut c: Call<P>) {
    let result = c.at_node(P::pre_bind_pre_flight);
    let order = c.reply.outcome(result);
    c.reply.bool(order == Some(PreBindOrder::Parallel));
}

fn pre_bind<P: PreBind>(mut c: Call<P>) {
    let result = c.at_node(P::pre_bind).inspect_err(host::pass_on_delay);
    c.reply.outcome(result);
}

fn bind<P: Bind>(mut c: Call<P>) {
    let result = c.at_node(P::bind).inspect_err(host::pass_on_delay);
    c.reply.outcome(result);
}

fn post_bind<P: PostBind>(mut c: Call<P>) {
    c.at_node(P::post_bind);
    c.reply.status(None);
}
