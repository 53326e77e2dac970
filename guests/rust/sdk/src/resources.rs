//! Amounts of CPU, memory and the like.

use std::collections::BTreeMap;
use std::iter;

use crate::codec::{Decode, Decoder, decode_fields};

/// Amounts of a node's resources, as the scheduler counts them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Thousandths of a core.
    pub milli_cpu: i64,
    /// Bytes of memory.
    pub memory: i64,
    /// Bytes of local disk.
    pub ephemeral_storage: i64,
    /// The number of pods that a node can hold. It is 0 in requests.
    pub pods: i64,
    /// Extended resources and huge pages, by name.
    pub scalar: BTreeMap<String, i64>,
}

decode_fields!(Resources: milli_cpu, memory, ephemeral_storage, pods, scalar);

/// An amount of a resource in thousandths, of a core or of a byte: "1.1Gi" is no whole number of
/// bytes. Beyond 9 PB it stays at its highest value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity {
    /// The thousandths.
    pub milli: i64,
}

decode_fields!(Quantity: milli);

impl Quantity {
    /// Returns the amount in whole units, rounded away from zero.
    pub fn value(self) -> i64 {
        self.milli / 1000 + (self.milli % 1000).signum()
    }
}

/// Amounts of resources, by names such as "cpu". One that is missing differs from one that is 0.
#[derive(Clone, Debug, Default)]
pub struct ResourceList {
    amounts: Vec<(String, Quantity)>,
    /// Set on the overhead of a pod's limits. A private field in [`PodResources`] would keep tests from making one.
    raises_limits: bool,
}

impl ResourceList {
    /// Returns the amount of a resource.
    pub fn get(&self, name: &str) -> Option<Quantity> {
        self.iter().find(|(n, _)| *n == name).map(|(_, amount)| amount)
    }

    /// Returns the names and amounts, in no order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, Quantity)> {
        self.amounts.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    /// Adds the resources that the list lacks, and combines the amounts of the others.
    fn merge<'a>(&mut self, other: impl Iterator<Item = (&'a str, Quantity)>, combine: fn(i64, i64) -> i64) {
        for (name, amount) in other {
            match self.amounts.iter_mut().find(|(n, _)| n == name) {
                Some((_, have)) => have.milli = combine(have.milli, amount.milli),
                None => self.amounts.push((name.to_owned(), amount)),
            }
        }
    }
}

impl<const N: usize> From<[(&str, i64); N]> for ResourceList {
    /// Takes names and thousandths.
    fn from(amounts: [(&str, i64); N]) -> ResourceList {
        let amounts = amounts.into_iter().map(|(name, milli)| (name.to_owned(), Quantity { milli })).collect();
        ResourceList { amounts, raises_limits: false }
    }
}

impl Decode for ResourceList {
    fn decode(d: &mut Decoder) -> Self {
        ResourceList { amounts: d.read(), raises_limits: false }
    }
}

/// A container's requests, or its limits.
#[derive(Clone, Debug, Default)]
pub struct ContainerResources {
    /// Whether it is an init container that runs for as long as the pod.
    pub sidecar: bool,
    /// The amounts.
    pub amounts: ResourceList,
}

decode_fields!(ContainerResources: sidecar, amounts);

impl ContainerResources {
    /// Adds the container's amounts to `total`, and the defaults for those that it lacks.
    fn add_to(&self, total: &mut ResourceList, defaults: &ResourceList) {
        let lacking = defaults.iter().filter(|(name, _)| self.amounts.get(name).is_none());
        total.merge(self.amounts.iter().chain(lacking), i64::saturating_add);
    }
}

/// A pod's requests, or its limits.
#[derive(Clone, Debug, Default)]
pub struct PodResources {
    /// Those of [`Pod::init_containers`](crate::Pod::init_containers), in the same order.
    pub init_containers: Vec<ContainerResources>,
    /// Those of [`Pod::containers`](crate::Pod::containers), in the same order.
    pub containers: Vec<ContainerResources>,
    /// Those in `spec.resources`.
    pub pod: ResourceList,
    /// `spec.overhead`.
    pub overhead: ResourceList,
}

