//! Buffers that connections borrow while they have bytes in hand.
//!
//! An idle connection holds none, and the few in use stay warm in the processor's cache.

use std::cell::RefCell;

use crate::resp::Reader;

/// How many connections a thread may read before it runs any of them.
pub const READ_TOGETHER: usize = 16;
/// A thread keeps a buffer for each of those, but only a few that are not small.
const LARGE_SPARES: usize = 4;
const SMALL: usize = 64 * 1024;
const LARGEST_KEPT: usize = 1 << 20;

thread_local! {
    static READERS: RefCell<Vec<Reader>> = const { RefCell::new(Vec::new()) };
    static OUTPUTS: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

pub fn borrow_reader(reader: &mut Reader) {
    if reader.capacity() == 0 {
        *reader = READERS.with_borrow_mut(Vec::pop).unwrap_or_default();
    }
}

/// A read that fills its buffer has probably cut a pipeline in two, which costs a second write. So
/// the buffer grows, for whichever connection borrows it next.
pub fn widen_if_full(input: &mut Vec<u8>) {
    if input.len() == input.capacity() {
        input.reserve_exact(SMALL.saturating_sub(input.len()));
    }
}

pub fn return_reader(reader: &mut Reader) {
    if reader.is_empty() && reader.capacity() > 0 {
        let reader = std::mem::take(reader);
        READERS.with_borrow_mut(|spares| keep(spares, reader.capacity(), reader));
    }
}

pub fn borrow_output(output: &mut Vec<u8>) {
    if output.capacity() == 0 {
        *output = OUTPUTS.with_borrow_mut(Vec::pop).unwrap_or_default();
    }
}

/// Takes a buffer whose bytes have all been sent.
pub fn return_output(output: &mut Vec<u8>) {
    let mut output = std::mem::take(output);
    output.clear();
    OUTPUTS.with_borrow_mut(|spares| keep(spares, output.capacity(), output));
}

/// Drops the sent part of a buffer that has more to send, with the memory that a large one took.
pub fn drop_sent(output: &mut Vec<u8>, sent: usize) {
    output.drain(..sent);
    output.shrink_to(LARGEST_KEPT);
}

/// The memory behind a buffer. The room that a large one has yet to fill is untouched, and free.
pub fn footprint(len: usize, capacity: usize) -> usize {
    len.max(capacity.min(LARGEST_KEPT))
}

fn keep<T>(spares: &mut Vec<T>, capacity: usize, buffer: T) {
    let room = if capacity <= SMALL {
        READ_TOGETHER
    } else {
        LARGE_SPARES
    };
    if spares.len() < room && (1..=LARGEST_KEPT).contains(&capacity) {
        spares.push(buffer);
    }
}
