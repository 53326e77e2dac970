//! The in-tree plugin's NodeResourcesFitArgs.

use crate::json::{self, Value};
use crate::strategy::{Kind, ShapePoint, Strategy, Weighted};

#[derive(Default)]
pub struct Args {
    ignored_resources: Vec<String>,
    ignored_groups: Vec<String>,
    /// Is `None` for the default strategy.
    pub strategy: Option<Strategy>,
}

impl Args {
    /// Returns `None` for anything that this guest does not cover.
    pub fn parse(config: &str) -> Option<Args> {
        let mut args = Args::default();
        if config.is_empty() {
            return Some(args);
        }
        for (key, value) in members(&json::parse(config)?)? {
            match *key {
                "ignoredResources" => args.ignored_resources = list_of(value, text)?,
                "ignoredResourceGroups" => args.ignored_groups = list_of(value, text)?,
                "scoringStrategy" => args.strategy = Some(strategy(value)?).filter(|s| *s != Strategy::default()),
                _ => return None,
            }
        }
        Some(args)
    }

    /// Tells whether Filter leaves a resource unchecked. It never leaves out one of Kubernetes' own.
    pub fn ignores(&self, resource: &str) -> bool {
        let Some((group, _)) = resource.split_once('/') else { return false };
        let listed = self.ignored_resources.iter().any(|name| name == resource)
            || self.ignored_groups.iter().any(|name| name == group);
        listed && !resource.contains("kubernetes.io/")
    }
}

fn strategy(object: &Value) -> Option<Strategy> {
    let mut strategy = Strategy::default();
    let mut kind = String::from("LeastAllocated");
    let mut shape = Vec::new();
    for (key, value) in members(object)? {
        match (*key, members(value)) {
            ("type", _) => kind = text(value)?,
            ("resources", _) => strategy.resources = list_of(value, weighted)?,
            ("requestedToCapacityRatio", Some([("shape", points)])) => shape = list_of(points, shape_point)?,
            _ => return None,
        }
    }
    if strategy.resources.is_empty() {
        strategy = Strategy::default();
    }
    strategy.kind = match kind.as_str() {
        "LeastAllocated" => Kind::LeastAllocated,
        "MostAllocated" => Kind::MostAllocated,
        "RequestedToCapacityRatio" if !shape.is_empty() => Kind::FollowsShape(shape),
        _ => return None,
    };
    Some(strategy)
}

fn weighted(object: &Value) -> Option<Weighted> {
    let mut resource = Weighted { name: String::new(), weight: 1 };
    for member in members(object)? {
        match member {
            ("name", name) => resource.name = text(name)?,
            ("weight", Value::Number(weight)) => resource.weight = (*weight).max(1),
            _ => return None,
        }
    }
    Some(resource)
}

fn shape_point(object: &Value) -> Option<ShapePoint> {
    let mut point = ShapePoint { utilization: 0, score: 0 };
    for member in members(object)? {
        match member {
            ("utilization", Value::Number(utilization)) => point.utilization = *utilization,
            ("score", Value::Number(score)) => point.score = *score,
            _ => return None,
        }
    }
    Some(point)
}

fn members<'a>(value: &'a Value) -> Option<&'a [(&'a str, Value<'a>)]> {
    let Value::Object(members) = value else { return None };
    Some(members)
}

fn list_of<T>(value: &Value, item: fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    let Value::List(items) = value else { return None };
    items.iter().map(item).collect()
}

fn text(value: &Value) -> Option<String> {
    let Value::Text(text) = value else { return None };
    Some(String::from(*text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_covered_is_accepted() {
        let args = Args::parse(r#" {"ignoredResourceGroups": ["a.example"], "scoringStrategy": {}} "#).unwrap();
        assert!(args.ignores("a.example/gpu") && !args.ignores("b.example/gpu") && args.strategy.is_none());
        for config in [
            r#"{"later": 1}"#,
            r#"{"scoringStrategy": {"type": "Random"}}"#,
            r#"{"scoringStrategy": {"type": "RequestedToCapacityRatio"}}"#,
            r#"{"ignoredResources": ["a" "b"]}"#,
            r#"{"ignoredResources": ["a",]}"#,
            "{} {}",
            "{",
        ] {
            assert!(Args::parse(config).is_none(), "{config}");
        }
    }
}
