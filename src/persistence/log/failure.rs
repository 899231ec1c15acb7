//! While the log can't be written.
//!
//! Clients' writes are refused, and the feed keeps what the file lacks until a retry works. But a
//! primary's stream, expiry, eviction and messages for replicas go on. So past a limit the file is
//! given up, and the log fails until a rewrite has saved the data that those changes led to.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use tracing::{info, warn};

use super::Log;
use crate::engine::{Feed, Offset};
use crate::error::Error;

const MOST_UNWRITTEN_MB: Offset = 32;

impl Log {
    #[inline]
    pub fn is_failing(&self) -> bool {
        self.is_failing.load(Relaxed)
    }

    /// What a command is refused with while the log is failing.
    pub fn refusal(&self) -> Option<Error> {
        let cause = self.status().write_error.clone()?;
        let text = format!("MISCONF Errors writing to the AOF file: {cause}");
        Some(Error::coded(text))
    }

    pub(super) fn has_gap(&self) -> bool {
        self.files.lock().has_gap
    }

    pub(super) fn fail(&self, error: &io::Error) {
        let cause = error.to_string();
        // Redis gives the system's words alone.
        let cause = cause.split(" (os error").next().unwrap_or_default();
        let mut status = self.status();
        self.is_failing.store(true, Relaxed);
        if status.write_error.replace(cause.into()).is_none() {
            warn!("Can't write the append-only log: {cause}. Writes are refused until it works");
        }
    }

    /// Lets the feed forget what the file lacks, if that has become too much.
    pub(super) fn give_up_if_far_behind(&self, feed: &Feed) {
        let given_up = self.change_files(|files| {
            let current = &mut files.current;
            let file = current.take_if(|it| feed.end() - it.written() > MOST_UNWRITTEN_MB << 20);
            files.has_gap |= file.is_some();
            file
        });
        if given_up.is_some() {
            warn!(
                "The append-only log is over {MOST_UNWRITTEN_MB} MB behind, and stays as it is until \
                 a rewrite works. Only memory has the changes since it failed"
            );
            self.changed.notify_one();
        }
    }

    pub(super) fn recover(&self) {
        let mut status = self.status();
        if status.write_error.take().is_some() {
            info!("The append-only log can be written again");
        }
        self.is_failing.store(false, Relaxed);
    }
}
