//! Whether a pod fits on a node.

use std::borrow::Cow;

use schedbench_sdk::{
    BatchFilter, Code, Handle, NodeInfo, NodeSet, Nodes, Pod, PreFilter, ResourceList, Resources, Result, Status,
};

use crate::{Fit, State};

/// What a pod needs of a node.
#[derive(Clone, Default)]
pub struct Request {
    pub milli_cpu: i64,
    pub memory: i64,
    pub storage: i64,
    pub scalars: Vec<Scalar>,
    /// Those that are not checked.
    pub ignored: Vec<Scalar>,
}

/// An amount of an extended resource, or of huge pages.
#[derive(Clone)]
pub struct Scalar {
    pub name: String,
    pub amount: i64,
    /// Leaves the resource to DynamicResources, on nodes that have none of their own.
    pub has_device_class: bool,
    /// The statuses of a node that lacks only this: first if it could make room, then if it is too small.
    rejections: [Status; 2],
}

impl Fit {
    pub fn request_of(&self, handle: &dyn Handle, pod: &Pod) -> Request {
        let (requests, no_defaults) = (pod.container_requests(), &ResourceList::default());
        let total = if self.pod_level_resources {
            requests.total(no_defaults)
        } else {
            requests.total_of_containers(no_defaults)
        };
        let mut request = Request::default();
        for (name, amount) in total.iter() {
            match name {
                "cpu" => request.milli_cpu = amount.milli,
                "memory" => request.memory = amount.value(),
                "ephemeral-storage" => request.storage = amount.value(),
                _ if amount.milli > 0 => {
                    let list = if self.args.ignores(name) { &mut request.ignored } else { &mut request.scalars };
                    list.push(Scalar {
                        name: name.to_owned(),
                        amount: amount.value(),
                        has_device_class: handle.has_device_class(name),
                        rejections: [0, TOO_SMALL].map(|lack| rejection(lack, [format!("Insufficient {name}").into()])),
                    })
                }
                _ => {}
            }
        }
        request
    }

    /// Checks a pod that may already run on the node. It needs room only for what it grows by.
    #[cold]
    fn check_resize(&self, request: &Request, pod: &Pod, node: &NodeInfo) -> Result {
        let (mut growth, mut used) = (request.clone(), node.requested().clone());
        if let Some(held) = node.pods().find(|other| other.uid() == pod.uid()).map(Pod::requests) {
            used.milli_cpu -= held.milli_cpu.min(request.milli_cpu);
            used.memory -= held.memory.min(request.memory);
            used.ephemeral_storage -= held.ephemeral_storage.min(request.storage);
            growth.scalars.iter_mut().for_each(|scalar| scalar.amount -= scalar.amount_in(held));
            growth.scalars.retain(|scalar| scalar.amount > 0);
        }
        self.rejections.check(&growth, node.pod_count(), &used, node.allocatable())
    }
}

impl PreFilter for Fit {
    fn pre_filter(&self, handle: &dyn Handle, state: &mut State, pod: &Pod, _: &Nodes) -> Result<NodeSet> {
        state.request = Some(self.request_of(handle, pod));
        Ok(NodeSet::All)
    }
}

impl BatchFilter for Fit {
    fn batch_filter(&self, _: &dyn Handle, state: &State, pod: &Pod) -> Result<impl Fn(&NodeInfo) -> Result> {
        let request =
            state.request.as_ref().ok_or_else(|| Status::error("NodeResourcesFit must be enabled at PreFilter too"))?;
        // A pod has a node here only if it already runs, and wants to grow.
        let may_be_resize = self.resize_preemption && !pod.node_name().is_empty();
        Ok(move |node: &NodeInfo| {
            if may_be_resize && pod.node_name() == node.node().name() {
                return self.check_resize(request, pod, node);
            }
            self.rejections.check(request, node.pod_count(), node.requested(), node.allocatable())
        })
    }
}

/// What a node has too little of: a bit for each of [`REASONS`], and [`TOO_SMALL`].
type Lack = usize;

const REASONS: [&str; 4] =
    ["Too many pods", "Insufficient cpu", "Insufficient memory", "Insufficient ephemeral-storage"];
const PODS: Lack = 1 << 0;
const CPU: Lack = 1 << 1;
const MEMORY: Lack = 1 << 2;
const STORAGE: Lack = 1 << 3;
/// The node would lack room even with no pods on it, so preemption cannot help.
const TOO_SMALL: Lack = 1 << 4;

