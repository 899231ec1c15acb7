//! The latest commands that took long.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use crate::clock::Millis;

pub struct SlowCommand {
    pub finished_at: Millis,
    pub duration: Duration,
    pub words: Vec<Vec<u8>>,
    pub client_address: String,
    pub client_name: String,
}

/// What has entered the log, whether or not it is still there.
#[derive(Clone, Copy, Default)]
pub struct SlowTotals {
    pub count: u64,
    pub time: Duration,
    pub longest: Duration,
}

impl SlowTotals {
    fn add(&mut self, duration: Duration) {
        self.count += 1;
        self.time += duration;
        self.longest = self.longest.max(duration);
    }
}

#[derive(Default)]
pub struct SlowLog {
    next_id: u64,
    /// With their numbers, newest first.
    pub entries: VecDeque<(u64, SlowCommand)>,
    pub totals: SlowTotals,
    /// By the command's place in the table.
    pub totals_by_command: HashMap<usize, SlowTotals>,
}

impl SlowLog {
    pub fn reset_statistics(&mut self) {
        (self.totals, self.totals_by_command) = Default::default();
    }

    pub fn add(&mut self, id: usize, command: SlowCommand, capacity: usize) {
        self.totals.add(command.duration);
        self.totals_by_command
            .entry(id)
            .or_default()
            .add(command.duration);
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
