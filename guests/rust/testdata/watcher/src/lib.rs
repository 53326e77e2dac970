//! The port of plugin/testdata/watcher, for the tests of watches, paths, nominations, the queue and preemption.
//! Its configuration is words: "sort", "tick", "pending", "nominations", "preempt", and at most one
//! resource to watch. A pod's annotations say what to do with it, and the answer is a status's reason.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use schedbench_sdk::*;

#[derive(Default)]
struct Watcher {
    sorts: bool,
    is_periodic: bool,
    preempts: bool,
    store: Store,
    pending: Store,
    /// The changes since a pod last asked for them.
    changes: RefCell<Vec<String>>,
    ticks: Cell<u32>,
}

register!(Watcher);

static VERSION: Path<String> = Path::new(&["metadata", "labels", "version"], Value::to_text);
static JSON: Field<String> = Field::new(Object::json);

impl Plugin for Watcher {
    type State = ();

    fn new(handle: &dyn Handle, config: &str) -> Result<Self> {
        let mut watcher = Watcher::default();
        for word in config.split_whitespace() {
            match word {
                "sort" => watcher.sorts = true,
                "tick" => watcher.is_periodic = true,
                "pending" => watcher.pending = Store::watch_pending_pods(handle),
                "nominations" => handle.watch_nominations(),
                "preempt" => {
                    handle.enable_preemption();
                    watcher.preempts = true;
                }
                resource => watcher.store = Store::watch(handle, resource),
            }
        }
        Ok(watcher)
    }

    fn is_enabled(&self, point: ExtensionPoint) -> bool {
        match point {
            ExtensionPoint::QueueSort => self.sorts,
            ExtensionPoint::Periodic => self.is_periodic,
            _ => true,
        }
    }
}

impl OnChange for Watcher {
    /// Notes a change as "name:old>new". The version "poison" is a fault, and "wake" activates all pending pods.
    fn on_change(&self, handle: &dyn Handle, store: &Store, old: Option<&Item>, new: Option<&Item>) {
        if *store != self.store {
            return;
        }
        let name = old.or(new).unwrap().name();
        let [old, new] = [old, new].map(|item| item.map_or("", |item| VERSION.of(item.object())));
        self.changes.borrow_mut().push(format!("{name}:{old}>{new}"));
        match new {
            "poison" => panic!("poisoned"),
            "wake" => self.activate_all(handle),
            _ => {}
        }
    }
}

impl EnqueueExtensions for Watcher {
    /// Queues a pod when an object of a custom resource gets the version "open".
    fn events_to_register(&self) -> Vec<ClusterEvent<Self>> {
        vec![ClusterEvent::new("widgets.v1.example.com", Actions::ADD | Actions::UPDATE).with_hint(
            |_, _, _, change| {
                Ok(QueueingHint::queue_if(change.new.as_ref().is_some_and(|new| VERSION.of(new.object()) == "open")))
            },
        )]
    }
}

impl PreEnqueue for Watcher {
    /// Rejects a pod that has the annotation "ask", with the answer.
    fn pre_enqueue(&self, handle: &dyn Handle, pod: &Pod) -> Result {
        let Some(question) = order(pod, "ask") else { return Ok(()) };
        Err(Status::unschedulable(self.answer(handle, pod, &question.split_whitespace().collect::<Vec<_>>())))
    }
}

/// Returns an annotation, unless it is empty.
fn order<'a>(pod: &'a Pod, key: &str) -> Option<&'a str> {
    pod.annotations().get(key).map(String::as_str).filter(|value| !value.is_empty())
}

impl Watcher {
    fn activate_all(&self, handle: &dyn Handle) {
        let pending = self.pending.all(None);
        handle.activate(&pending.iter().filter_map(|item| item.pod()).collect::<Vec<_>>());
    }

    fn answer(&self, handle: &dyn Handle, pod: &Pod, question: &[&str]) -> String {
        let get = |name| self.store.get(pod.namespace(), name);
        match question {
            ["field", keys @ ..] => render(&pod.object().value_at(keys)),
            ["get", name, keys @ ..] => get(name).map_or("none".into(), |item| render(&item.object().value_at(keys))),
            ["json", name] => JSON.of(get(name).unwrap().object()).clone(),
            ["list", key, value] => {
                let selector = Selector { requirements: vec![Requirement::new(key, Operator::In, &[value])] };
                names(&self.store.list(None, &selector))
            }
            ["all"] => names(&self.store.all(Some(pod.namespace()))),
            ["pending"] => names(&self.pending.all(None)),
            ["changes"] => self.changes.take().join(" "),
            ["ticks"] => self.ticks.get().to_string(),
            ["self"] => describe(pod),
            ["watch"] => names(&Store::watch(handle, "pods").all(None)),
            _ => panic!("as asked"),
        }
    }
}

