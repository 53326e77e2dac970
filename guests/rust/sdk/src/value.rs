//! A piece of an object, as its JSON has it.

use std::collections::BTreeMap;
use std::ops::Index;

use crate::abi::value_kind;
use crate::codec::{Decode, Decoder};
use crate::{Labels, timestamp};

/// A piece of an object as its JSON has it. A field that is missing is `Null`, and Kubernetes leaves
/// out most that are false, 0 or empty. Quantities, such as "100m", and timestamps are `Text`.
///
/// ```
/// use schedbench_sdk::Value;
///
/// let group: Value = r#"{"spec": {"minMember": 3}}"#.parse().unwrap();
/// assert_eq!(group["spec"]["minMember"].as_i64(), Some(3));
/// assert_eq!(group["status"]["phase"], Value::Null);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// Reports whether the value is `true`.
    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// Returns a number, without its fraction.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Value::Int(number) => Some(number),
            Value::Float(number) => Some(number as i64),
            _ => None,
        }
    }

    /// Returns a number.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Int(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Returns a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// Returns an RFC 3339 timestamp in Unix seconds.
    pub fn as_time(&self) -> Option<i64> {
        timestamp::unix_seconds(self.as_str()?)
    }

    /// Returns a copy of a string, or an empty one for any other value.
    pub fn to_text(&self) -> String {
        self.as_str().unwrap_or_default().to_owned()
    }

    /// Returns a map of strings in the form that selectors match.
    pub fn to_labels(&self) -> Labels {
        self.entries().map(|(key, value)| (key, value.as_str().unwrap_or_default())).collect()
    }

    /// Returns the elements of a list. Any other value has none.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    /// Returns the entries of a map, sorted by key. Any other value has none.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        let map = if let Value::Map(map) = self { Some(map) } else { None };
        map.into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// Follows keys as the host does for [`Object::value_at`](crate::Object::value_at).
    pub(crate) fn follow(&self, keys: &[&str]) -> Value {
        match (self, keys) {
            (_, []) => self.clone(),
            (Value::List(items), _) => Value::List(items.iter().map(|item| item.follow(keys)).collect()),
            (_, [key, rest @ ..]) => self[key].follow(rest),
        }
    }
}

impl Index<&str> for Value {
    type Output = Value;

    /// Returns a map's value for the key, and otherwise `Null`.
    fn index(&self, key: &str) -> &Value {
        match self {
            Value::Map(map) => map.get(key).unwrap_or(&Value::Null),
            _ => &Value::Null,
        }
    }
}

impl Decode for Value {
    fn decode(d: &mut Decoder) -> Self {
        match d.uint() {
            value_kind::NULL => Value::Null,
            value_kind::BOOL => Value::Bool(d.read()),
            value_kind::INT => Value::Int(d.read()),
            value_kind::FLOAT => Value::Float(f64::from_bits(d.uint())),
            value_kind::STRING => Value::Text(d.read()),
            value_kind::LIST => Value::List(d.read()),
            value_kind::MAP => Value::Map(d.read()),
            _ => panic!("the host sent a value of an unknown kind"),
        }
    }
}
