//! A node and what the scheduler knows about it, part by part.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use crate::abi::{Request, info_part};
use crate::codec::{Decode, Decoder, decode_fields};
use crate::image::ImageTable;
use crate::testing::{NodeInfoData, PodData};
use crate::{Image, Node, Pod, Resources, Symbol, host};

/// A node and what the scheduler knows about it.
#[derive(Debug, Default)]
pub struct NodeInfo {
    pub(crate) slot: u32,
    node: OnceCell<Node>,
    pod_count: OnceCell<usize>,
    pods: OnceCell<Vec<Rc<Pod>>>,
    /// The pods before the latest change. Those that stay keep the parts that they have fetched.
    former_pods: RefCell<Vec<Rc<Pod>>>,
    nominated_pods: OnceCell<Vec<Rc<Pod>>>,
    /// As requested, and with defaults for zero.
    requested: OnceCell<(Resources, Resources)>,
    allocatable: OnceCell<Resources>,
    used_ports: OnceCell<Vec<HostPort>>,
    images: OnceCell<ImageTable>,
}

/// One of a node's ports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostPort {
    /// "TCP", "UDP" or "SCTP".
    pub protocol: String,
    /// The address, where "0.0.0.0" stands for all of the node's.
    pub ip: String,
    /// The port's number.
    pub port: i32,
}

decode_fields!(HostPort: protocol, ip, port);

impl NodeInfo {
    pub(crate) fn new(slot: u32) -> NodeInfo {
        NodeInfo { slot, ..NodeInfo::default() }
    }

    /// Drops the parts in a mask, so that they are fetched again.
    pub(crate) fn forget(&mut self, parts: u32) {
        fn take<T>(cell: &mut OnceCell<T>, part: u32) -> Option<T> {
            if part == 0 { None } else { cell.take() }
        }
        take(&mut self.node, parts & info_part::NODE);
        take(&mut self.pod_count, parts & info_part::POD_COUNT);
        take(&mut self.requested, parts & info_part::REQUESTED);
        take(&mut self.allocatable, parts & info_part::ALLOCATABLE);
        take(&mut self.used_ports, parts & info_part::USED_PORTS);
        take(&mut self.images, parts & info_part::IMAGES);
        take(&mut self.nominated_pods, parts & info_part::NOMINATED_PODS);
        if let Some(pods) = take(&mut self.pods, parts & info_part::PODS) {
            self.former_pods = pods.into();
        }
    }

    /// Returns the content of a cell, which is fetched as that part if it is still empty.
    fn part<'a, T>(&self, cell: &'a OnceCell<T>, part: u32, read: impl FnOnce(&mut Decoder) -> T) -> &'a T {
        cell.get_or_init(|| host::fetch(Request::NodeInfoPart, self.slot.into(), part, read))
    }

    /// Returns the node itself.
    pub fn node(&self) -> &Node {
        self.part(&self.node, info_part::NODE, |d| Node::read(d.uint(), d))
    }

    /// Returns the number of [`NodeInfo::pods`] without fetching them.
    pub fn pod_count(&self) -> usize {
        *self.part(&self.pod_count, info_part::POD_COUNT, |d| d.count())
    }

    /// Returns the pods on the node, with those that are still being bound.
    pub fn pods(&self) -> impl ExactSizeIterator<Item = &Pod> + Clone {
        self.part(&self.pods, info_part::PODS, |d| self.read_pods(d)).iter().map(Rc::as_ref)
    }

    fn read_pods(&self, d: &mut Decoder) -> Vec<Rc<Pod>> {
        let (former, count) = (self.former_pods.take(), d.count());
        let read_pod = |place| {
            let id = d.uint();
            // Most pods keep their place in the list, so that is tried first.
            let known = former.get(place).into_iter().chain(&former).find(|pod| pod.object.id == id);
            known.cloned().unwrap_or_else(|| Rc::new(Pod::new(id)))
        };
        (0..count).map(read_pod).collect()
    }

    /// Returns the pending pods that were nominated to the node when the cycle began. The plugin must
    /// have called [`Handle::watch_nominations`](crate::Handle::watch_nominations).
    pub fn nominated_pods(&self) -> impl ExactSizeIterator<Item = &Pod> + Clone {
        let read = |d: &mut Decoder| (0..d.count()).map(|_| Rc::new(Pod::new(d.uint()))).collect();
        self.part(&self.nominated_pods, info_part::NOMINATED_PODS, read).iter().map(Rc::as_ref)
    }

    /// Returns the sum of the pods' requests.
    pub fn requested(&self) -> &Resources {
        &self.part(&self.requested, info_part::REQUESTED, Decode::decode).0
    }

    /// Returns the same with a default for each CPU or memory request that is missing.
    pub fn non_zero_requested(&self) -> &Resources {
        &self.part(&self.requested, info_part::REQUESTED, Decode::decode).1
    }

    /// Returns what the node has to give.
    pub fn allocatable(&self) -> &Resources {
        self.part(&self.allocatable, info_part::ALLOCATABLE, Decode::decode)
    }

    /// Returns the host ports that the node's pods have taken, in no order.
    pub fn used_ports(&self) -> &[HostPort] {
        self.part(&self.used_ports, info_part::USED_PORTS, Vec::decode).as_slice()
    }

    fn image_table(&self) -> &ImageTable {
        self.part(&self.images, info_part::IMAGES, |d| ImageTable::new(d.read()))
    }

    /// Returns the images on the node, in no order.
    pub fn images(&self) -> &[Image] {
        self.image_table().images()
    }

    /// Returns the image of that name, if the node has it.
    pub fn image(&self, name: &Symbol) -> Option<&Image> {
        self.image_table().find(name)
    }
}

impl From<NodeInfoData> for NodeInfo {
    fn from(data: NodeInfoData) -> NodeInfo {
        let make_pods = |pods: Vec<PodData>| pods.into_iter().map(|pod| Rc::new(pod.into())).collect::<Vec<_>>();
        NodeInfo {
            slot: 0,
            allocatable: data.node.allocatable.clone().into(),
            node: Node::from(data.node).into(),
            pod_count: data.pods.len().into(),
            pods: make_pods(data.pods).into(),
            nominated_pods: make_pods(data.nominated_pods).into(),
            former_pods: RefCell::default(),
            requested: (data.requested, data.non_zero_requested).into(),
            used_ports: data.used_ports.into(),
            images: ImageTable::new(data.images).into(),
        }
    }
}
