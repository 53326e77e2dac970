//! The port of guests/abi/testdata/echo, which must give the replies in guests/abi/testdata/calls.json.

use std::cell::RefCell;
use std::time::Duration;

use schedbench_sdk::*;

struct Echo {
    widgets: Store,
    pending: Store,
    /// The changes to the widgets so far.
    changes: RefCell<Vec<String>>,
}

static SIZE: Path<i64> = Path::new(&["spec", "size"], |size| size.as_i64().unwrap());
static SPEC: Path<Value> = Path::new(&["spec"], Value::clone);
static JSON: Field<String> = Field::new(Object::json);

register!(Echo);

/// Returns an Unschedulable status with a reason for each value.
macro_rules! say {
    ($($value:expr),+) => {
        Err(Status::with_reasons(Code::Unschedulable, [$($value.to_string()),+]))
    };
}

impl Plugin for Echo {
    /// The pods added, less those removed.
    type State = i32;

    fn new(handle: &dyn Handle, config: &str) -> Result<Self> {
        if config != "ok" {
            return Err(Status::error(config.to_owned()));
        }
        handle.watch_selectors();
        handle.watch_nominations();
        handle.enable_preemption();
        let widgets = Store::watch(handle, "widgets.v1.example.com");
        Ok(Echo { widgets, pending: Store::watch_pending_pods(handle), changes: RefCell::default() })
    }
}

impl OnChange for Echo {
    fn on_change(&self, _: &dyn Handle, store: &Store, old: Option<&Item>, new: Option<&Item>) {
        let size = |item: Option<&Item>| item.map_or(0, |item| *SIZE.of(item.object()));
        if *store == self.widgets {
            self.changes.borrow_mut().push(format!("{}>{}", size(old), size(new)));
        }
    }
}

