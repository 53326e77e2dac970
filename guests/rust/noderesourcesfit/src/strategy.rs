//! Any way to score other than the default, which score.rs has written out.

use schedbench_sdk::{Handle, MAX_SCORE, NodeInfo, ResourceList, Result, Status};

use crate::score::share_left;

#[derive(PartialEq)]
pub struct Strategy {
    pub kind: Kind,
    pub resources: Vec<Weighted>,
}

#[derive(PartialEq)]
pub enum Kind {
    LeastAllocated,
    MostAllocated,
    /// Has at least one point, by rising utilization.
    FollowsShape(Vec<ShapePoint>),
}

/// A resource that counts towards a node's score.
#[derive(PartialEq)]
pub struct Weighted {
    pub name: String,
    pub weight: i64,
}

/// The score, from 0 to 10, of a resource that is used to that percentage.
#[derive(PartialEq)]
pub struct ShapePoint {
    pub utilization: i64,
    pub score: i64,
}

impl Default for Strategy {
    fn default() -> Strategy {
        let resources = ["cpu", "memory"].map(|name| Weighted { name: name.into(), weight: 1 });
        Strategy { kind: Kind::LeastAllocated, resources: resources.into() }
    }
}

/// What a pod adds to one of the strategy's resources.
#[derive(Clone)]
pub struct Demand {
    pub amount: i64,
    /// A node that lacks the resource may have devices for it.
    has_device_class: bool,
}

impl Strategy {
    /// Returns a demand for each of the resources.
    pub fn demands_of(&self, handle: &dyn Handle, total: &ResourceList) -> Vec<Demand> {
        let demand = |Weighted { name, .. }: &Weighted| {
            let quantity = total.get(name).unwrap_or_default();
            Demand {
                amount: if name == "cpu" { quantity.milli } else { quantity.value() },
                has_device_class: quantity.milli > 0 && name.contains('/') && handle.has_device_class(name),
            }
        };
        self.resources.iter().map(demand).collect()
    }

    /// Is the weighted mean over the resources that the node has. An extended one counts only if the pod asks for it.
    #[inline(never)]
    pub fn score(&self, demands: &[Demand], node: &NodeInfo) -> Result<i64> {
        let follows_shape = matches!(self.kind, Kind::FollowsShape(_));
        let has = node.allocatable();
        let (mut sum, mut weights) = (0, 0);
        for (Weighted { name, weight }, demand) in self.resources.iter().zip(demands) {
            let (used, allocatable) = match name.as_str() {
                "cpu" => (node.non_zero_requested().milli_cpu, has.milli_cpu),
                "memory" => (node.non_zero_requested().memory, has.memory),
                "ephemeral-storage" => (node.requested().ephemeral_storage, has.ephemeral_storage),
                _ if demand.amount == 0 => continue,
                _ => (*node.requested().scalar.get(name).unwrap_or(&0), *has.scalar.get(name).unwrap_or(&0)),
            };
            if allocatable == 0 && demand.has_device_class {
                return Err(Status::error(format!("this NodeResourcesFit cannot score the devices behind {name}")));
            }
            if allocatable == 0 {
                continue;
            }
            let score = self.kind.score_of(allocatable.min(used + demand.amount), allocatable);
            // Where a shape gives 0, the resource does not count at all.
            if score > 0 || !follows_shape {
                sum += score * weight;
                weights += weight;
            }
        }
        Ok(match weights {
            0 => 0,
            // Only this mean is rounded to the nearest.
            _ if follows_shape => (2 * sum + weights) / (2 * weights),
            _ => sum / weights,
        })
    }
}

impl Kind {
    fn score_of(&self, used: i64, allocatable: i64) -> i64 {
        match self {
            Kind::LeastAllocated => share_left(used, allocatable),
            Kind::MostAllocated => MAX_SCORE * used / allocatable,
            Kind::FollowsShape(shape) => height(shape, 100 * used / allocatable),
        }
    }
}

/// A shape is level before its first point and after its last, and straight in between.
fn height(shape: &[ShapePoint], percent: i64) -> i64 {
    const SCALE: i64 = MAX_SCORE / 10;
    let passed = shape.partition_point(|point| point.utilization <= percent);
    let from = &shape[passed.saturating_sub(1)];
    match shape.get(passed) {
        Some(to) if passed > 0 => {
            let rise = SCALE * (to.score - from.score) * (percent - from.utilization);
            SCALE * from.score + rise / (to.utilization - from.utilization)
        }
        _ => SCALE * from.score,
    }
}
