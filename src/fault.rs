//! A fault that a test asks for: what goes wrong, and for which requests.

use std::fmt;
use std::time::Duration;

/// Something that goes wrong on purpose, for `Server::add_fault`.
///
/// ```
/// use std::time::Duration;
/// use cachesrv::Fault;
///
/// let slow_sessions = Fault::delay(Duration::from_millis(200)).key("session:*").rate(10);
/// let lost_reply = Fault::disconnect_after().command("incr").times(1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Fault {
    pub(crate) effect: Effect,
    pub(crate) command: Option<String>,
    pub(crate) key: Option<Vec<u8>>,
    pub(crate) rate: Option<u8>,
    pub(crate) times: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Delay(Duration),
    Error(String),
    Miss,
    DisconnectBefore,
    DisconnectAfter,
}

/// Names a fault that a server has been given. No two of its faults have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FaultId(pub(crate) u64);

/// A fault that a server has, and what it has done so far.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FaultStatus {
    pub id: FaultId,
    pub fault: Fault,
    /// How many requests it has hit.
    pub fired: u64,
}

/// Why a fault was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid fault: {0}")]
pub struct InvalidFault(pub(crate) String);

impl Fault {
    /// The request runs this much later in real time, or as soon as the fault is removed.
    pub fn delay(time: Duration) -> Self {
        Self::new(Effect::Delay(time))
    }

    /// The request is not run, and gets this error. Without a code in capitals, such as `LOADING`,
    /// it has the code `ERR`.
    pub fn error(text: &str) -> Self {
        let lines = text.trim().trim_start_matches('-').split(['\r', '\n']);
        let text = Vec::from_iter(lines.filter(|line| !line.is_empty())).join(" ");
        let code = text.split(' ').next().unwrap_or_default();
        let has_code = code.len() > 1 && code.bytes().all(|it| matches!(it, b'A'..=b'Z' | b'_'));
        Self::new(Effect::Error(match has_code || text.is_empty() {
            true => text,
            false => format!("ERR {text}"),
        }))
    }

    /// A read finds its keys absent. The values stay.
    pub fn miss() -> Self {
        Self::new(Effect::Miss)
    }

    /// The connection closes, and the request is not run.
    pub fn disconnect_before() -> Self {
        Self::new(Effect::DisconnectBefore)
    }

    /// The request is run, and the connection closes in place of the reply.
    pub fn disconnect_after() -> Self {
        Self::new(Effect::DisconnectAfter)
    }

    /// Only for this command, such as `get`, `client` or `client|list`.
    pub fn command(mut self, name: &str) -> Self {
        self.command = Some(name.to_lowercase().replace(' ', "|"));
        self
    }

    /// Only for requests with a key that matches this glob pattern.
    pub fn key(mut self, pattern: impl AsRef<[u8]>) -> Self {
        self.key = Some(pattern.as_ref().into());
        self
    }

    /// Only for this percentage of the requests, drawn at random.
    pub fn rate(mut self, percent: u8) -> Self {
        self.rate = Some(percent);
        self
    }

    /// Only until it has hit this many requests.
    pub fn times(mut self, count: u64) -> Self {
        self.times = Some(count);
        self
    }

    pub(crate) fn covers_key(&self, name: &[u8]) -> bool {
        (self.key.as_ref()).is_none_or(|pattern| crate::glob::matches(pattern, name))
    }

    fn new(effect: Effect) -> Self {
        Self {
            effect,
            command: None,
            key: None,
            rate: None,
            times: None,
        }
    }
}

/// As CACHE.FAULT ADD takes it.
impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Delay(time) => write!(f, "DELAY {}", time.as_millis()),
            Self::Error(text) => write!(f, "ERROR {text}"),
            Self::Miss => f.write_str("MISS"),
            Self::DisconnectBefore => f.write_str("DISCONNECT BEFORE"),
            Self::DisconnectAfter => f.write_str("DISCONNECT AFTER"),
        }
    }
}