impl Periodic for Echo {
    fn period(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn tick(&self, handle: &dyn Handle) {
        handle.activate(&[self.pending.all(None)[0].pod().unwrap()]);
    }
}

impl QueueSort for Echo {
    /// Logs both entries.
    fn less(&self, handle: &dyn Handle, a: &QueuedPod, b: &QueuedPod) -> bool {
        let describe = |&QueuedPod { pod, is_group, priority, attempts, queued_at, first_queued_at }| {
            format!("{} {is_group} {priority} {attempts} {queued_at} {}", pod.name(), first_queued_at.unwrap_or(0))
        };
        handle.log(Severity::Error, &describe(a), &[("b", &describe(b))]);
        a.priority > b.priority
    }
}

impl Echo {
    /// Reads a pod's fields by their paths, and the widgets.
    #[rustfmt::skip]
    fn fields(&self, p: &Pod) -> Result {
        let (owner, volume) = (&p.owners()[0], &p.volumes()[0]);
        let selector = Selector { requirements: vec![Requirement::new("app", Operator::In, &["web"])] };
        let widget = &self.widgets.list(Some("ns"), &selector)[0];
        let spec = SPEC.of(widget.object());
        say!(
            owner.api_version, owner.kind, owner.name, owner.uid, owner.controller,
            volume.name, volume.kind, volume.claim_name.as_ref().unwrap(), p.phase(), p.start_time().unwrap(),
            self.changes.borrow().join(" "), self.widgets.all(None).len(), self.widgets.get("ns", "x").is_none(),
            widget.name(), widget.creation_time().unwrap(), spec["none"] == Value::Null, spec["share"].as_f64().unwrap(),
            JSON.of(widget.object())
        )
    }
}

/// Offers each node's pods, and scores what is found.
fn preempt(handle: &dyn PostFilterHandle, nodes: &[NodeStatus], nomination: &mut Nomination) -> Result {
    let evictable: Vec<_> =
        nodes.iter().map(|unfit| Candidate { node: unfit.node, without: unfit.node.pods().collect() }).collect();
    let mut choices = handle.find_victims(&evictable, Some(1))?;
    for choice in &mut choices {
        choice.score = -(choice.budget_violations as i64);
    }
    handle.preempt(&choices, nomination)
}

impl EnqueueExtensions for Echo {
    fn events_to_register(&self) -> Vec<ClusterEvent<Self>> {
        let hint: Hint<Self> = |_, _, _, change| match (&change.old, &change.new) {
            (Some(old), None) => Ok(QueueingHint::queue_if(*SIZE.of(old.object()) == 3)),
            (None, Some(EventObject::Other(object))) => Ok(QueueingHint::queue_if(object.proto() == b"\x0a\x00")),
            _ => Err(Status::error([change.old_pod().unwrap().name(), change.new_node().unwrap().name()].join(" "))),
        };
        let any = ClusterEvent::new("*", Actions::ADD | Actions::UPDATE_NODE_TAINT).with_hint(hint);
        vec![ClusterEvent::new("Pod", Actions::DELETE), any]
    }
}

impl SignPod for Echo {
    fn sign_pod(&self, _: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>> {
        Ok(vec![SignFragment { key: "name".into(), json: format!("\"{}\"", pod.name()) }])
    }
}

impl PreEnqueue for Echo {
    /// Reads every part of the pod.
    #[rustfmt::skip]
    fn pre_enqueue(&self, handle: &dyn Handle, p: &Pod) -> Result {
        if p.name() == "s" {
            return placement(handle, p);
        }
        if p.name() == "q" {
            return self.fields(p);
        }
        let (t, r, c) = (&p.tolerations()[0], p.requests(), &p.conditions()[0]);
        let (init, container) = (&p.init_containers()[0], &p.containers()[0]);
        say!(
            p.name(), p.namespace(), p.uid(), p.node_name(), p.nominated_node_name(), p.scheduler_name(), p.priority(),
            p.labels().get("app").unwrap(), p.annotations()["long"].len(), p.node_selector().get("disk").unwrap(),
            t.key, t.operator, t.value, t.effect, t.seconds.unwrap(),
            init.name, init.image, container.name, container.image, p.image_volumes()[0],
            r.milli_cpu, r.memory, r.ephemeral_storage, r.pods, r.scalar["gpu"],
            c.kind, c.status, c.reason, p.scheduling_gates()[0]
        )
    }
}

/// Reads the parts that say where a pod may run.
#[rustfmt::skip]
fn placement(handle: &dyn Handle, p: &Pod) -> Result {
    let (required, preferred) = (&p.node_affinity().required.as_ref().unwrap()[0], &p.node_affinity().preferred[0]);
    let (near, far) = (&p.pod_affinity().required[0], &p.pod_anti_affinity().preferred[0]);
    let (spread, requests, limits, port) = (&p.spread_constraints()[0], p.container_requests(), p.container_limits(), &p.ports()[0]);
    let selected = |selector: &Option<Selector>| first(&selector.as_ref().unwrap().requirements);
    let milli = |list: &ResourceList| list.iter().next().unwrap().1.milli;
    say!(
        p.namespace_symbol(), p.is_terminating(), p.labels().get("app").unwrap(),
        p.creation_time().unwrap(), p.deletion_time().is_none(),
        first(&required.match_expressions), first(&required.match_fields),
        preferred.weight, first(&preferred.term.match_expressions),
        selected(&near.selector), near.namespaces[0], near.namespace_selector.is_none(), near.topology_key,
        far.weight, far.term.selector.is_none(), far.term.namespace_selector.as_ref().unwrap().requirements.len(),
        far.term.topology_key,
        spread.topology_key, spread.max_skew, spread.min_domains, spread.do_not_schedule,
        spread.honor_node_affinity, spread.honor_taints, selected(&spread.selector), spread.match_label_keys[0],
        requests.init_containers[0].sidecar, milli(&requests.init_containers[0].amounts),
        milli(&requests.containers[0].amounts), milli(&requests.overhead),
        milli(&limits.containers[0].amounts), milli(&limits.pod),
        port.container, port.init_only, port.protocol, port.host_ip, port.host_port, port.container_port,
        first(&handle.service_selectors("ns")[0].requirements), selected(&handle.controller_selector(p)),
        handle.has_device_class("gpu")
    )
}

/// Describes the first requirement: its key, its operator's number, and its values.
fn first(requirements: &[Requirement]) -> String {
    let Requirement { key, operator, values } = &requirements[0];
    format!("{key} {} {}", *operator as u32, values.iter().map(|value| &**value).collect::<Vec<_>>().join(","))
}

impl PreFilter for Echo {
    fn pre_filter(&self, _: &dyn Handle, _: &mut i32, _: &Pod, nodes: &Nodes) -> Result<NodeSet> {
        Ok(NodeSet::Only(vec![nodes.iter().nth(nodes.len() - 1).unwrap().node().name().to_owned()]))
    }
}

impl PreFilterExtensions for Echo {
    /// Reads every part of the node.
    #[rustfmt::skip]
    fn add_pod(&self, _: &dyn Handle, state: &mut i32, _: &Pod, added: &Pod, info: &NodeInfo) -> Result {
        let n = info.node();
        if added.name() == "s" {
            let port = &info.used_ports()[0];
            return say!(
                info.pod_count(), port.protocol, port.ip, port.port, n.capacity().milli_cpu, n.allocatable().pods,
                n.labels().value(&"zone".into()).unwrap(), added.node_affinity().allows(n)
            );
        }
        *state += 1;
        let (taint, image) = (&n.taints()[0], &info.images()[0]);
        say!(
            state, added.name(), n.name(), n.uid(), n.is_unschedulable(), n.labels().get("zone").unwrap(),
            n.annotations()["rack"], taint.key, taint.value, taint.effect, info.pods().next().unwrap().name(),
            info.requested().milli_cpu, info.non_zero_requested().milli_cpu, info.allocatable().pods,
            image.name, image.size, image.num_nodes
        )
    }

