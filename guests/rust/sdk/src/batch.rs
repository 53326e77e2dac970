//! The replies to Filter, Score and NormalizeScore, which have an entry for each node.

use std::collections::BTreeMap;

use crate::codec::Encoder;
use crate::slots::RunNodes;
use crate::{NodeInfo, NodeScore, Result, Status};

/// How many of the latest statuses a new one is compared with to find a duplicate. Comparing with
/// all would take quadratic time if every node had its own reason.
const RECENT_STATUSES: usize = 16;

/// The statuses of a batch, which its nodes refer to by index.
#[derive(Default)]
struct Statuses(Vec<Status>);

impl Statuses {
    /// Returns the index of a status, counted from 1, as it is sent.
    #[inline(never)]
    fn index(&mut self, status: Status) -> [u8; 4] {
        let recent = self.0.len().saturating_sub(RECENT_STATUSES);
        let place = self.0[recent..].iter().position(|known| *known == status).map(|i| recent + i);
        let place = place.unwrap_or_else(|| {
            self.0.push(status);
            self.0.len() - 1
        });
        (place as u32 + 1).to_le_bytes()
    }

    fn write(&self, reply: &mut Encoder) {
        reply.count(self.0.len());
        self.0.iter().for_each(|status| reply.status(Some(status)));
    }
}

/// Writes the status indexes and statuses of a batch in which every node has the same status.
fn fail_all(reply: &mut Encoder, nodes: usize, status: Status) {
    let mut statuses = Statuses::default();
    let (start, index) = (reply.zeroes(4 * nodes), statuses.index(status));
    reply.0[start..].chunks_exact_mut(4).for_each(|place| place.copy_from_slice(&index));
    statuses.write(reply);
}

pub fn filter(reply: &mut Encoder, nodes: &RunNodes, filter: Result<impl Fn(&NodeInfo) -> Result>) {
    let filter = match filter {
        Ok(filter) => filter,
        Err(status) => return fail_all(reply, nodes.len(), status),
    };
    let start = reply.zeroes(4 * nodes.len());
    let (indexes, mut statuses, mut i) = (&mut reply.0[start..], Statuses::default(), 0);
    for run in nodes.slices() {
        for node in run {
            if let Err(status) = filter(node) {
                indexes[4 * i..][..4].copy_from_slice(&statuses.index(status));
            }
            i += 1;
        }
    }
    statuses.write(reply);
}

pub fn score(reply: &mut Encoder, nodes: &RunNodes, scorer: Result<impl Fn(&NodeInfo) -> Result<i64>>) {
    let count = nodes.len();
    let scores_start = reply.zeroes(8 * count);
    let scorer = match scorer {
        Ok(scorer) => scorer,
        Err(status) => return fail_all(reply, count, status),
    };
    let indexes_start = reply.zeroes(4 * count);
    let (scores, indexes) = reply.0[scores_start..].split_at_mut(indexes_start - scores_start);
    let (mut statuses, mut i) = (Statuses::default(), 0);
    for run in nodes.slices() {
        for node in run {
            match scorer(node) {
                Ok(score) => scores[8 * i..][..8].copy_from_slice(&score.to_le_bytes()),
                Err(status) => indexes[4 * i..][..4].copy_from_slice(&statuses.index(status)),
            }
            i += 1;
        }
    }
    statuses.write(reply);
}

/// Has `normalize` change the scores, and writes them in their first order.
pub fn normalize(reply: &mut Encoder, given: &[NodeScore], normalize: impl FnOnce(&mut [NodeScore]) -> Result) {
    let mut scores = given.to_vec();
    let result = normalize(&mut scores).and_then(|()| restore_order(given, &mut scores));
    let succeeded = reply.outcome(result).is_some();
    let start = reply.zeroes(8 * given.len());
    for (place, node) in reply.0[start..].chunks_exact_mut(8).zip(&scores).filter(|_| succeeded) {
        place.copy_from_slice(&node.score.to_le_bytes());
    }
}

fn restore_order(given: &[NodeScore], scores: &mut [NodeScore]) -> Result {
    if given.iter().zip(&*scores).all(|(a, b)| std::ptr::eq(a.name, b.name)) {
        return Ok(());
    }
    let by_name: BTreeMap<&str, i64> = scores.iter().map(|node| (node.name, node.score)).collect();
    for (place, node) in scores.iter_mut().zip(given) {
        let missing = || Status::error(format!("NormalizeScore left no score for node {}", node.name));
        place.score = *by_name.get(node.name).ok_or_else(missing)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_leads_back_to_its_status() {
        let mut statuses = Statuses::default();
        for kinds in [3, 2 * RECENT_STATUSES] {
            for i in 0..100 {
                let status = Status::unschedulable((i % kinds).to_string());
                let index = u32::from_le_bytes(statuses.index(status.clone())) as usize;
                assert_eq!(statuses.0[index - 1], status);
            }
            assert!(kinds > RECENT_STATUSES || statuses.0.len() == kinds);
        }
    }
}
