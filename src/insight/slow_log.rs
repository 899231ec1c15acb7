//! The latest commands that took long.

use std::collections::VecDeque;
use std::time::Duration;

use crate::clock::Millis;

pub struct SlowCommand {
    pub finished_at: Millis,
    pub duration: Duration,
    pub words: Vec<Vec<u8>>,
    pub client_address: String,
    pub client_name: String,
}

#[derive(Default)]
pub struct SlowLog {
    next_id: u64,
    /// With their numbers, newest first.
    pub entries: VecDeque<(u64, SlowCommand)>,
}

impl SlowLog {
    pub fn add(&mut self, command: SlowCommand, capacity: usize) {
        self.entries.push_front((self.next_id, command));
        self.entries.truncate(capacity);
        self.next_id += 1;
    }
}

/// A request cut down to a size that is safe to keep, with notes of what is left out.
pub fn abridge(request: &[&[u8]], most_words: usize, longest_word: usize) -> Vec<Vec<u8>> {
    let kept = if request.len() > most_words {
        most_words - 1
    } else {
        request.len()
    };
    let words = request[..kept]
        .iter()
        .map(|word| match word.split_at_checked(longest_word) {
            Some((start, rest @ [_, ..])) => {
                [start, format!("... ({} more bytes)", rest.len()).as_bytes()].concat()
            }
            _ => word.to_vec(),
        });
    let more = request.len() - kept;
    words
        .chain((more > 0).then(|| format!("... ({more} more arguments)").into()))
        .collect()
}
