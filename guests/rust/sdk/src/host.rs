//! The guest's requests to the host.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use crate::abi::Request;
use crate::codec::{Decode, Decoder, Encoder};
use crate::slots::{self, Runs};
use crate::{
    Candidate, EventType, Handle, Lent, NodeInfo, Nodes, Nomination, Pod, PostFilterHandle, Preemption, Result,
    Selector, Severity, Status, boundary,
};

thread_local! {
    // A request takes these buffers and puts them back, so one made meanwhile gets its own.
    static QUERY: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static ANSWER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Makes a request with the arguments that `write` gives, and has `read` decode the answer.
pub fn ask<T>(request: Request, write: impl FnOnce(&mut Encoder), read: impl FnOnce(&mut Decoder) -> T) -> T {
    let (mut query, mut answer) = (Encoder(QUERY.take()), ANSWER.take());
    query.0.clear();
    write(&mut query);
    boundary::send(request, &query.0, &mut answer);
    let value = read(&mut Decoder(&answer));
    QUERY.set(query.0);
    ANSWER.set(answer);
    value
}

/// Makes a request that has no answer. All such requests share one copy of this code.
#[inline(never)]
fn tell(request: Request, write: &dyn Fn(&mut Encoder)) {
    ask(request, write, |_| {});
}

/// Fetches a part of an object or a NodeInfo. It is kept out of line, and so out of plugins' loops.
#[cold]
#[inline(never)]
pub fn fetch<T>(request: Request, id: u64, part: u32, read: impl FnOnce(&mut Decoder) -> T) -> T {
    let write = |e: &mut Encoder| {
        e.uint(id);
        e.uint(part.into());
    };
    ask(request, write, read)
}

pub fn ask_for_nodes(request: Request, write: impl FnOnce(&mut Encoder)) -> Vec<Rc<NodeInfo>> {
    ask(request, write, |d| {
        let runs = Runs::read(d);
        slots::apply_updates(d);
        runs.nodes().to_vec()
    })
}

/// Tells the host if a status is one from [`Status::ask_again`].
pub fn pass_on_delay(status: &Status) {
    if let Some(delay) = status.delay() {
        tell(Request::AskAgain, &|e| e.int(delay.as_nanos() as i64));
    }
}

/// Asks for the call Tick, with that pause between two.
pub fn set_period(period: Duration) {
    tell(Request::SetPeriod, &|e| e.int(period.as_nanos().try_into().unwrap_or(i64::MAX)));
}

fn write_pods(e: &mut Encoder, pods: &[&Pod]) {
    e.count(pods.len());
    pods.iter().for_each(|pod| e.uint(pod.object.id));
}

fn write_candidates<'a>(e: &mut Encoder, candidates: impl ExactSizeIterator<Item = &'a Candidate<'a>>) {
    e.count(candidates.len());
    for candidate in candidates {
        e.uint(candidate.node.slot.into());
        write_pods(e, &candidate.without);
    }
}

fn ask_to_run<T>(request: Request, candidates: &[Candidate], read: impl FnOnce(&mut Decoder) -> T) -> T {
    ask(request, |e| write_candidates(e, candidates.iter()), read)
}

/// Reads one of the nodes that FindVictims has found.
fn read_preemption<'a>(d: &mut Decoder, evictable: &[Candidate<'a>]) -> Preemption<'a> {
    let offered = &evictable[d.count()];
    let pod_of = |id| *offered.without.iter().find(|pod| pod.object.id == id).expect("each victim was offered");
    let without = (0..d.count()).map(|_| pod_of(d.uint())).collect();
    Preemption { candidate: Candidate { node: offered.node, without }, budget_violations: d.count(), score: 0 }
}

/// The [`Handle`] of a running guest.
pub struct Host {
    pub lowest_severity: u64,
}

impl Handle for Host {
    fn feature_enabled(&self, name: &str) -> bool {
        ask(Request::FeatureEnabled, |e| e.text(name), bool::decode)
    }

    fn log(&self, severity: Severity, message: &str, keys_and_values: &[(&str, &str)]) {
        let write = |e: &mut Encoder| {
            e.uint(severity as u64);
            e.text(message);
            e.count(2 * keys_and_values.len());
            for (key, value) in keys_and_values {
                e.text(key);
                e.text(value);
            }
        };
        if severity as u64 >= self.lowest_severity {
            tell(Request::Log, &write);
        }
    }

