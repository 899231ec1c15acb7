//! What commands tell the feed. All of it applies to the selected database.

use std::sync::atomic::Ordering::Relaxed;

use super::{Cursor, Offset};
use crate::clock::Millis;
use crate::engine::{Db, Exclusive};
use crate::keyspace::Expiry;
use crate::rdb::payload;

impl Db<'_> {
    /// Whether the feed is on. Only work that a rewrite alone needs has to ask.
    #[inline(always)]
    pub fn is_feeding(&self) -> bool {
        self.worker.op.journal.recorder.is_on
    }

    /// Records a command in place of the request, for the changes that were made before this call.
    /// It may be called again, for more commands.
    #[inline(always)]
    pub fn feed_as(&mut self, words: &[&[u8]]) {
        self.feed_with::<&[u8]>(words, &[]);
    }

    /// The same, for a command that ends with a list.
    #[inline(always)]
    pub fn feed_with<T: AsRef<[u8]>>(&mut self, head: &[&[u8]], tail: &[T]) {
        if self.is_feeding() {
            let recorder = &mut self.worker.op.journal.recorder;
            recorder.effect(self.selected, head, tail);
            self.feed_nothing();
        }
    }

    /// The same, but only if something has changed that no recorded command accounts for.
    #[inline(always)]
    pub fn feed_if_changed(&mut self, words: &[&[u8]]) {
        let journal = &self.worker.op.journal;
        if self.is_feeding() && journal.recorder.explained != journal.count() {
            self.feed_as(words);
        }
    }

    /// Leaves the request out, although it has changed something.
    #[inline]
    pub fn feed_nothing(&mut self) {
        let journal = &mut self.worker.op.journal;
        journal.recorder.explained = journal.count();
    }

    /// Records what [`Self::set_string`] did with the same arguments.
    #[inline(always)]
    pub fn feed_set(&mut self, name: &[u8], value: &[u8], expiry: Expiry) {
        match expiry {
            _ if !self.is_feeding() => {}
            Expiry::Never => self.feed_as(&[b"SET", name, value]),
            Expiry::Keep => self.feed_as(&[b"SET", name, value, b"KEEPTTL"]),
            Expiry::At(time) if self.has_passed(time) => self.feed_if_changed(&[b"DEL", name]),
            Expiry::At(time) => self.feed_with(
                &[b"SET", name, value, b"PXAT"],
                &[itoa::Buffer::new().format(time)],
            ),
        }
    }

    /// Records what [`Self::set_deadline`] did with the same arguments.
    #[inline]
    pub fn feed_deadline(&mut self, name: &[u8], deadline: Option<Millis>) {
        match deadline {
            _ if !self.is_feeding() => {}
            None => self.feed_as(&[b"PERSIST", name]),
            Some(time) if self.has_passed(time) => self.feed_as(&[b"DEL", name]),
            Some(time) => {
                self.feed_with(&[b"PEXPIREAT", name], &[itoa::Buffer::new().format(time)]);
            }
        }
    }

    /// Records that fields of a hash were given a deadline.
    pub fn feed_field_deadline(&mut self, name: &[u8], fields: &[&[u8]], deadline: Millis) {
        if !self.is_feeding() || fields.is_empty() {
            return;
        }
        let (time, count) = (deadline.to_string(), fields.len().to_string());
        let (time, count) = (time.as_bytes(), count.as_bytes());
        self.feed_with(&[b"HPEXPIREAT", name, time, b"FIELDS", count], fields);
    }

    /// Records what [`Self::restore`] did. The payload is written anew: one that came with a request
    /// may have expired fields, or be too new for Redis 7.4.
    pub fn feed_restored(&mut self, name: &[u8]) {
        let compresses = self.config().rdbcompression;
        if self.is_feeding()
            && let Some(entry) = self.entry_again(name)
        {
            let deadline = entry.deadline().unwrap_or(0).to_string();
            let payload = payload::of_value(entry, compresses);
            let head = [b"RESTORE", name, deadline.as_bytes(), &payload];
            self.feed_with(&head, &["REPLACE", "ABSTTL"]);
        }
    }

    /// Records the result of a computation that Redis 7.4 lacks. An empty one has deleted the key.
    pub fn feed_stored(&mut self, name: &[u8]) {
        self.feed_restored(name);
        self.feed_if_changed(&[b"DEL", name]);
    }

    /// Records a request that changes no data but that replicas must run, as PUBLISH is.
    #[inline]
    pub fn feed_message(&mut self, words: &[&[u8]]) {
        if self.is_feeding() && self.engine.feed.carries_messages.load(Relaxed) {
            self.feed_as(words);
        }
    }

    /// Leaves out the commands that follow, or ends that. The end of the batch ends it too.
    #[inline]
    pub fn mute_feed(&mut self, is_muted: bool) {
        self.worker.op.journal.recorder.is_muted = is_muted;
    }

    /// The offset after the last change that was made through this `Db`, or 0.
    #[inline]
    pub fn fed_to(&self) -> Offset {
        self.fed_to
    }

    /// Turns the feed on, and gives a cursor that reads all later changes, from a SELECT on. It must
    /// not come halfway through a transaction or script.
    pub fn follow_feed(&mut self, _: Exclusive) -> Cursor {
        self.append_to_feed();
        let cursor = self.engine.feed.follow();
        self.review_feed();
        cursor
    }

    /// Leaves out what is not appended yet and the rest of the batch, as for half a script at a stop.
    pub fn abandon_feed(&mut self) {
        let recorder = &mut self.worker.op.journal.recorder;
        recorder.clear();
        recorder.is_on = false;
    }

    /// The feed is turned on exclusively, so asking once for each batch is enough.
    #[inline]
    pub(in crate::engine) fn review_feed(&mut self) {
        self.worker.op.journal.recorder.is_on = self.engine.feed.is_on();
        self.mute_feed(false);
        self.feed_nothing();
    }

    /// Hands on what has been recorded. The shards that it concerns must still be locked.
    #[inline(always)]
    pub(in crate::engine) fn append_to_feed(&mut self) {
        if self.is_feeding() {
            self.append_recording();
        }
    }

    #[inline(never)]
    fn append_recording(&mut self) {
        let recorder = &mut self.worker.op.journal.recorder;
        if let Some(recording) = recorder.recording() {
            self.fed_to = self.engine.feed.append(recording);
            recorder.clear();
        }
        self.feed_nothing();
    }
}
