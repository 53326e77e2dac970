//! How much room a node would have left.

use schedbench_sdk::{Handle, MAX_SCORE, NodeInfo, Nodes, Pod, PreScore, Result, Score};

use crate::strategy::Demand;
use crate::{Fit, State};

/// What a container counts for, in thousandths, if it asks for no CPU or no memory.
const ASSUMED: [(&str, i64); 2] = [("cpu", 100), ("memory", 1000 * (200 << 20))];

/// What a pod counts for in a node's score.
#[derive(Clone)]
pub struct Load {
    pub milli_cpu: i64,
    pub memory: i64,
    /// For a strategy other than the default.
    pub demands: Vec<Demand>,
}

impl Fit {
    #[inline(never)]
    pub fn load_of(&self, handle: &dyn Handle, pod: &Pod) -> Load {
        // The in-tree plugin filters by the pod's own requests, but scores by its containers'.
        let total = pod.container_requests().total_of_containers(&ASSUMED.into());
        Load {
            milli_cpu: total.get("cpu").unwrap_or_default().milli,
            memory: total.get("memory").unwrap_or_default().value(),
            demands: self.args.strategy.as_ref().map(|s| s.demands_of(handle, &total)).unwrap_or_default(),
        }
    }
}

impl PreScore for Fit {
    fn pre_score(&self, handle: &dyn Handle, state: &mut State, pod: &Pod, _: &Nodes) -> Result {
        state.load = Some(self.load_of(handle, pod));
        Ok(())
    }
}

impl Score for Fit {
    fn score(&self, handle: &dyn Handle, state: &State, pod: &Pod, node: &NodeInfo) -> Result<i64> {
        match &state.load {
            Some(load) => self.score_with(load, node),
            None => self.score_with(&self.load_of(handle, pod), node), // A profile need not have PreScore.
        }
    }
}

impl Fit {
    /// Is by default the mean share of CPU and of memory that the node would have left.
    /// One that the node has none of is left out.
    #[inline(always)]
    fn score_with(&self, load: &Load, node: &NodeInfo) -> Result<i64> {
        if let Some(strategy) = &self.args.strategy {
            return strategy.score(&load.demands, node);
        }
        let (used, has) = (node.non_zero_requested(), node.allocatable());
        let sum = share_left(used.milli_cpu + load.milli_cpu, has.milli_cpu)
            + share_left(used.memory + load.memory, has.memory);
        Ok(if has.milli_cpu == 0 || has.memory == 0 { sum } else { sum / 2 })
    }
}

pub fn share_left(used: i64, allocatable: i64) -> i64 {
    if used >= allocatable { 0 } else { MAX_SCORE * (allocatable - used) / allocatable }
}
