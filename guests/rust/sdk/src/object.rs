//! What all Kubernetes objects have in common.

use std::cell::OnceCell;

use crate::abi::{Request, part};
use crate::codec::Decode;
use crate::host;

/// A Kubernetes object of any kind.
#[derive(Debug)]
pub struct Object {
    pub(crate) id: u64,
    proto: OnceCell<Vec<u8>>,
}

impl Object {
    pub(crate) fn new(id: u64) -> Object {
        Object { id, proto: OnceCell::new() }
    }

    /// Returns the whole object in Kubernetes' protobuf encoding, with no envelope, for the fields
    /// that the SDK lacks.
    pub fn proto(&self) -> &[u8] {
        self.proto.get_or_init(|| host::fetch(Request::ObjectPart, self.id, part::PROTO, |d| d.0.to_vec()))
    }

    /// Returns the content of a cell, which is fetched as that part if it is still empty.
    pub(crate) fn part<'a, T: Decode>(&self, cell: &'a OnceCell<T>, part: u32) -> &'a T {
        cell.get_or_init(|| host::fetch(Request::ObjectPart, self.id, part, T::decode))
    }
}

impl From<Vec<u8>> for Object {
    /// Returns an object for a test, from its protobuf encoding.
    fn from(proto: Vec<u8>) -> Object {
        Object { id: 0, proto: proto.into() }
    }
}
