//! As much of JSON as the in-tree plugin's arguments use. The built-in guests depend on no crate, so that they build offline.

/// A value whose texts have no escapes, and whose numbers are whole.
pub enum Value<'a> {
    Number(i64),
    Text(&'a str),
    List(Vec<Value<'a>>),
    Object(Vec<(&'a str, Value<'a>)>),
}

/// Returns `None` unless the text is one such value.
pub fn parse(text: &str) -> Option<Value> {
    let mut parser = Parser { rest: text };
    let value = parser.value()?;
    parser.rest.trim().is_empty().then_some(value)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// Passes over a sign if it comes next.
    fn take(&mut self, sign: char) -> Option<()> {
        self.rest = self.rest.trim_start().strip_prefix(sign)?;
        Some(())
    }

    fn value(&mut self) -> Option<Value<'a>> {
        self.rest = self.rest.trim_start();
        match self.rest.chars().next()? {
            '"' => self.text().map(Value::Text),
            '[' => self.items('[', ']', Self::value).map(Value::List),
            '{' => self.items('{', '}', Self::member).map(Value::Object),
            _ => self.number().map(Value::Number),
        }
    }

    fn number(&mut self) -> Option<i64> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        digits.parse().ok()
    }

    fn text(&mut self) -> Option<&'a str> {
        self.take('"')?;
        let text;
        (text, self.rest) = self.rest.split_once('"')?;
        (!text.contains('\\')).then_some(text)
    }

    fn member(&mut self) -> Option<(&'a str, Value<'a>)> {
        let key = self.text()?;
        self.take(':')?;
        Some((key, self.value()?))
    }

    fn items<T>(&mut self, open: char, close: char, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.take(open)?;
        let mut items = Vec::new();
        while self.take(close).is_none() {
            if !items.is_empty() {
                self.take(',')?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }
}