decode_fields!(PodResources: init_containers, containers, pod, overhead);

impl PodResources {
    /// Returns the most that the pod needs at any time. A container that lacks one of `defaults`
    /// counts as having it.
    ///
    /// Init containers run one after another, each beside the sidecars before it; then the sidecars
    /// and containers run together. The pod's own amount of CPU, memory or huge pages replaces the
    /// containers'. The overhead comes on top, but not on a limit that is missing or 0, which means no limit.
    ///
    /// ```
    /// use schedbench_sdk::{ContainerResources, PodResources};
    ///
    /// let container = |sidecar, milli| ContainerResources { sidecar, amounts: [("cpu", milli)].into() };
    /// let requests = PodResources {
    ///     init_containers: vec![container(true, 100), container(false, 900)],
    ///     containers: vec![container(false, 500)],
    ///     overhead: [("cpu", 10)].into(),
    ///     ..Default::default()
    /// };
    /// let total = requests.total(&[("memory", 1500)].into());
    /// assert_eq!(total.get("cpu").unwrap().milli, 1010);
    /// assert_eq!(total.get("memory").unwrap().value(), 3);
    /// ```
    pub fn total(&self, defaults: &ResourceList) -> ResourceList {
        self.total_with(&self.pod, defaults)
    }

    /// Returns the same as if the pod had no amounts of its own, as without the feature gate PodLevelResources.
    pub fn total_of_containers(&self, defaults: &ResourceList) -> ResourceList {
        self.total_with(&ResourceList::default(), defaults)
    }

    fn total_with(&self, pod: &ResourceList, defaults: &ResourceList) -> ResourceList {
        let (mut running, mut peak) = (ResourceList::default(), ResourceList::default());
        for container in &self.init_containers {
            if container.sidecar {
                container.add_to(&mut running, defaults);
            } else {
                let mut meanwhile = running.clone();
                container.add_to(&mut meanwhile, defaults);
                peak.merge(meanwhile.iter(), i64::max);
            }
        }
        self.containers.iter().for_each(|container| container.add_to(&mut running, defaults));
        running.merge(peak.iter(), i64::max);
        running.merge(pod.iter().filter(|(name, _)| is_pod_level(name)), |_, own| own);
        for (name, amount) in self.overhead.iter() {
            if !self.overhead.raises_limits || running.get(name).is_some_and(|limit| limit.milli != 0) {
                running.merge(iter::once((name, amount)), i64::saturating_add);
            }
        }
        running
    }
}

/// Reports whether Kubernetes heeds a resource in `spec.resources`.
fn is_pod_level(name: &str) -> bool {
    name == "cpu" || name == "memory" || name.starts_with("hugepages-")
}

/// A pod's resources, marked as limits, which are totalled differently from requests.
#[derive(Debug)]
pub(crate) struct Limits(pub PodResources);

impl Limits {
    pub fn new(mut resources: PodResources) -> Limits {
        resources.overhead.raises_limits = true;
        Limits(resources)
    }
}

impl Decode for Limits {
    fn decode(d: &mut Decoder) -> Self {
        Limits::new(d.read())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pod;
    use crate::testing::PodData;

    #[test]
    fn a_tests_pod_has_overhead_only_on_the_limits_that_are_set() {
        let container_limits = PodResources {
            containers: vec![ContainerResources { sidecar: false, amounts: [("cpu", 500)].into() }],
            overhead: [("cpu", 10), ("memory", 1000)].into(),
            ..Default::default()
        };
        let total = Pod::from(PodData { container_limits, ..Default::default() }).container_limits().total(&[].into());
        assert_eq!(total.iter().collect::<Vec<_>>(), [("cpu", Quantity { milli: 510 })]);
    }
}
