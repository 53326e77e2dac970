//! Pods and nodes as the Go probe prints them.

use std::fmt::Display;

use schedbench_sdk::{Container, NodeInfo, NodeScore, Pod};

/// Joins values as Go's `fmt.Sprintln` does.
macro_rules! sprintln {
    ($($value:expr),+) => {
        [$($value.to_string()),+].join(" ") + "\n"
    };
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" "))
}

fn map(entries: impl IntoIterator<Item = (impl Display, impl Display)>) -> String {
    let mut entries: Vec<_> = entries.into_iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    entries.sort();
    format!("map{}", list(entries.iter().map(|(key, value)| format!("{key}:{value}"))))
}

#[rustfmt::skip]
pub fn pod(p: &Pod) -> String {
    let containers = |all: &[Container]| list(all.iter().map(|c| format!("{{{} {}}}", c.name, c.image)));
    let tolerations = p.tolerations().iter().map(|t| {
        let seconds = t.seconds.map_or("<nil>".into(), |seconds| seconds.to_string());
        format!("{{{} {} {} {} {seconds}}}", t.key, t.operator, t.value, t.effect)
    });
    let r = p.requests();
    sprintln!(
        p.name(), p.namespace(), p.uid(), p.node_name(), p.nominated_node_name(), p.scheduler_name(), p.priority(),
        map(p.labels().iter()), map(p.node_selector().iter()), list(tolerations),
        containers(p.init_containers()), containers(p.containers()), list(p.image_volumes()), list(p.scheduling_gates()),
        format!("{{{} {} {} {} {}}}", r.milli_cpu, r.memory, r.ephemeral_storage, r.pods, map(&r.scalar)),
        list(p.conditions().iter().map(|c| format!("{{{} {} {}}}", c.kind, c.status, c.reason)))
    )
}

#[rustfmt::skip]
pub fn node(info: &NodeInfo) -> String {
    let mut images: Vec<_> = info.images().iter().map(|image| sprintln!(image.name, image.size, image.num_nodes)).collect();
    images.sort();
    let n = info.node();
    sprintln!(
        n.name(), n.uid(), n.is_unschedulable(), map(n.labels().iter()), map(n.annotations()),
        list(n.taints().iter().map(|t| format!("{{{} {} {}}}", t.key, t.value, t.effect))),
        list(info.pods().map(Pod::name)), list(images),
        info.requested().milli_cpu, info.non_zero_requested().memory, info.allocatable().milli_cpu
    )
}

pub fn usage(info: &NodeInfo) -> String {
    let ports = list(info.used_ports().iter().map(|p| format!("{{{} {} {}}}", p.protocol, p.ip, p.port)));
    format!("{} {ports} {} {}", info.pod_count(), info.node().capacity().pods, info.node().allocatable().pods)
}

pub fn scores(scores: &[NodeScore]) -> String {
    list(scores.iter().map(|node| format!("{{{} {}}}", node.name, node.score)))
}