    fn event(&self, pod: &Pod, event_type: EventType, reason: &str, action: &str, note: &str) {
        let event_type = match event_type {
            EventType::Normal => "Normal",
            EventType::Warning => "Warning",
        };
        let write = |e: &mut Encoder| {
            e.uint(pod.object.id);
            [event_type, reason, action, note].into_iter().for_each(|text| e.text(text));
        };
        tell(Request::Event, &write);
    }

    fn nodes(&self) -> Nodes<'_> {
        Nodes::of_snapshot()
    }

    fn node(&self, name: &str) -> Option<Lent<'_, NodeInfo>> {
        ask_for_nodes(Request::SnapshotNode, |e| e.text(name)).pop().map(Lent::from)
    }

    fn waiting_pods(&self) -> Vec<Lent<'_, Pod>> {
        let ids = ask(Request::WaitingPods, |_| {}, Vec::decode);
        ids.into_iter().map(|id| Rc::new(Pod::new(id)).into()).collect()
    }

    fn allow_waiting_pod(&self, uid: &str) -> bool {
        ask(Request::AllowWaitingPod, |e| e.text(uid), bool::decode)
    }

    fn reject_waiting_pod(&self, uid: &str, message: &str) -> bool {
        let write = |e: &mut Encoder| {
            e.text(uid);
            e.text(message);
        };
        ask(Request::RejectWaitingPod, write, bool::decode)
    }

    fn watch_selectors(&self) {
        tell(Request::WatchSelectors, &|_| {});
    }

    fn service_selectors(&self, namespace: &str) -> Vec<Selector> {
        let selectors = ask(Request::ServiceSelectors, |e| e.text(namespace), Vec::<Option<Selector>>::decode);
        selectors.into_iter().flatten().collect()
    }

    fn controller_selector(&self, pod: &Pod) -> Option<Selector> {
        ask(Request::ControllerSelector, |e| e.uint(pod.object.id), Option::decode)
    }

    fn has_device_class(&self, resource: &str) -> bool {
        ask(Request::HasDeviceClass, |e| e.text(resource), bool::decode)
    }

    fn watch_nominations(&self) {
        tell(Request::WatchNominations, &|_| {});
    }

    fn enable_preemption(&self) {
        tell(Request::EnablePreemption, &|_| {});
    }

    fn request_watch(&self, resource: &str, pending_only: bool) {
        let write = |e: &mut Encoder| {
            e.text(resource);
            e.bool(pending_only);
        };
        tell(Request::Watch, &write);
    }

    fn activate(&self, pods: &[&Pod]) {
        tell(Request::Activate, &|e| write_pods(e, pods));
    }
}

impl PostFilterHandle for Host {
    fn run_filter_plugins(&self, candidate: &Candidate) -> Result {
        ask_to_run(Request::RunFilterPlugins, std::slice::from_ref(candidate), Result::decode)
    }

    fn run_pre_score_plugins(&self, candidates: &[Candidate]) -> Result {
        ask_to_run(Request::RunPreScorePlugins, candidates, Result::decode)
    }

    fn run_score_plugins(&self, candidates: &[Candidate]) -> Result<Vec<i64>> {
        let (result, scores) = ask_to_run(Request::RunScorePlugins, candidates, <(Result, Vec<(String, i64)>)>::decode);
        result.map(|()| scores.into_iter().map(|(_, score)| score).collect())
    }

    fn find_victims<'a>(&self, evictable: &[Candidate<'a>], enough: Option<usize>) -> Result<Vec<Preemption<'a>>> {
        let write = |e: &mut Encoder| {
            write_candidates(e, evictable.iter());
            e.count(enough.map_or(0, |enough| enough.max(1))); // To the host, 0 means all.
        };
        ask(Request::FindVictims, write, |d| {
            Result::decode(d)?;
            Ok((0..d.count()).map(|_| read_preemption(d, evictable)).collect())
        })
    }

    fn preempt(&self, choices: &[Preemption], nomination: &mut Nomination) -> Result {
        let write = |e: &mut Encoder| {
            write_candidates(e, choices.iter().map(|choice| &choice.candidate));
            choices.iter().for_each(|choice| e.int(choice.score));
        };
        let (result, (nominates, name)) = ask(Request::Preempt, write, <(Result, (bool, String))>::decode);
        *nomination = match (nominates, name.is_empty()) {
            (false, _) => Nomination::Keep,
            (true, true) => Nomination::Clear,
            (true, false) => Nomination::Node(name),
        };
        result
    }
}
