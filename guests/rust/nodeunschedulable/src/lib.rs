//! A guest that decides as Kubernetes' in-tree NodeUnschedulable does: it keeps pods off cordoned
//! nodes unless they tolerate that.

use schedbench_sdk::{
    Actions, BatchFilter, Change, ClusterEvent, EnqueueExtensions, ExtensionPoint, Handle, Node, NodeInfo, NodeSet,
    Nodes, Plugin, Pod, PreFilter, QueueingHint, Result, SignFragment, SignPod, Status, Taint, register,
};

struct NodeUnschedulable {
    cordon: Taint,
    // The feature gates that it follows.
    resize_preemption: bool,
    comparisons: bool,
}

register!(NodeUnschedulable);

impl Plugin for NodeUnschedulable {
    type State = ();

    fn new(handle: &dyn Handle, _: &str) -> Result<Self> {
        Ok(NodeUnschedulable {
            cordon: Taint {
                key: "node.kubernetes.io/unschedulable".into(),
                value: String::new(),
                effect: "NoSchedule".into(),
            },
            resize_preemption: handle.feature_enabled("InPlacePodVerticalScalingSchedulerPreemption"),
            comparisons: handle.feature_enabled("TaintTolerationComparisonOperators"),
        })
    }

    fn is_enabled(&self, point: ExtensionPoint) -> bool {
        point != ExtensionPoint::PreFilter || self.resize_preemption
    }
}

impl NodeUnschedulable {
    fn tolerates_cordon(&self, pod: &Pod) -> bool {
        pod.tolerations().iter().any(|toleration| toleration.tolerates(&self.cordon, self.comparisons))
    }

    /// Reports whether the pod already has its node, so that a cordon does not concern it.
    fn is_only_resized(&self, pod: &Pod) -> bool {
        self.resize_preemption && pod.is_resize_deferred()
    }

    fn after_node_change(&self, _: &dyn Handle, _: &Pod, change: &Change) -> Result<QueueingHint> {
        let is_open = |node: Option<&Node>| node.is_some_and(|node| !node.is_unschedulable());
        Ok(QueueingHint::queue_if(!is_open(change.old_node()) && is_open(change.new_node())))
    }

    fn after_pod_change(&self, _: &dyn Handle, _: &Pod, change: &Change) -> Result<QueueingHint> {
        Ok(QueueingHint::queue_if(change.new_pod().is_some_and(|pod| self.tolerates_cordon(pod))))
    }
}

impl EnqueueExtensions for NodeUnschedulable {
    fn events_to_register(&self) -> Vec<ClusterEvent<Self>> {
        vec![
            ClusterEvent::new("Node", Actions::ADD | Actions::UPDATE_NODE_TAINT).with_hint(Self::after_node_change),
            ClusterEvent::new("TargetPod", Actions::UPDATE_POD_TOLERATION).with_hint(Self::after_pod_change),
        ]
    }
}

impl SignPod for NodeUnschedulable {
    fn sign_pod(&self, _: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>> {
        Ok(vec![SignFragment::tolerations(pod)])
    }
}

impl PreFilter for NodeUnschedulable {
    fn pre_filter(&self, _: &dyn Handle, _: &mut (), pod: &Pod, _: &Nodes) -> Result<NodeSet> {
        if self.is_only_resized(pod) { Err(Status::SKIP) } else { Ok(NodeSet::All) }
    }
}

impl BatchFilter for NodeUnschedulable {
    fn batch_filter(&self, _: &dyn Handle, _: &(), pod: &Pod) -> Result<impl Fn(&NodeInfo) -> Result> {
        let exempt = self.is_only_resized(pod) || self.tolerates_cordon(pod);
        Ok(move |node: &NodeInfo| {
            if node.node().is_unschedulable() && !exempt {
                return Err(Status::unresolvable("node(s) were unschedulable"));
            }
            Ok(())
        })
    }
}
