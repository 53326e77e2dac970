//! Reads JSON text into a [`Value`]. A test gives its objects that way.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::Value;

/// The error for a text that is not JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonError {
    /// The offset of the first byte that was not understood.
    offset: usize,
}

impl fmt::Display for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the text is not valid JSON at byte {}", self.offset)
    }
}

impl std::error::Error for JsonError {}

impl FromStr for Value {
    type Err = JsonError;

    fn from_str(text: &str) -> Result<Value, JsonError> {
        let mut parser = Parser { rest: text };
        let value = parser.value();
        parser.skip_space();
        value.filter(|_| parser.rest.is_empty()).ok_or(JsonError { offset: text.len() - parser.rest.len() })
    }
}

/// A method that returns `None` has stopped at the mistake.
struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
    }

    /// Passes over a token if it comes next.
    fn take(&mut self, token: &str) -> Option<()> {
        self.skip_space();
        self.rest = self.rest.strip_prefix(token)?;
        Some(())
    }

    fn next_char(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn value(&mut self) -> Option<Value> {
        self.skip_space();
        match self.rest.chars().next()? {
            'n' => self.take("null").map(|()| Value::Null),
            't' => self.take("true").map(|()| Value::Bool(true)),
            'f' => self.take("false").map(|()| Value::Bool(false)),
            '"' => self.text().map(Value::Text),
            '[' => self.sequence("[", "]", Self::value).map(Value::List),
            '{' => self.sequence("{", "}", Self::entry).map(|entries| Value::Map(BTreeMap::from_iter(entries))),
            '-' | '0'..='9' => self.number(),
            _ => None,
        }
    }

    fn sequence<T>(&mut self, open: &str, close: &str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.take(open)?;
        let mut items = Vec::new();
        while self.take(close).is_none() {
            if !items.is_empty() {
                self.take(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn entry(&mut self) -> Option<(String, Value)> {
        let key = self.text()?;
        self.take(":")?;
        Some((key, self.value()?))
    }

    fn number(&mut self) -> Option<Value> {
        let length = self.rest.bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
        let (digits, rest) = self.rest.split_at(length);
        let number = digits.parse().map(Value::Int).or_else(|_| digits.parse().map(Value::Float)).ok()?;
        self.rest = rest;
        Some(number)
    }

    fn text(&mut self) -> Option<String> {
        self.take("\"")?;
        let mut text = String::new();
        loop {
            match self.next_char()? {
                '"' => return Some(text),
                '\\' => text.push(self.escaped()?),
                plain => text.push(plain),
            }
        }
    }

    /// Reads what follows a backslash.
    fn escaped(&mut self) -> Option<char> {
        match self.next_char()? {
            'b' => Some('\u{8}'),
            'f' => Some('\u{c}'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'u' => self.code_point(),
            itself @ ('"' | '\\' | '/') => Some(itself),
            _ => None,
        }
    }

    /// Reads one unit of UTF-16 in hex, or the two of a surrogate pair.
    fn code_point(&mut self) -> Option<char> {
        let first = self.code_unit()?;
        char::from_u32(first.into()).or_else(|| {
            self.rest = self.rest.strip_prefix("\\u")?;
            char::decode_utf16([first, self.code_unit()?]).next()?.ok()
        })
    }

    fn code_unit(&mut self) -> Option<u16> {
        (0..4).try_fold(0, |unit, _| Some(16 * unit + self.next_char()?.to_digit(16)? as u16))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_value() {
        let text = r#" {"b": [null, true, false, -7, 2.5e1, []], "a": "\"é\n\u00e9\ud83d\ude00"} "#;
        let scalars = [Value::Null, Value::Bool(true), Value::Bool(false), Value::Int(-7), Value::Float(25.0)];
        let list = Value::List(scalars.into_iter().chain([Value::List(Vec::new())]).collect());
        let entries = [("a".to_owned(), Value::Text("\"é\né😀".into())), ("b".to_owned(), list)];
        assert_eq!(text.parse(), Ok(Value::Map(entries.into())));
    }

    #[test]
    fn a_mistake_has_its_place() {
        for (text, offset) in [("", 0), ("[1,]", 3), ("[1 2]", 3), ("{a: 1}", 1), ("1 1", 2), ("\"a", 2), ("[1-]", 1)] {
            assert_eq!(text.parse::<Value>(), Err(JsonError { offset }), "{text}");
        }
    }
}
