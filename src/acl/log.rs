//! The latest denials and failed logins, for ACL LOG.

use std::collections::VecDeque;

use crate::clock::Millis;

/// A denial counts towards an entry for the same one, if that is among the latest and this recent.
const ENTRIES_SEARCHED: usize = 10;
const GROUPING_TIME: Millis = 60_000;
/// A denied key or a guessed user name can be of any length.
const LONGEST_NAME: usize = 4096;

/// What was denied. Of two selectors that refuse a request, the one with the later reason came
/// closer to allowing it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Login,
    Command,
    Key,
    Channel,
}

impl Reason {
    pub const COUNT: usize = 4;

    pub fn name(self) -> &'static str {
        match self {
            Self::Login => "auth",
            Self::Command => "command",
            Self::Key => "key",
            Self::Channel => "channel",
        }
    }
}

#[derive(PartialEq)]
pub struct Incident {
    pub reason: Reason,
    /// `toplevel`, `multi` or `lua`.
    pub context: &'static str,
    /// The command, key or channel.
    pub object: Box<[u8]>,
    pub user: Box<[u8]>,
}

impl Incident {
    pub fn new(reason: Reason, context: &'static str, object: &[u8], user: &[u8]) -> Self {
        let [object, user] = [object, user].map(|it| it[..it.len().min(LONGEST_NAME)].into());
        Self {
            reason,
            context,
            object,
            user,
        }
    }
}

pub struct Entry {
    pub id: u64,
    pub incident: Incident,
    pub count: u64,
    /// The last connection that it happened to, as CLIENT INFO describes it.
    pub client: String,
    pub first_at: Millis,
    pub last_at: Millis,
}

#[derive(Default)]
pub struct Log {
    /// The latest first.
    pub entries: VecDeque<Entry>,
    next_id: u64,
}

impl Log {
    pub fn add(&mut self, incident: Incident, client: String, now: Millis, max_len: usize) {
        let is_same = |it: &Entry| it.incident == incident && now - it.last_at <= GROUPING_TIME;
        let place = self.entries.iter().take(ENTRIES_SEARCHED).position(is_same);
        let (id, count, first_at) = match place.and_then(|place| self.entries.remove(place)) {
            Some(earlier) => (earlier.id, earlier.count + 1, earlier.first_at),
            None => {
                self.next_id += 1;
                (self.next_id - 1, 1, now)
            }
        };
        self.entries.push_front(Entry {
            id,
            incident,
            count,
            client,
            first_at,
            last_at: now,
        });
        self.entries.truncate(max_len);
    }
}
