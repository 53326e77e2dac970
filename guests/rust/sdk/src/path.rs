//! Any field of any object, read once for each object.

use crate::{Object, Value};

/// A field of any object, a custom resource too, by the keys that lead to it in the object's JSON. The
/// scheduler sends only that field, once for each object, and only what the path makes of it is kept.
///
/// ```
/// use schedbench_sdk::{Object, Path, Value};
///
/// static MIN_MEMBER: Path<Option<i64>> = Path::new(&["spec", "minMember"], Value::as_i64);
///
/// let group = Object::from_json(r#"{"spec": {"minMember": 3}}"#);
/// assert_eq!(*MIN_MEMBER.of(&group), Some(3));
/// ```
#[derive(Debug)]
pub struct Path<V> {
    keys: &'static [&'static str],
    convert: fn(&Value) -> V,
}

impl<V> Path<V> {
    /// Returns the path of those keys, for a `static`. It follows them as [`Object::value_at`] does.
    pub const fn new(keys: &'static [&'static str], convert: fn(&Value) -> V) -> Self {
        Path { keys, convert }
    }

    /// Returns a path whose keys come from the configuration. It is never freed, so make it in
    /// [`Plugin::new`](crate::Plugin::new).
    pub fn leak(keys: &[&str], convert: fn(&Value) -> V) -> &'static Self {
        let keys: Vec<&str> = keys.iter().map(|&key| &*String::from(key).leak()).collect();
        Box::leak(Box::new(Path::new(keys.leak(), convert)))
    }

    /// Returns the object's value.
    pub fn of<'a>(&'static self, object: &'a Object) -> &'a V {
        object.kept_for(self, || (self.convert)(&object.value_at(self.keys)))
    }
}

/// A value that is worked out from a whole object, once for each object. With a JSON crate, it can be
/// a custom resource's own type.
///
/// ```
/// use schedbench_sdk::{Field, Object};
///
/// static SIZE: Field<usize> = Field::new(|object| object.json().len());
///
/// assert_eq!(*SIZE.of(&Object::from_json(r#"{"a":1}"#)), 7);
/// ```
#[derive(Debug)]
pub struct Field<V> {
    read: fn(&Object) -> V,
}

impl<V> Field<V> {
    /// Returns the field that `read` works out, for a `static`.
    pub const fn new(read: fn(&Object) -> V) -> Self {
        Field { read }
    }

    /// Returns the object's value.
    pub fn of<'a>(&'static self, object: &'a Object) -> &'a V {
        object.kept_for(self, || (self.read)(object))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn each_object_is_read_once_for_each_path() {
        thread_local!(static READS: Cell<u32> = const { Cell::new(0) });
        fn counted(value: &Value) -> i64 {
            READS.set(READS.get() + 1);
            value.as_i64().unwrap()
        }
        static A: Path<i64> = Path::new(&["a"], counted);
        static B: Path<i64> = Path::new(&["b"], counted);
        static SUM: Field<i64> = Field::new(|object| A.of(object) + B.of(object));

        let objects = [r#"{"a": 1, "b": 2}"#, r#"{"a": 10, "b": 20}"#].map(Object::from_json);
        for _ in 0..2 {
            let values = objects.each_ref().map(|object| [*SUM.of(object), *A.of(object), *B.of(object)]);
            assert_eq!(values, [[3, 1, 2], [30, 10, 20]]);
        }
        assert_eq!(READS.get(), 4);
    }

    #[test]
    fn keys_go_through_lists() {
        let object = Object::from_json(r#"{"containers": [{"args": ["x"]}, {"name": "b"}], "priority": 1}"#);
        let at = |keys| Path::leak(keys, Value::clone).of(&object);
        assert_eq!(*at(&["containers", "args"]), r#"[["x"], null]"#.parse().unwrap());
        assert_eq!(*at(&["priority", "deeper"]), Value::Null);
        assert_eq!(*at(&[]), object.json().parse().unwrap());
    }
}
