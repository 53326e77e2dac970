//! The nodes that stay in the guest, each in the slot that the host gave it.
//!
//! Updates also arrive in the middle of a call, while the plugin has borrowed nodes. So the table
//! and its nodes are copied on write: an update changes in place only what nobody is reading.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use crate::NodeInfo;
use crate::abi::info_part;
use crate::codec::Decoder;

type Table = Rc<Vec<Rc<NodeInfo>>>;

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

/// Reads a list of updates: forgets what has changed about nodes, and makes room for new ones.
pub fn apply_updates(d: &mut Decoder) {
    let count = d.count();
    if count == 0 {
        return;
    }
    TABLE.with_borrow_mut(|table| {
        let table = Rc::make_mut(table);
        for _ in 0..count {
            let (slot, parts) = (d.count(), d.uint() as u32);
            table.extend((table.len()..=slot).map(|slot| Rc::new(NodeInfo::new(slot as u32))));
            match Rc::get_mut(&mut table[slot]) {
                Some(node) if parts & info_part::VACATED == 0 => node.forget(parts),
                _ => table[slot] = Rc::new(NodeInfo::new(slot as u32)),
            }
        }
    });
}

/// Ranges of slots, as a message has them.
#[derive(Clone, Copy)]
pub struct Runs<'a>(&'a [u8]);

fn little_endian(bytes: &[u8]) -> usize {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize
}

impl<'a> Runs<'a> {
    pub fn read(d: &mut Decoder<'a>) -> Self {
        let count = little_endian(d.take(4));
        Runs(d.take(8 * count))
    }

    fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        self.0.chunks_exact(8).map(|run| little_endian(run)..little_endian(run) + little_endian(&run[4..]))
    }

    /// Returns the nodes that are now in the slots.
    pub fn nodes(self) -> RunNodes<'a> {
        RunNodes { runs: self, table: TABLE.with_borrow(Rc::clone) }
    }
}

/// The nodes of some runs. They stay as they are for as long as this lasts.
pub struct RunNodes<'a> {
    runs: Runs<'a>,
    table: Table,
}

impl RunNodes<'_> {
    pub fn len(&self) -> usize {
        self.runs.ranges().map(|range| range.len()).sum()
    }

    /// Returns the nodes of each run.
    pub fn slices(&self) -> impl Iterator<Item = &[Rc<NodeInfo>]> {
        self.runs.ranges().map(|range| &self.table[range])
    }

    pub fn to_vec(&self) -> Vec<Rc<NodeInfo>> {
        let mut nodes = Vec::with_capacity(self.len());
        self.slices().for_each(|run| nodes.extend_from_slice(run));
        nodes
    }
}
