//! A guest that decides as Kubernetes' in-tree NodeResourcesFit does: it keeps a pod off nodes that lack room,
//! and by default favours those with the most CPU and memory left. Its configuration is that plugin's arguments.

mod args;
mod filter;
mod json;
mod score;
mod strategy;

use schedbench_sdk::{
    Actions, Change, ClusterEvent, EnqueueExtensions, Handle, Plugin, Pod, QueueingHint, Resources, Result,
    SignFragment, SignPod, Status, register,
};

use crate::args::Args;
use crate::filter::{Rejections, Request};
use crate::score::Load;

struct Fit {
    args: Args,
    rejections: Rejections,
    // The feature gates that it follows.
    pod_level_resources: bool,
    resize_preemption: bool,
}

register!(Fit);

/// What PreFilter and PreScore work out.
#[derive(Clone, Default)]
struct State {
    request: Option<Request>,
    load: Option<Load>,
}

impl Plugin for Fit {
    type State = State;

    fn new(handle: &dyn Handle, config: &str) -> Result<Self> {
        let Some(args) = Args::parse(config) else {
            let covered = "ignoredResources, ignoredResourceGroups and the three scoring strategies, as JSON";
            return Err(Status::error(format!("this NodeResourcesFit covers only {covered}, but was given {config}")));
        };
        Ok(Fit {
            args,
            rejections: Rejections::new(),
            pod_level_resources: handle.feature_enabled("PodLevelResources"),
            resize_preemption: handle.feature_enabled("InPlacePodVerticalScalingSchedulerPreemption"),
        })
    }
}

impl EnqueueExtensions for Fit {
    fn events_to_register(&self) -> Vec<ClusterEvent<Self>> {
        let mut resized = Actions::UPDATE_POD_SCALE_DOWN;
        if self.resize_preemption {
            resized = resized | Actions::UPDATE_POD_SCALE_UP;
        }
        vec![
            ClusterEvent::new("AssignedPod", Actions::DELETE | resized),
            ClusterEvent::new("TargetPod", resized),
            ClusterEvent::new("resource.k8s.io/DeviceClass", Actions::ADD | Actions::UPDATE),
            ClusterEvent::new("Node", Actions::ADD | Actions::UPDATE_NODE_ALLOCATABLE)
                .with_hint(Self::after_node_change),
        ]
    }
}

impl Fit {
    /// Queues the pod if it would fit on the node alone.
    fn after_node_change(&self, handle: &dyn Handle, pod: &Pod, change: &Change) -> Result<QueueingHint> {
        let request = self.request_of(handle, pod);
        let fits = |node| self.rejections.check(&request, 0, &Resources::default(), node).is_ok();
        Ok(QueueingHint::queue_if(change.new_node().is_some_and(|node| fits(node.allocatable()))))
    }
}

impl SignPod for Fit {
    fn sign_pod(&self, handle: &dyn Handle, pod: &Pod) -> Result<Vec<SignFragment>> {
        let (request, load) = (self.request_of(handle, pod), self.load_of(handle, pod));
        let scalars = request.scalars.iter().chain(&request.ignored);
        if scalars.clone().any(|scalar| scalar.has_device_class) {
            return Err(Status::unschedulable("a pod that asks for devices is not signed"));
        }
        let mut words: Vec<_> = scalars.map(|s| format!("{}={}", s.name, s.amount)).collect();
        words.sort_unstable();
        let amounts = [request.milli_cpu, request.memory, request.storage, load.milli_cpu, load.memory];
        words.extend(amounts.iter().map(i64::to_string));
        words.extend(load.demands.iter().map(|demand| demand.amount.to_string()));
        Ok(vec![SignFragment::strings("sdk.Pod.ContainerRequests()", words)])
    }
}
