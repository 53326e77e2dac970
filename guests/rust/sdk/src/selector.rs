//! Labels, and the selectors that match them.

use crate::Symbol;
use crate::codec::{Decode, Decoder, decode_fields};
use crate::label_syntax::{is_label_key, is_label_value};

/// The only field of a node that a term can select by.
pub(crate) const NAME_FIELD: &str = "metadata.name";

/// An object's labels. A test makes them from an array of keys and values.
///
/// ```
/// use schedbench_sdk::{Labels, Symbol};
///
/// let labels = Labels::from([("tier", "gold")]);
/// assert_eq!(labels.get("tier"), Some("gold"));
/// assert_eq!(labels.value(&Symbol::from("tier")), Some(&Symbol::from("gold")));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Labels(Vec<(Symbol, Symbol)>);

impl Labels {
    /// Returns a label's value.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(k, _)| ***k == *key).map(|(_, value)| &**value)
    }

    /// Returns a label's value without comparing any text, for a loop over nodes or pods.
    pub fn value(&self, key: &Symbol) -> Option<&Symbol> {
        self.iter().find(|(k, _)| *k == key).map(|(_, value)| value)
    }

    /// Returns the keys and values, in no order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Symbol, &Symbol)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// Reports whether there are no labels.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reports whether all of `other` are among these, as a pod's `nodeSelector` must be among a node's.
    pub fn includes(&self, other: &Labels) -> bool {
        other.iter().all(|(key, value)| self.value(key) == Some(value))
    }
}

impl<const N: usize> From<[(&str, &str); N]> for Labels {
    fn from(labels: [(&str, &str); N]) -> Labels {
        labels.into_iter().collect()
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Labels {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(labels: I) -> Labels {
        Labels(labels.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl Decode for Labels {
    fn decode(d: &mut Decoder) -> Self {
        Labels(d.read())
    }
}

/// How a [`Requirement`] compares a label with its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// The label has one of the values.
    In = 0,
    /// The label is missing, or has none of the values.
    NotIn = 1,
    /// There is such a label.
    Exists = 2,
    /// There is no such label.
    DoesNotExist = 3,
    /// The label is an integer above the one value. It is for nodes only.
    Gt = 4,
    /// The label is an integer below the one value. It is for nodes only.
    Lt = 5,
    /// It replaces the operator of a requirement that Kubernetes rejects, and matches nothing.
    Unknown = 6,
}

impl Decode for Operator {
    fn decode(d: &mut Decoder) -> Self {
        use Operator::*;
        [In, NotIn, Exists, DoesNotExist, Gt, Lt].get(d.count()).copied().unwrap_or(Unknown)
    }
}

/// A condition on one label. Matching does not check that it is valid, so make one with [`Requirement::new`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    /// The label's key.
    pub key: Symbol,
    /// How the label is compared.
    pub operator: Operator,
    /// What it is compared with.
    pub values: Vec<Symbol>,
}

decode_fields!(Requirement: key, operator, values);

impl Requirement {
    /// Returns a requirement. One that is not [valid](Self::is_valid) gets [`Operator::Unknown`], as it would
    /// from the scheduler. The key `metadata.name` is exempt: a node's name need not fit in a label.
    pub fn new(key: &str, operator: Operator, values: &[&str]) -> Requirement {
        let values = values.iter().map(|&value| value.into()).collect();
        let mut requirement = Requirement { key: key.into(), operator, values };
        if key != NAME_FIELD && !requirement.is_valid() {
            requirement.operator = Operator::Unknown;
        }
        requirement
    }

    /// Reports whether Kubernetes accepts the requirement on labels: its key and values must be those
    /// that a label can have, and the values must suit the operator. The API server lets some through
    /// that are not valid, such as a preference for [`Operator::Gt`] "-5". It reads all the text, so
    /// do not call it for each node.
    pub fn is_valid(&self) -> bool {
        self.values_suit_operator() && is_label_key(&self.key) && self.values.iter().all(|value| is_label_value(value))
    }

    fn values_suit_operator(&self) -> bool {
        match self.operator {
            Operator::In | Operator::NotIn => !self.values.is_empty(),
            Operator::Exists | Operator::DoesNotExist => self.values.is_empty(),
            Operator::Gt | Operator::Lt => self.bound().is_some(),
            Operator::Unknown => false,
        }
    }

    /// Reports whether the labels meet the requirement.
    pub fn matches(&self, labels: &Labels) -> bool {
        let value = labels.value(&self.key);
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.bound()?));
        match self.operator {
            Operator::In => value.is_some_and(|value| self.values.contains(value)),
            Operator::NotIn => value.is_none_or(|value| !self.values.contains(value)),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => order().is_some_and(|order| order.is_gt()),
            Operator::Lt => order().is_some_and(|order| order.is_lt()),
            Operator::Unknown => false,
        }
    }

    fn bound(&self) -> Option<i64> {
        let [bound] = &self.values[..] else { return None };
        bound.parse().ok()
    }
}

/// A label selector. As in Kubernetes, an empty one matches everything, and a missing one nothing.
///
/// ```
/// use schedbench_sdk::{Labels, Operator, Requirement, Selector};
///
/// let requirements = vec![Requirement::new("app", Operator::NotIn, &["web"]), Requirement::new("cores", Operator::Gt, &["8"])];
/// let selector = Selector { requirements };
/// assert!(selector.matches(&Labels::from([("cores", "16")])));
/// assert!(!selector.matches(&Labels::from([("cores", "8")])));
/// assert!(!selector.matches(&Labels::from([("cores", "16"), ("app", "web")])));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    /// `matchExpressions`, and `matchLabels` as requirements of [`Operator::In`].
    pub requirements: Vec<Requirement>,
}

decode_fields!(Selector: requirements);

impl Selector {
    /// Reports whether the labels meet all the requirements.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.requirements.iter().all(|requirement| requirement.matches(labels))
    }
}
