//! The fragments of a pod's signature.

use std::borrow::Cow;
use std::fmt::Write;

use crate::Pod;

/// Something about a pod that the plugin's answers depend on. Fragments of the same key replace
/// each other across plugins, so use one of Kubernetes' own keys only for Kubernetes' own value.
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
    /// assert_eq!(fragment.json, r#"["","a\"b\\c","line\u000a"]"#);
    /// ```
    pub fn strings(key: &'static str, values: impl IntoIterator<Item = impl AsRef<str>>) -> SignFragment {
        let mut json = String::from("[");
        for value in values {
            separate(&mut json);
            push_quoted(&mut json, value.as_ref());
        }
        SignFragment { key: key.into(), json: json + "]" }
    }

    /// Returns the fragment that in-tree plugins give for a pod's tolerations.
    pub fn tolerations(pod: &Pod) -> SignFragment {
        let mut sorted: Vec<_> = pod.tolerations().iter().collect();
        sorted.sort_by_key(|t| (&t.key, &t.value));
        let mut json = String::from("[");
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
    json.reserve(text.len() + 2);
    json.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => json.extend(['\\', c]),
            ..' ' => write!(json, "\\u{:04x}", c as u32).expect("a String takes any text"),
            _ => json.push(c),
        }
    }
    json.push('"');
}