/// Returns `what`, and perhaps [`TOO_SMALL`], if `wanted` does not fit beside `used`.
fn lacking(what: Lack, wanted: i64, used: i64, allocatable: i64) -> Lack {
    if wanted == 0 || wanted <= allocatable - used {
        0
    } else if wanted > allocatable {
        what | TOO_SMALL
    } else {
        what
    }
}

fn rejection(lack: Lack, more: impl IntoIterator<Item = Cow<'static, str>>) -> Status {
    let code = if lack & TOO_SMALL == 0 { Code::Unschedulable } else { Code::UnschedulableAndUnresolvable };
    let reasons = REASONS.into_iter().enumerate().filter(|(bit, _)| lack & (1 << bit) != 0);
    Status::with_reasons(code, reasons.map(|(_, reason)| reason.into()).chain(more))
}

impl Scalar {
    fn amount_in(&self, resources: &Resources) -> i64 {
        resources.scalar.get(&self.name).copied().unwrap_or(0)
    }
}

/// The status for each lack, so that rejecting a node allocates nothing.
pub struct Rejections([Status; 2 * TOO_SMALL]);

impl Rejections {
    pub fn new() -> Rejections {
        Rejections(std::array::from_fn(|lack| rejection(lack, [])))
    }

    /// Returns `Ok` if the request fits on a node that has so many pods.
    #[inline(always)]
    pub fn check(&self, request: &Request, pods: usize, used: &Resources, has: &Resources) -> Result {
        let lack = if pods as i64 >= has.pods { PODS } else { 0 }
            | lacking(CPU, request.milli_cpu, used.milli_cpu, has.milli_cpu)
            | lacking(MEMORY, request.memory, used.memory, has.memory)
            | lacking(STORAGE, request.storage, used.ephemeral_storage, has.ephemeral_storage);
        if !request.scalars.is_empty() {
            check_scalars(&request.scalars, lack, used, has)?;
        }
        if lack == 0 { Ok(()) } else { Err(self.0[lack].clone()) }
    }
}

/// Rejects a node that lacks one of the scalars, and names what else it is known to lack too.
#[inline(never)]
fn check_scalars(scalars: &[Scalar], lack: Lack, used: &Resources, has: &Resources) -> Result {
    let mut missing = scalars.iter().filter_map(|scalar| {
        let total = scalar.amount_in(has);
        let fits = scalar.amount <= total - scalar.amount_in(used) || total == 0 && scalar.has_device_class;
        (!fits).then(|| &scalar.rejections[usize::from(scalar.amount > total)])
    });
    let Some(first) = missing.next() else { return Ok(()) };
    let others: Vec<_> = missing.collect();
    if lack == 0 && others.is_empty() {
        return Err(first.clone());
    }
    let all = [first].into_iter().chain(others);
    let too_small = if all.clone().any(|status| status.code() != Code::Unschedulable) { TOO_SMALL } else { 0 };
    Err(rejection(lack | too_small, all.flat_map(Status::reasons).map(|reason| reason.to_owned().into())))
}

#[cfg(test)]
mod tests {
    use schedbench_sdk::testing::{NodeData, NodeInfoData, PodData, Scheduler};
    use schedbench_sdk::{ContainerResources, Plugin, PodResources};

    use super::*;

    #[test]
    fn a_pod_that_is_resized_needs_room_only_for_its_growth() {
        let scheduler =
            Scheduler { features: vec!["InPlacePodVerticalScalingSchedulerPreemption"], ..Default::default() };
        let cpu = |milli_cpu| Resources { milli_cpu, pods: 10, ..Default::default() };
        let running = PodData { uid: "p".into(), node_name: "n".into(), requests: cpu(600), ..Default::default() };
        let node = NodeInfo::from(NodeInfoData {
            node: NodeData { name: "n".into(), allocatable: cpu(1000), ..Default::default() },
            pods: vec![running.clone()],
            requested: cpu(800),
            ..Default::default()
        });
        let fit = Fit::new(&scheduler, "").unwrap();
        let grow_to = |milli| {
            let containers = vec![ContainerResources { sidecar: false, amounts: [("cpu", milli)].into() }];
            let pod = Pod::from(PodData {
                container_requests: PodResources { containers, ..Default::default() },
                ..running.clone()
            });
            let mut state = State::default();
            fit.pre_filter(&scheduler, &mut state, &pod, &scheduler.nodes())?;
            fit.batch_filter(&scheduler, &state, &pod)?(&node)
        };
        assert_eq!(grow_to(800), Ok(()));
        assert_eq!(grow_to(801), Err(Status::unschedulable("Insufficient cpu")));
        assert_eq!(grow_to(1001), Err(Status::unresolvable("Insufficient cpu")));
    }
}
