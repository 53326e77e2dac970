//! What all Kubernetes objects have in common.

use std::any::Any;
use std::cell::OnceCell;
use std::iter::successors;

use crate::abi::{Request, part};
use crate::codec::{Decode, Encoder};
use crate::{Value, host};

/// A Kubernetes object of any kind. A [`Path`](crate::Path) reads any of its fields.
#[derive(Debug)]
pub struct Object {
    /// It is 0 for an object that a test has made.
    pub(crate) id: u64,
    proto: OnceCell<Vec<u8>>,
    kept: OnceCell<Box<Kept>>,
}

/// A link in the list of values that are kept with an object. The list only grows, so its values can be lent.
#[derive(Debug)]
struct Kept {
    /// The address of the path or field that the value is of, or [`GIVEN`].
    owner: usize,
    value: Box<dyn Any>,
    next: OnceCell<Box<Kept>>,
}

/// The owner of an object's [`Given`]. Nothing has this address.
const GIVEN: usize = 0;

/// What a test has given an object, in the place of a host.
struct Given {
    json: String,
    content: Value,
}

impl Object {
    pub(crate) fn new(id: u64) -> Object {
        Object { id, proto: OnceCell::new(), kept: OnceCell::new() }
    }

    /// Returns an object for a test. Either encoding can be empty.
    pub(crate) fn for_test(proto: Vec<u8>, json: &str) -> Object {
        let object = Object::from(proto);
        if !json.is_empty() {
            let content = json.parse().unwrap_or_else(|error| panic!("{error}: {json}"));
            object.keep(GIVEN, Box::new(Given { json: json.to_owned(), content }));
        }
        object
    }

    /// Returns an object for a test. It panics if the text is not JSON.
    pub fn from_json(json: &str) -> Object {
        Object::for_test(Vec::new(), json)
    }

    /// Returns the whole object in Kubernetes' protobuf encoding, with no envelope. A custom resource
    /// has no such encoding, and asking for it fails the call.
    pub fn proto(&self) -> &[u8] {
        self.proto.get_or_init(|| host::fetch(Request::ObjectPart, self.id, part::PROTO, |d| d.0.to_vec()))
    }

    /// Fetches the whole object as JSON. A [`Field`](crate::Field) keeps what you make of it.
    pub fn json(&self) -> String {
        if self.id == 0 {
            return self.find::<Given>(GIVEN).map_or("{}", |given| &given.json).to_owned();
        }
        host::ask(Request::ObjectJson, |e| e.uint(self.id), |d| String::from_utf8_lossy(d.0).into_owned())
    }

    /// Fetches the value that the keys lead to in the object's JSON. Where they meet a list, that is the
    /// list of what they lead to in each element. It asks the scheduler each time, where a
    /// [`Path`](crate::Path) asks once.
    pub fn value_at(&self, keys: &[&str]) -> Value {
        if self.id == 0 {
            return self.find::<Given>(GIVEN).map_or(Value::Null, |given| given.content.follow(keys));
        }
        let write = |e: &mut Encoder| {
            e.uint(self.id);
            e.texts(keys);
        };
        host::ask(Request::ObjectField, write, Value::decode)
    }

    /// Returns the content of a cell, which is fetched as that part if it is still empty.
    pub(crate) fn part<'a, T: Decode>(&self, cell: &'a OnceCell<T>, part: u32) -> &'a T {
        cell.get_or_init(|| host::fetch(Request::ObjectPart, self.id, part, T::decode))
    }

    /// Returns the value that is kept for a path or a field, which `make` gives the first time.
    pub(crate) fn kept_for<O, V: 'static>(&self, owner: &'static O, make: impl FnOnce() -> V) -> &V {
        let owner = std::ptr::from_ref(owner).addr();
        self.find(owner).unwrap_or_else(|| self.keep(owner, Box::new(make())).downcast_ref().expect("it is a V"))
    }

    /// The type counts too, since the compiler can give constants with the same bytes one address.
    fn find<V: 'static>(&self, owner: usize) -> Option<&V> {
        let links = successors(self.kept.get(), |kept| kept.next.get());
        links.filter(|kept| kept.owner == owner).find_map(|kept| kept.value.downcast_ref())
    }

    #[cold]
    fn keep(&self, owner: usize, value: Box<dyn Any>) -> &dyn Any {
        let mut end = &self.kept;
        while let Some(kept) = end.get() {
            end = &kept.next;
        }
        &*end.get_or_init(|| Box::new(Kept { owner, value, next: OnceCell::new() })).value
    }
}

impl From<Vec<u8>> for Object {
    /// Returns an object for a test, from its protobuf encoding.
    fn from(proto: Vec<u8>) -> Object {
        Object { proto: proto.into(), ..Object::new(0) }
    }
}
