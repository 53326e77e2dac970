//! The port of plugin/testdata/probe, so that the plugin's tests hold for both SDKs. It has every
//! extension point, and a pod's annotations tell it what to do at each.

mod describe;
mod orders;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::Duration;

use schedbench_sdk::*;

use crate::orders::{annotation, number};

struct Probe {
    /// The only extension point that is on, if the configuration says so.
    only: Option<ExtensionPoint>,
    hoard: RefCell<Vec<Vec<u8>>>,
}

register!(Probe);

/// A cycle's state: its pod, and the number of pods in the cluster.
#[derive(Clone, Default)]
struct Memo {
    pod: String,
    pods: i64,
    /// When the order "wait" is over.
    ready_at: Cell<Option<Duration>>,
}

impl fmt::Display for Memo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.pod, self.pods)
    }
}

impl Plugin for Probe {
    type State = Memo;

    fn new(_: &dyn Handle, config: &str) -> Result<Self> {
        let only = match config {
            "" => None,
            "permit" => Some(ExtensionPoint::Permit),
            _ => return Err(Status::error("no such setting")),
        };
        Ok(Probe { only, hoard: RefCell::default() })
    }

    fn is_enabled(&self, point: ExtensionPoint) -> bool {
        self.only.is_none_or(|only| only == point)
    }
}

impl EnqueueExtensions for Probe {
    fn events_to_register(&self) -> Vec<ClusterEvent<Self>> {
        vec![ClusterEvent::new("*", Actions::ALL).with_hint(|probe: &Probe, handle, pod, change| {
            probe.obey("QueueingHint", handle, None, pod)?;
            Ok(QueueingHint::queue_if(change.old.is_some() && change.new.is_none() || change.new_node().is_some()))
        })]
    }
}

impl SignPod for Probe {
    fn sign_pod(&self, handle: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>> {
        let json = annotation(pod, "signature").map_or_else(|| format!("\"{}\"", pod.name()), String::from);
        self.obey("SignPod", handle, None, pod).map(|()| vec![SignFragment { key: "probe".into(), json }])
    }
}

impl PreEnqueue for Probe {
    fn pre_enqueue(&self, handle: &dyn Handle, pod: &Pod) -> Result {
        self.obey("PreEnqueue", handle, None, pod)
    }
}

impl PreFilter for Probe {
    fn pre_filter(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, nodes: &Nodes) -> Result<NodeSet> {
        memo.pod = pod.name().into();
        memo.pods = nodes.iter().map(|node| node.pods().len() as i64).sum();
        self.obey("PreFilter", handle, Some(memo), pod)?;
        let only = pod.annotations().get("only");
        Ok(only.map_or(NodeSet::All, |names| NodeSet::Only(names.split_whitespace().map(String::from).collect())))
    }
}

impl PreFilterExtensions for Probe {
    fn add_pod(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &Pod, _: &NodeInfo) -> Result {
        memo.pods += 1;
        self.obey("AddPod", handle, Some(memo), pod)
    }

