//! The feed as replicas count it: an id, and offsets that may carry on from an earlier primary's.

use std::sync::Arc;

use crate::engine::{Cursor, Db, Exclusive, Feed, Offset};

/// How far a server has got in a primary's stream.
#[derive(Clone)]
pub struct Position {
    pub id: String,
    pub offset: i64,
    /// The database that the stream has selected there.
    pub db: usize,
}

pub struct History {
    pub id: String,
    /// Where this server stood when it was promoted. A replica that stands there too may go on.
    pub previous: Option<Position>,
    /// The feed's offset when the backlog began. Without one, no offset is counted.
    began_at: Option<Offset>,
    /// The history's offset at that moment, or when the last backlog ended.
    base: i64,
}

/// Forty hex digits.
pub fn random_id() -> String {
    sha1_smol::Sha1::from(rand::random::<[u8; 20]>())
        .digest()
        .to_string()
}

impl Default for History {
    fn default() -> Self {
        Self {
            id: random_id(),
            previous: None,
            began_at: None,
            base: 0,
        }
    }
}

impl History {
    pub fn has_backlog(&self) -> bool {
        self.began_at.is_some()
    }

    /// The history's offset for one of the feed's.
    pub fn offset_of(&self, offset: Offset) -> i64 {
        let since = self.began_at.map_or(0, |it| offset.saturating_sub(it));
        self.base.saturating_add_unsigned(since)
    }

    pub(super) fn position(&self, feed: &Feed) -> Option<Position> {
        self.has_backlog().then(|| Position {
            id: self.id.clone(),
            offset: self.offset_of(feed.end()),
            db: 0,
        })
    }

    /// A cursor for a replica that gets a snapshot of this moment. It begins the backlog.
    pub fn follow(&mut self, db: &mut Db, exclusive: Exclusive) -> Cursor {
        let cursor = db.follow_feed(exclusive);
        (db.engine.feed).retain(db.config().replication.backlog_size as u64);
        self.began_at.get_or_insert(cursor.offset());
        cursor
    }

    /// A cursor for a replica that has all up to `offset`, if the rest is in the backlog.
    pub fn resume(&self, feed: &Arc<Feed>, id: &[u8], offset: i64) -> Option<Cursor> {
        let is_at_fork = |it: &Position| it.id.as_bytes() == id && it.offset == offset;
        if id != self.id.as_bytes() && !self.previous.as_ref().is_some_and(is_at_fork) {
            return None;
        }
        let since = u64::try_from(offset.checked_sub(self.base)?).ok()?;
        feed.resume(self.began_at? + since)
    }

    pub(super) fn carry_on(&mut self, from: &Position, db: &mut Db, exclusive: Exclusive) {
        (self.base, self.previous) = (from.offset, Some(from.clone()));
        self.follow(db, exclusive);
    }

    /// Frees the backlog. Changes go uncounted from here on, so the id must not be used again.
    pub fn end(&mut self, feed: &Feed) {
        *self = Self {
            base: self.offset_of(feed.end()),
            ..Self::default()
        };
        feed.retain(0);
    }
}
