//! The keys and values that Kubernetes allows a label.

const MAX_NAME: usize = 63;
const MAX_PREFIX: usize = 253;

/// Accepts a name, which may have a DNS subdomain and a slash before it.
pub fn is_label_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_name(name),
        None => is_name(key),
    }
}

pub fn is_label_value(value: &str) -> bool {
    value.is_empty() || is_name(value)
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME && is_word(name, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_subdomain(domain: &str) -> bool {
    let is_lower_or_digit = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    domain.len() <= MAX_PREFIX && domain.split('.').all(|word| is_word(word, is_lower_or_digit, b"-"))
}

/// Accepts one or more letters, with any of `joiners` between them.
fn is_word(word: &str, is_letter: fn(&u8) -> bool, joiners: &[u8]) -> bool {
    let bytes = word.as_bytes();
    bytes.first().is_some_and(is_letter)
        && bytes.last().is_some_and(is_letter)
        && bytes.iter().all(|byte| is_letter(byte) || joiners.contains(byte))
}
