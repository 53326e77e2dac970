//! Text that is compared in one step.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use crate::codec::{Decode, Decoder};

/// A string of which there is only one copy, so that two are compared and hashed by their address.
/// Labels and image names are symbols, because wasm compares text a byte at a time.
///
/// Making one takes a look-up in a hash table, so do that once and not for each node.
///
/// ```
/// use schedbench_sdk::Symbol;
///
/// let zone = Symbol::from("topology.kubernetes.io/zone");
/// assert_eq!(zone, Symbol::from("topology.kubernetes.io/zone"));
/// assert!(zone.ends_with("/zone"));
/// ```
#[derive(Clone)]
pub struct Symbol(Rc<str>);

/// The number of symbols from which unused ones are freed.
const FIRST_SWEEP: usize = 1024;

thread_local! {
    static SYMBOLS: RefCell<HashSet<Rc<str>>> = RefCell::default();
    static NEXT_SWEEP: Cell<usize> = const { Cell::new(FIRST_SWEEP) };
}

impl Symbol {
    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Symbol {
        SYMBOLS.with_borrow_mut(|symbols| {
            if let Some(known) = symbols.get(text) {
                return Symbol(known.clone());
            }
            if symbols.len() >= NEXT_SWEEP.get() {
                symbols.retain(|symbol| Rc::strong_count(symbol) > 1);
                NEXT_SWEEP.set(FIRST_SWEEP.max(2 * symbols.len()));
            }
            let symbol = Rc::<str>::from(text);
            symbols.insert(symbol.clone());
            Symbol(symbol)
        })
    }
}

impl Default for Symbol {
    fn default() -> Symbol {
        Symbol::from("")
    }
}

impl Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Symbol) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.address().hash(hasher);
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Decode for Symbol {
    fn decode(d: &mut Decoder) -> Self {
        Symbol::from(&*d.text())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unused_symbols_are_freed() {
        let kept = Symbol::from("kept");
        for i in 0..10 * FIRST_SWEEP {
            assert_ne!(Symbol::from(&*i.to_string()), kept);
        }
        assert_eq!(Symbol::from("kept"), kept);
        assert!(SYMBOLS.with_borrow(HashSet::len) <= FIRST_SWEEP);
    }
}
