//! Stale windows and jitter.

use crate::clock::Millis;
use crate::keyspace::Entry;

/// Whether the entry is in the last `window` of its TTL. The first half of a TTL is always fresh,
/// or a short-lived key would be due for reloading as soon as it was written.
#[inline]
pub fn is_stale(entry: &Entry, window: Millis, now: Millis) -> bool {
    let is_near = |deadline: Millis| deadline - now <= window.min(entry.lifetime() / 2);
    window > 0 && entry.deadline().is_some_and(is_near)
}

/// The same for a TTL that may have grown by up to `percent` per cent. The window is widened by the
/// most that can have been added, so it opens `window` before the TTL that was asked for, or sooner.
pub fn is_stale_despite_jitter(entry: &Entry, window: Millis, percent: u8, now: Millis) -> bool {
    let shortest_asked = entry.lifetime() * 100 / (100 + Millis::from(percent));
    // The lifetime is rounded down by up to an eighth.
    let most_added = (entry.lifetime() - shortest_asked) * 9 / 8;
    let is_near = |deadline| deadline - now <= window.min(shortest_asked / 2) + most_added;
    entry.deadline().is_some_and(is_near)
}

/// A deadline whose TTL has grown by a random 0 to `percent` per cent.
pub fn jittered(deadline: Millis, percent: u8, now: Millis) -> Millis {
    match deadline.saturating_sub(now).saturating_mul(percent.into()) / 100 {
        most @ 1.. => deadline.saturating_add(rand::random_range(0..=most)),
        _ => deadline,
    }
}
