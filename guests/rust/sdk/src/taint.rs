//! Taints and tolerations.

use crate::codec::decode_fields;

/// One of a node's taints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Taint {
    /// Its key.
    pub key: String,
    /// Its value, which may be empty.
    pub value: String,
    /// "NoSchedule", "PreferNoSchedule" or "NoExecute".
    pub effect: String,
}

decode_fields!(Taint: key, value, effect);

/// One of a pod's tolerations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Toleration {
    /// The taint's key, or empty for any.
    pub key: String,
    /// "Exists", "Equal", "Lt" or "Gt". Empty is "Equal".
    pub operator: String,
    /// What the taint's value is compared with.
    pub value: String,
    /// The taint's effect, or empty for any.
    pub effect: String,
    /// `tolerationSeconds`.
    pub seconds: Option<i64>,
}

decode_fields!(Toleration: key, operator, value, effect, seconds);

impl Toleration {
    /// Reports whether it matches the taint, by Kubernetes' rules. `comparisons` is the feature
    /// gate TaintTolerationComparisonOperators.
    ///
    /// ```
    /// use schedbench_sdk::{Taint, Toleration};
    ///
    /// let taint = |value: &str| Taint { key: "sla".into(), value: value.into(), effect: "NoSchedule".into() };
    /// let toleration = Toleration { operator: "Gt".into(), value: "90".into(), ..Default::default() };
    /// assert!(toleration.tolerates(&taint("95"), true));
    /// assert!(!toleration.tolerates(&taint("95"), false));
    /// assert!(!toleration.tolerates(&taint("095"), true));
    /// ```
    pub fn tolerates(&self, taint: &Taint, comparisons: bool) -> bool {
        let order = || Some(decimal(&taint.value)?.cmp(&decimal(&self.value)?));
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator.as_str() {
                "Exists" => true,
                "" | "Equal" => self.value == taint.value,
                "Lt" => comparisons && order().is_some_and(|order| order.is_lt()),
                "Gt" => comparisons && order().is_some_and(|order| order.is_gt()),
                _ => false,
            }
    }
}

/// Parses an integer that has no plus sign and no leading zero.
fn decimal(text: &str) -> Option<i64> {
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}
