//! The encoding of messages. The host is trusted, so a malformed message is a panic.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// Builds a message.
#[derive(Default)]
pub struct Encoder(pub Vec<u8>);

impl Encoder {
    pub fn uint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    pub fn int(&mut self, value: i64) {
        self.uint(((value << 1) ^ (value >> 63)) as u64);
    }

    /// Writes the length of a list.
    pub fn count(&mut self, count: usize) {
        self.uint(count as u64);
    }

    pub fn bool(&mut self, value: bool) {
        self.0.push(value.into());
    }

    pub fn text(&mut self, text: &str) {
        self.count(text.len());
        self.0.extend_from_slice(text.as_bytes());
    }

    pub fn texts(&mut self, texts: &[impl AsRef<str>]) {
        self.count(texts.len());
        texts.iter().for_each(|text| self.text(text.as_ref()));
    }

    /// Writes a string of zero bytes, and returns where they start.
    pub fn zeroes(&mut self, length: usize) -> usize {
        self.count(length);
        let start = self.0.len();
        self.0.resize(start + length, 0);
        start
    }
}

/// Reads a message. It holds what is left of it.
pub struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    pub fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at_checked(length).expect("the host's message is cut short");
        self.0 = rest;
        taken
    }

    pub fn uint(&mut self) -> u64 {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = self.take(1)[0];
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value;
            }
            shift += 7;
        }
    }

    /// Reads the length of a list, or an index.
    pub fn count(&mut self) -> usize {
        self.uint() as usize
    }

    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.count();
        self.take(length)
    }

    /// Reads a string. Go's can hold any bytes; what is not UTF-8 becomes U+FFFD.
    pub fn text(&mut self) -> Cow<'a, str> {
        let bytes = self.bytes();
        std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
    }

    pub fn read<T: Decode>(&mut self) -> T {
        T::decode(self)
    }
}

/// A value that the host sends.
pub trait Decode {
    fn decode(d: &mut Decoder) -> Self;
}

impl Decode for u64 {
    fn decode(d: &mut Decoder) -> Self {
        d.uint()
    }
}

impl Decode for i64 {
    fn decode(d: &mut Decoder) -> Self {
        let zigzag = d.uint();
        (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
    }
}

impl Decode for i32 {
    fn decode(d: &mut Decoder) -> Self {
        i64::decode(d) as i32
    }
}

impl Decode for bool {
    fn decode(d: &mut Decoder) -> Self {
        d.take(1)[0] != 0
    }
}

impl Decode for String {
    fn decode(d: &mut Decoder) -> Self {
        d.text().into_owned()
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode(d: &mut Decoder) -> Self {
        Box::new(d.read())
    }
}

impl<A: Decode, B: Decode> Decode for (A, B) {
    fn decode(d: &mut Decoder) -> Self {
        (d.read(), d.read())
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(d: &mut Decoder) -> Self {
        bool::decode(d).then(|| d.read())
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(d: &mut Decoder) -> Self {
        (0..d.count()).map(|_| d.read()).collect()
    }
}

impl<T: Decode> Decode for BTreeMap<String, T> {
    fn decode(d: &mut Decoder) -> Self {
        let mut map = BTreeMap::new();
        for _ in 0..d.count() {
            map.insert(d.read(), d.read());
        }
        map
    }
}

/// Implements [`Decode`] for a struct whose fields are sent in the order given.
macro_rules! decode_fields {
    ($type:ty: $($field:ident),+) => {
        impl $crate::codec::Decode for $type {
            fn decode(d: &mut $crate::codec::Decoder) -> Self {
                Self { $($field: d.read()),+ }
            }
        }
    };
}
pub(crate) use decode_fields;

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that value and bytes are each other's encoding.
    fn exchange<T: Decode + PartialEq + std::fmt::Debug>(value: T, bytes: &[u8], write: impl Fn(&mut Encoder, &T)) {
        let (mut e, mut d) = (Encoder::default(), Decoder(bytes));
        write(&mut e, &value);
        assert_eq!(e.0, bytes, "{value:?}");
        assert_eq!((d.read::<T>(), d.0), (value, &[][..]));
    }

    #[test]
    fn golden_values() {
        let file = include_str!("../../../abi/testdata/values.json").replace("\\u00e9", "\u{e9}");
        // Each line is like: {"uint": 300, "bytes": "ac02"},
        let lines: Vec<_> = file.lines().filter_map(|line| line.trim().strip_prefix("{\"")).collect();
        assert_eq!(lines.len(), file.matches("\"bytes\"").count());
        for line in lines {
            let (kind, rest) = line.split_once("\": ").unwrap();
            let (value, hex) = rest.split_once(", \"bytes\": ").unwrap();
            let digits: Vec<u32> = hex.chars().filter_map(|c| c.to_digit(16)).collect();
            let bytes: Vec<u8> = digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect();
            let mut quoted: Vec<String> = value.split('"').skip(1).step_by(2).map(String::from).collect();
            match kind {
                "uint" => exchange(value.parse().unwrap(), &bytes, |e, v| e.uint(*v)),
                "int" => exchange(value.parse().unwrap(), &bytes, |e, v| e.int(*v)),
                "bool" => exchange(value.parse().unwrap(), &bytes, |e, v| e.bool(*v)),
                "string" => exchange(quoted.remove(0), &bytes, |e, v| e.text(v)),
                "strings" => exchange(quoted, &bytes, |e, v| e.texts(v)),
                _ => panic!("values.json has a {kind}"),
            }
        }
    }

    #[test]
    fn text_that_is_not_utf8_is_replaced() {
        assert_eq!(Decoder(b"\x03a\xffb").read::<String>(), "a\u{fffd}b");
    }
}