    fn remove_pod(&self, _: &dyn Handle, state: &mut i32, _: &Pod, removed: &Pod, info: &NodeInfo) -> Result {
        if removed.name() == "s" {
            return say!(info.nominated_pods().map(Pod::name).collect::<String>());
        }
        *state -= 1;
        say!(state, removed.name(), info.node().name())
    }
}

impl Filter for Echo {
    fn filter(&self, _: &dyn Handle, _: &i32, _: &Pod, info: &NodeInfo) -> Result {
        if info.node().is_unschedulable() { Err(Status::unresolvable(info.node().name().to_owned())) } else { Ok(()) }
    }
}

impl PostFilter for Echo {
    fn post_filter(
        &self,
        handle: &dyn PostFilterHandle,
        _: &i32,
        pod: &Pod,
        nodes: &[NodeStatus],
        nomination: &mut Nomination,
    ) -> Result {
        if pod.name() == "s" {
            return preempt(handle, nodes, nomination);
        }
        let node = nodes[0].node;
        let candidates = [Candidate { node, without: node.pods().collect() }];
        let filtered = handle.run_filter_plugins(&candidates[0]).unwrap_err();
        let prepared = handle.run_pre_score_plugins(&candidates).unwrap_err();
        let scores = handle.run_score_plugins(&candidates)?;
        *nomination = Nomination::Node(node.node().name().to_owned());
        say!(nodes[1].status, filtered, prepared.code() as u32, 0, scores[0])
    }
}

impl PreScore for Echo {
    fn pre_score(&self, handle: &dyn Handle, _: &mut i32, _: &Pod, nodes: &Nodes) -> Result {
        let all = handle.nodes();
        let names: Vec<_> = all.iter().map(|info| info.node().name()).collect();
        say!(
            nodes.len(),
            all.len(),
            names.join(","),
            handle.node("b").unwrap().node().uid(),
            handle.node("none").is_none()
        )
    }
}

impl Score for Echo {
    fn score(&self, _: &dyn Handle, _: &i32, _: &Pod, info: &NodeInfo) -> Result<i64> {
        Ok(info.allocatable().pods)
    }
}

impl NormalizeScore for Echo {
    fn normalize_score(&self, _: &dyn Handle, _: &mut i32, _: &Pod, scores: &mut [NodeScore]) -> Result {
        scores.iter_mut().for_each(|node| node.score *= -2);
        Ok(())
    }
}

impl Reserve for Echo {
    fn reserve(&self, handle: &dyn Handle, state: &mut i32, _: &Pod, node: &str) -> Result {
        say!(state, node, handle.feature_enabled("Gate"))
    }

    fn unreserve(&self, handle: &dyn Handle, _: &mut i32, _: &Pod, node: &str) {
        handle.log(Severity::Info, "below the lowest severity", &[]);
        handle.log(Severity::Error, "unreserved", &[("node", node)]);
    }
}

impl Permit for Echo {
    fn permit(&self, handle: &dyn Handle, _: &mut i32, _: &Pod, _: &str) -> Result<Permission> {
        let pod = &handle.waiting_pods()[0];
        let answers = [handle.allow_waiting_pod(pod.uid()), handle.reject_waiting_pod(pod.uid(), "no")];
        Ok(Permission::Wait {
            timeout: Duration::from_secs(1),
            reasons: answers.map(|answer| answer.to_string()).into(),
        })
    }
}

impl PreBindPreFlight for Echo {
    fn pre_bind_pre_flight(&self, _: &dyn Handle, _: &mut i32, _: &Pod, _: &str) -> Result<PreBindOrder> {
        Ok(PreBindOrder::Parallel)
    }
}

impl PreBind for Echo {
    fn pre_bind(&self, _: &dyn Handle, _: &mut i32, _: &Pod, node: &str) -> Result {
        if node == "later" {
            return Err(Status::ask_again(Duration::from_secs(1)));
        }
        Err(Status::new(Code::Pending, node.to_owned()))
    }
}

impl Bind for Echo {
    fn bind(&self, _: &dyn Handle, _: &mut i32, _: &Pod, _: &str) -> Result {
        Err(Status::SKIP)
    }
}

impl PostBind for Echo {
    fn post_bind(&self, handle: &dyn Handle, _: &mut i32, pod: &Pod, node: &str) {
        handle.event(pod, EventType::Normal, "Bound", "Bind", node);
    }
}