    fn remove_pod(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, removed: &Pod, node: &NodeInfo) -> Result {
        if node.pods().any(|other| other.uid() == removed.uid()) {
            return Err(Status::error("the removed pod is still on the node"));
        }
        memo.pods -= 1;
        self.obey("RemovePod", handle, Some(memo), pod)
    }
}

impl Filter for Probe {
    /// Keeps a pod with "alone" off nodes that have pods, and one with "fewerThan" out of a cluster with that many.
    fn filter(&self, handle: &dyn Handle, memo: &Memo, pod: &Pod, node: &NodeInfo) -> Result {
        if annotation(pod, "Filter") == Some("node") {
            Err(Status::unschedulable(describe::node(node)))
        } else if annotation(pod, "Filter") == Some("usage") {
            Err(Status::unschedulable(describe::usage(node)))
        } else if matches!(annotation(pod, "Filter"), Some("gpus" | "gpus or exit")) {
            // It relies on the pod's node selector to keep away the nodes without the label.
            let gpus: u32 = node.node().labels().get("gpus").unwrap().parse()?;
            let too_few = Status::with_reasons(Code::Unschedulable, ["too few GPUs".into(), memo.to_string()]);
            if gpus < 8 { Err(too_few) } else { Ok(()) }
        } else if annotation(pod, "alone").is_some() && node.pods().len() > 0 {
            Err(Status::unschedulable("not alone"))
        } else if (1..=memo.pods).contains(&number(pod, "fewerThan")) {
            Err(Status::unschedulable("too many pods"))
        } else {
            self.obey("Filter", handle, Some(memo), pod)
        }
    }
}

impl PostFilter for Probe {
    /// For a pod with "rescue", nominates the node that would score best without its pods.
    fn post_filter(
        &self,
        handle: &dyn PostFilterHandle,
        memo: &Memo,
        pod: &Pod,
        nodes: &[NodeStatus],
        nomination: &mut Nomination,
    ) -> Result {
        if annotation(pod, "rescue").is_none() {
            self.obey("PostFilter", handle, Some(memo), pod)?;
            return Err(Status::with_reasons(Code::Unschedulable, [""; 0]));
        }
        let candidates: Vec<_> = nodes
            .iter()
            .filter(|unfit| unfit.status.code() == Code::Unschedulable)
            .map(|unfit| Candidate { node: unfit.node, without: unfit.node.pods().collect() })
            .filter(|candidate| handle.run_filter_plugins(candidate).is_ok() && !candidate.without.is_empty())
            .collect();
        handle.run_pre_score_plugins(&candidates)?;
        let scores = handle.run_score_plugins(&candidates)?;
        let best = candidates.iter().zip(scores).max_by_key(|(_, score)| *score).unwrap().0.node.node().name();
        handle.event(pod, EventType::Normal, "Rescued", "Rescue", &format!("{best} {memo}"));
        *nomination = Nomination::Node(best.into());
        Ok(())
    }
}

impl PreScore for Probe {
    fn pre_score(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &Nodes) -> Result {
        self.obey("PreScore", handle, Some(memo), pod)
    }
}

impl Score for Probe {
    /// Is the node's label "score" less its number of pods.
    fn score(&self, handle: &dyn Handle, memo: &Memo, pod: &Pod, node: &NodeInfo) -> Result<i64> {
        self.obey("Score", handle, Some(memo), pod)?;
        assert!(node.node().labels().get("score") != Some("panic"), "a bad score");
        let score: usize = node.node().labels().get("score").map_or(Ok(0), str::parse)?;
        Ok(score.saturating_sub(node.pods().len()) as i64)
    }
}

impl NormalizeScore for Probe {
    fn normalize_score(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, scores: &mut [NodeScore]) -> Result {
        if annotation(pod, "NormalizeScore") == Some("list") {
            return Err(Status::unschedulable(describe::scores(scores)));
        }
        match annotation(pod, "normalize") {
            Some("reverse and double") => {
                scores.reverse();
                scores.iter_mut().for_each(|node| node.score *= 2);
            }
            Some("rename") => scores[0] = NodeScore { name: "other", score: 99 },
            _ => {}
        }
        self.obey("NormalizeScore", handle, Some(memo), pod)
    }
}

impl Reserve for Probe {
    fn reserve(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) -> Result {
        self.obey("Reserve", handle, Some(memo), pod)
    }

    fn unreserve(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) {
        let _ = self.obey("Unreserve", handle, Some(memo), pod);
    }
}

impl Permit for Probe {
    /// Holds the pods of a "gang" until "size" of them are there. A "traitor" has the others rejected.
    fn permit(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) -> Result<Permission> {
        let wait = |seconds, reasons| Ok(Permission::Wait { timeout: Duration::from_secs(seconds), reasons });
        let Some(gang) = annotation(pod, "gang") else {
            return match self.obey("Permit", handle, Some(memo), pod) {
                Err(status) if status.code() == Code::Wait => wait(90, vec![status.to_string()]),
                result => result.map(|()| Permission::Allow),
            };
        };
        let mut mates = handle.waiting_pods();
        mates.retain(|other| annotation(other, "gang") == Some(gang));
        if mates.len() as i64 + 1 < number(pod, "size") {
            return wait(60, vec![]);
        }
        for mate in mates {
            match annotation(pod, "traitor") {
                Some(_) => handle.reject_waiting_pod(mate.uid(), "betrayed"),
                None => handle.allow_waiting_pod(mate.uid()),
            };
        }
        Ok(Permission::Allow)
    }
}

impl PreBindPreFlight for Probe {
    fn pre_bind_pre_flight(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) -> Result<PreBindOrder> {
        self.obey("PreBindPreFlight", handle, Some(memo), pod).map(|()| PreBindOrder::Parallel)
    }
}

impl PreBind for Probe {
    fn pre_bind(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) -> Result {
        self.obey("PreBind", handle, Some(memo), pod)
    }
}

impl Bind for Probe {
    fn bind(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) -> Result {
        self.obey("Bind", handle, Some(memo), pod)
    }
}

impl PostBind for Probe {
    fn post_bind(&self, handle: &dyn Handle, memo: &mut Memo, pod: &Pod, _: &str) {
        let _ = self.obey("PostBind", handle, Some(memo), pod);
    }
}
