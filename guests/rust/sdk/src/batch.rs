//! The replies to Filter, Score and NormalizeScore, which have an entry for each node.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::codec::Encoder;
use crate::slots::RunNodes;
use crate::status::Identity;
use crate::{NodeInfo, NodeScore, Result, Status};

/// How many of the latest statuses a new one is compared with to find a duplicate. Comparing with
/// all would take quadratic time if every node had its own reason.
const RECENT_STATUSES: usize = 8;

/// The number of places in [`Verdicts::seen`].
const SEEN_PLACES: usize = 32;

/// The end of a reply: each node's index into a list of statuses, and that list.
struct Verdicts<'a> {
    /// Four bytes for each node, which start as 0 for success.
    indexes: &'a mut [u8],
    statuses: Vec<Status>,
    /// Some of the statuses' identities with their indexes, each at a place that its address
    /// chooses. Most rejections are a literal or a clone, and are found here in one step.
    seen: [(Identity, u32); SEEN_PLACES],
}

impl<'a> Verdicts<'a> {
    fn new(indexes: &'a mut [u8]) -> Self {
        Verdicts { indexes, statuses: Vec::new(), seen: Default::default() }
    }

    #[inline(always)]
    fn reject(&mut self, node: usize, status: Status) {
        let identity = status.identity();
        let (seen, index) = self.seen[place_of(identity)];
        let index = if seen == identity { index } else { self.add(status) };
        self.indexes[4 * node..][..4].copy_from_slice(&index.to_le_bytes());
    }

    /// Returns the index of a status, counted from 1.
    #[cold]
    fn add(&mut self, status: Status) -> u32 {
        let recent = self.statuses.len().saturating_sub(RECENT_STATUSES);
        if let Some(i) = self.statuses[recent..].iter().position(|known| *known == status) {
            return (recent + i + 1) as u32;
        }
        // Only a status that is kept can be noted, since another could take a dropped one's address.
        let (identity, index) = (status.identity(), self.statuses.len() as u32 + 1);
        self.statuses.push(status);
        self.seen[place_of(identity)] = (identity, index);
        index
    }
}

/// Fibonacci hashing of the address.
fn place_of(identity: Identity) -> usize {
    ((identity.address as u32).wrapping_mul(0x9E37_79B9) >> (32 - SEEN_PLACES.ilog2())) as usize
}

fn write_statuses(reply: &mut Encoder, statuses: &[Status]) {
    reply.count(statuses.len());
    statuses.iter().for_each(|status| reply.status(Some(status)));
}

/// Writes the verdicts of a batch in which every node has the same status.
fn reject_all(reply: &mut Encoder, nodes: usize, status: Status) {
    let start = reply.zeroes(4 * nodes);
    reply.0[start..].chunks_exact_mut(4).for_each(|index| index.copy_from_slice(&1u32.to_le_bytes()));
    write_statuses(reply, &[status]);
}

pub fn filter(reply: &mut Encoder, nodes: &RunNodes, filter: Result<impl Fn(&NodeInfo) -> Result>) {
    let filter = match filter {
        Ok(filter) => filter,
        Err(status) => return reject_all(reply, nodes.len(), status),
    };
    let start = reply.zeroes(4 * nodes.len());
    let (mut verdicts, mut done) = (Verdicts::new(&mut reply.0[start..]), 0);
    for run in nodes.slices() {
        filter_run(run, done, &mut verdicts, &filter);
        done += run.len();
    }
    let statuses = verdicts.statuses;
    write_statuses(reply, &statuses);
}

/// The loops over nodes are functions of their own, with few variables, because the host's compiler
/// keeps on the stack every one that is needed after a call, such as that which fetches a part.
#[inline(never)]
fn filter_run(run: &[Rc<NodeInfo>], first: usize, verdicts: &mut Verdicts, filter: &impl Fn(&NodeInfo) -> Result) {
    let mut rest = run.iter();
    while let Some(node) = rest.next() {
        if let Err(status) = filter(node) {
            verdicts.reject(first + run.len() - rest.len() - 1, status);
        }
    }
}

pub fn score(reply: &mut Encoder, nodes: &RunNodes, scorer: Result<impl Fn(&NodeInfo) -> Result<i64>>) {
    let count = nodes.len();
    let scores_start = reply.zeroes(8 * count);
    let scorer = match scorer {
        Ok(scorer) => scorer,
        Err(status) => return reject_all(reply, count, status),
    };
    let indexes_start = reply.zeroes(4 * count);
    let (scores, indexes) = reply.0[scores_start..].split_at_mut(indexes_start - scores_start);
    let (mut verdicts, mut done) = (Verdicts::new(indexes), 0);
    for mut run in nodes.slices() {
        while let Err((i, status)) = score_run(run, &mut scores[8 * done..], &scorer) {
            verdicts.reject(done + i, status);
            (run, done) = (&run[i + 1..], done + i + 1);
        }
        done += run.len();
    }
    let statuses = verdicts.statuses;
    write_statuses(reply, &statuses);
}

/// Stops at the first node that fails, and returns its place in the run.
#[inline(never)]
fn score_run(
    run: &[Rc<NodeInfo>],
    scores: &mut [u8],
    scorer: &impl Fn(&NodeInfo) -> Result<i64>,
) -> std::result::Result<(), (usize, Status)> {
    for (i, (node, place)) in run.iter().zip(scores.chunks_exact_mut(8)).enumerate() {
        place.copy_from_slice(&scorer(node).map_err(|status| (i, status))?.to_le_bytes());
    }
    Ok(())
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
    use crate::Code;

    #[test]
    fn each_index_leads_back_to_its_status() {
        const NODES: usize = 400;
        let shared = Status::with_reasons(Code::Unschedulable, ["a", "b"]);
        for kinds in [4, 10 * SEEN_PLACES] {
            let status_of = |node: usize| match node % kinds {
                0 => shared.clone(),
                1 => Status::unschedulable("literal"),
                2 => Status::unresolvable("literal"),
                kind => Status::unschedulable(kind.to_string()),
            };
            let mut indexes = [0; 4 * NODES];
            let mut verdicts = Verdicts::new(&mut indexes);
            (0..NODES).for_each(|node| verdicts.reject(node, status_of(node)));
            for (node, index) in verdicts.indexes.chunks(4).enumerate() {
                assert_eq!(
                    verdicts.statuses[u32::from_le_bytes(index.try_into().unwrap()) as usize - 1],
                    status_of(node)
                );
            }
            assert!(kinds > RECENT_STATUSES || verdicts.statuses.len() == kinds);
        }
    }
}