fn names(items: &[Lent<Item>]) -> String {
    join(items.iter().map(|item| format!("{}/{}", item.namespace(), item.name())), " ")
}

fn join(texts: impl Iterator<Item = String>, separator: &str) -> String {
    texts.collect::<Vec<_>>().join(separator)
}

fn describe(pod: &Pod) -> String {
    let status = [pod.phase().to_owned(), pod.start_time().unwrap_or_default().to_string()];
    let owners =
        pod.owners().iter().map(|o| format!("{},{},{},{},{}", o.api_version, o.kind, o.name, o.uid, o.controller));
    let volumes =
        pod.volumes().iter().map(|v| format!("{},{},{}", v.name, v.kind, v.claim_name.as_deref().unwrap_or("")));
    join(status.into_iter().chain(owners).chain(volumes), " ")
}

/// Writes a value much like JSON. False and anything empty are 0.
fn render(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Bool(true) => "true".into(),
        Value::Text(text) if !text.is_empty() => text.clone(),
        Value::List(items) if !items.is_empty() => format!("[{}]", join(items.iter().map(render), ",")),
        Value::Map(map) if !map.is_empty() => {
            format!("{{{}}}", join(map.iter().map(|(key, value)| format!("{key}:{}", render(value))), ","))
        }
        _ => value.as_f64().unwrap_or_default().to_string(),
    }
}

impl Filter for Watcher {
    /// Rejects a pod that "needs" an object which is missing, that must be "alone" but for pods labelled
    /// "small", or that waits for so many "ticks". With "nominated" it names the node's nominated pods.
    fn filter(&self, _: &dyn Handle, _: &(), pod: &Pod, node: &NodeInfo) -> Result {
        if order(pod, "needs").is_some_and(|name| self.store.get(pod.namespace(), name).is_none()) {
            return Err(Status::unresolvable("its object is missing"));
        }
        if self.ticks.get() < order(pod, "ticks").map_or(Ok(0), str::parse)? {
            return Err(Status::unresolvable("it is too early"));
        }
        if order(pod, "alone").is_some() && node.pods().any(|other| other.labels().get("small").is_none()) {
            return Err(Status::unschedulable("it would not be alone"));
        }
        if order(pod, "nominated").is_some() {
            let names: Vec<_> = node.nominated_pods().map(Pod::name).collect();
            return Err(Status::unresolvable(format!("nominated: {}", names.join(" "))));
        }
        Ok(())
    }
}

impl PostFilter for Watcher {
    /// Offers the pods that are not labelled "keep", and ranks nodes by their label "score". For a pod
    /// with the annotation "force" it has them all evicted, without a dry run.
    fn post_filter(
        &self,
        handle: &dyn PostFilterHandle,
        _: &(),
        pod: &Pod,
        nodes: &[NodeStatus],
        nomination: &mut Nomination,
    ) -> Result {
        if !self.preempts {
            return Err(Status::with_reasons(Code::Unschedulable, None::<&str>));
        }
        let may_go = |pod: &&Pod| pod.labels().get("keep").is_none();
        let evictable = nodes
            .iter()
            .map(|&NodeStatus { node, .. }| Candidate { node, without: node.pods().filter(may_go).collect() });
        let mut choices = match order(pod, "force") {
            Some(_) => evictable.map(Preemption::from).collect(),
            None => handle.find_victims(&evictable.collect::<Vec<_>>(), None)?,
        };
        for choice in &mut choices {
            choice.score = choice.candidate.node.node().labels().get("score").map_or(Ok(0), str::parse)?;
        }
        handle.preempt(&choices, nomination)
    }
}

impl QueueSort for Watcher {
    /// Puts the lower label "rank" first, then more attempts, and then the pod that was first queued
    /// earlier. The rank "poison" is a fault.
    fn less(&self, _: &dyn Handle, a: &QueuedPod, b: &QueuedPod) -> bool {
        let [rank_a, rank_b] = [a, b].map(|entry| entry.pod.labels().get("rank"));
        assert!(rank_a != Some("poison"), "poisoned");
        rank_a.cmp(&rank_b).then(b.attempts.cmp(&a.attempts)).then(a.first_queued_at.cmp(&b.first_queued_at)).is_lt()
    }
}

impl Periodic for Watcher {
    fn period(&self) -> Duration {
        Duration::from_secs(1)
    }

    /// Activates all pending pods, if it watches them.
    fn tick(&self, handle: &dyn Handle) {
        self.ticks.set(self.ticks.get() + 1);
        self.activate_all(handle);
    }
}
