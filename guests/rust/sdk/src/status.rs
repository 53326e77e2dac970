//! A plugin's answers.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use crate::codec::{Decode, Decoder, Encoder};

/// A plugin's answer. `Ok` is the framework's Success.
pub type Result<T = ()> = std::result::Result<T, Status>;

/// The kind of a [`Status`], with the scheduling framework's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// Something unexpected happened. The pod is tried again after a back-off.
    Error = 1,
    /// The pod does not fit, though preemption might change that.
    Unschedulable = 2,
    /// The pod does not fit, and preemption would not help.
    UnschedulableAndUnresolvable = 3,
    /// The pod must wait. A plugin says so with [`Permission::Wait`](crate::Permission::Wait) or
    /// [`Status::ask_again`].
    Wait = 4,
    /// The plugin has nothing to do for this pod.
    Skip = 5,
    /// The pod waits for something outside the scheduler, and is then tried again with no back-off.
    Pending = 6,
}

/// Any answer but success: a [`Code`] and its reasons. A reason that is a literal costs no allocation.
///
/// Every error converts to a status with [`Code::Error`], so `?` works on them:
///
/// ```
/// use schedbench_sdk::{Code, Result};
///
/// fn limit(config: &str) -> Result<u32> {
///     Ok(config.parse()?)
/// }
///
/// assert_eq!(limit("many").unwrap_err().code(), Code::Error);
/// ```
#[derive(Clone, Debug)]
pub struct Status {
    code: Code,
    reasons: Reasons,
}

#[derive(Clone, Debug)]
enum Reasons {
    Literal(Option<&'static str>),
    Shared(Rc<[Cow<'static, str>]>),
    /// No reasons, and the delay of [`Status::ask_again`] in milliseconds.
    AskAgain(u32),
}

impl Status {
    /// [`Code::Skip`], with no reason.
    pub const SKIP: Status = Status { code: Code::Skip, reasons: Reasons::Literal(None) };

    /// Returns a status with one reason.
    pub fn new(code: Code, reason: impl Into<Cow<'static, str>>) -> Status {
        match reason.into() {
            Cow::Borrowed(literal) => Status { code, reasons: Reasons::Literal(Some(literal)) },
            owned => Status::with_reasons(code, [owned]),
        }
    }

    /// Returns a status with any number of reasons. The scheduler counts the nodes for each.
    /// Its clones share them, so one that is kept can reject many nodes cheaply.
    pub fn with_reasons(code: Code, reasons: impl IntoIterator<Item = impl Into<Cow<'static, str>>>) -> Status {
        Status { code, reasons: Reasons::Shared(reasons.into_iter().map(Into::into).collect()) }
    }

    /// Returns a status with [`Code::Error`].
    pub fn error(reason: impl Into<Cow<'static, str>>) -> Status {
        Status::new(Code::Error, reason)
    }

    /// Returns a status with [`Code::Unschedulable`].
    pub fn unschedulable(reason: impl Into<Cow<'static, str>>) -> Status {
        Status::new(Code::Unschedulable, reason)
    }

    /// Returns a status with [`Code::UnschedulableAndUnresolvable`].
    pub fn unresolvable(reason: impl Into<Cow<'static, str>>) -> Status {
        Status::new(Code::UnschedulableAndUnresolvable, reason)
    }

    /// Is how [`PreBind`](crate::PreBind) and [`Bind`](crate::Bind) wait. The scheduler goes on with
    /// other pods, and calls the method again after the delay, with the same state, for up to 15
    /// minutes in all. The status has [`Code::Wait`], and is only that at other extension points.
    pub fn ask_again(delay: Duration) -> Status {
        let milliseconds = delay.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u32::MAX);
        Status { code: Code::Wait, reasons: Reasons::AskAgain(milliseconds) }
    }

    /// Returns the delay of a status from [`Status::ask_again`], rounded up to milliseconds.
    pub fn delay(&self) -> Option<Duration> {
        match self.reasons {
            Reasons::AskAgain(milliseconds) => Some(Duration::from_millis(milliseconds.into())),
            _ => None,
        }
    }

    /// Returns the status's code.
    pub fn code(&self) -> Code {
        self.code
    }

    /// Returns the status's reasons.
    pub fn reasons(&self) -> impl Iterator<Item = &str> + Clone {
        let (literal, shared) = match &self.reasons {
            Reasons::Literal(literal) => (*literal, &[][..]),
            Reasons::Shared(shared) => (None, &shared[..]),
            Reasons::AskAgain(_) => (None, &[][..]),
        };
        literal.into_iter().chain(shared.iter().map(Cow::as_ref))
    }
}

/// Where a status's reasons lie. Two statuses that are both alive are equal if their identities are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Identity {
    pub address: usize,
    /// The length, the form of the reasons and the code. No status has 0.
    rest: usize,
}

impl Status {
    #[inline]
    pub(crate) fn identity(&self) -> Identity {
        let (address, length, form) = match &self.reasons {
            Reasons::Literal(literal) => literal.map_or((0, 0, 1), |reason| (reason.as_ptr().addr(), reason.len(), 1)),
            Reasons::Shared(reasons) => (reasons.as_ptr().addr(), 0, 0),
            Reasons::AskAgain(_) => (0, 0, 1),
        };
        Identity { address, rest: (length << 4) | (form << 3) | self.code as usize }
    }
}

impl PartialEq for Status {
    fn eq(&self, other: &Status) -> bool {
        self.code == other.code && self.reasons().eq(other.reasons())
    }
}

impl Eq for Status {}

impl fmt::Display for Status {
    /// Writes the reasons, as the framework's `Message` does.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reasons().collect::<Vec<_>>().join(", "))
    }
}

impl<E: std::error::Error> From<E> for Status {
    fn from(error: E) -> Status {
        Status::error(error.to_string())
    }
}

impl Encoder {
    /// Writes a status, where `None` is success.
    pub(crate) fn status(&mut self, status: Option<&Status>) {
        self.uint(status.map_or(0, |s| s.code as u64));
        self.count(status.map_or(0, |s| s.reasons().count()));
        status.into_iter().flat_map(Status::reasons).for_each(|reason| self.text(reason));
    }

    /// Writes the status of a result, and returns its value.
    pub(crate) fn outcome<T>(&mut self, result: Result<T>) -> Option<T> {
        self.status(result.as_ref().err());
        result.ok()
    }
}

impl Decode for Result {
    fn decode(d: &mut Decoder) -> Self {
        use Code::*;
        let (number, reasons) = (d.uint(), d.read::<Vec<String>>());
        if number == 0 {
            return Ok(());
        }
        let codes = [Unschedulable, UnschedulableAndUnresolvable, Wait, Skip, Pending];
        Err(Status::with_reasons(codes.into_iter().find(|code| *code as u64 == number).unwrap_or(Error), reasons))
    }
}
