//! The fragments of a pod's signature.

use std::borrow::Cow;
use std::fmt::Write;

use crate::{Pod, Toleration};

/// Something about a pod that the plugin's answers depend on. Of a plugin's fragments with the
/// same key, only the last counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignFragment {
    /// What the value is of, such as "v1.Pod.Spec.Tolerations".
    pub key: Cow<'static, str>,
    /// The value, as JSON.
    pub json: String,
}

impl SignFragment {
    /// Returns a fragment with a number.
    pub fn int(key: &'static str, value: i64) -> SignFragment {
        SignFragment { key: key.into(), json: value.to_string() }
    }

    /// Returns a fragment with a list of strings.
    ///
    /// ```
    /// let fragment = schedbench_sdk::SignFragment::strings("key", ["", "a\"b\\c", "line\n"]);
    /// assert_eq!(fragment.json, r#"["","a\u0022b\u005cc","line\u000a"]"#);
    /// ```
    pub fn strings(key: &'static str, values: impl IntoIterator<Item = impl AsRef<str>>) -> SignFragment {
        let mut json = start_list();
        for value in values {
            separate(&mut json);
            push_quoted(&mut json, value.as_ref());
        }
        SignFragment { key: key.into(), json: json + "]" }
    }

    /// Returns the fragment that in-tree plugins give for a pod's tolerations.
    pub fn tolerations(pod: &Pod) -> SignFragment {
        // The list is short, and the library's sort would double a small guest's size.
        let mut sorted: Vec<&Toleration> = Vec::new();
        for t in pod.tolerations() {
            sorted.insert(sorted.partition_point(|s| (&s.key, &s.value) <= (&t.key, &t.value)), t);
        }
        let mut json = start_list();
        for t in sorted {
            separate(&mut json);
            json.push('{');
            let fields = [("key", &t.key), ("operator", &t.operator), ("value", &t.value), ("effect", &t.effect)];
            for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
                push_name(&mut json, name);
                push_quoted(&mut json, value);
            }
            if let Some(seconds) = t.seconds {
                push_name(&mut json, "tolerationSeconds");
                json += &seconds.to_string();
            }
            json.push('}');
        }
        SignFragment { key: "v1.Pod.Spec.Tolerations".into(), json: json + "]" }
    }
}

/// Begins a list, with room for a usual fragment.
fn start_list() -> String {
    String::with_capacity(256) + "["
}

/// Appends a comma, unless a list or an object has just begun.
fn separate(json: &mut String) {
    if !json.ends_with(['[', '{']) {
        json.push(',');
    }
}

fn push_name(json: &mut String, name: &str) {
    separate(json);
    json.extend(["\"", name, "\":"]);
}

fn push_quoted(json: &mut String, text: &str) {
    json.push('"');
    let mut rest = text;
    while let Some(i) = rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        write!(json, "{}\\u{:04x}", &rest[..i], rest.as_bytes()[i]).expect("a String takes any text");
        rest = &rest[i + 1..];
    }
    json.push_str(rest);
    json.push('"');
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::PodData;

    #[test]
    fn tolerations_are_sorted_and_leave_out_empty_fields() {
        let tolerations = vec![
            Toleration { key: "b".into(), value: "v".into(), seconds: Some(-5), ..Default::default() },
            Toleration {
                key: "a".into(),
                operator: "Exists".into(),
                effect: "NoSchedule".into(),
                ..Default::default()
            },
            Toleration::default(),
        ];
        assert_eq!(
            SignFragment::tolerations(&PodData { tolerations, ..Default::default() }.into()).json,
            r#"[{},{"key":"a","operator":"Exists","effect":"NoSchedule"},{"key":"b","value":"v","tolerationSeconds":-5}]"#
        );
    }
}
