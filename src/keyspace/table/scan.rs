//! Visiting a table's entries in the order of their positions.

use super::{Table, segment_index};
use crate::keyspace::segment::{Segment, prefetch};
use crate::keyspace::{Entry, KeyHash};

/// The rest of one segment, sorted by position.
///
/// Buckets are in no such order, so finding the next ten keys means hashing all of a segment's.
/// Whoever keeps this between steps does that once. It is checked at each use.
#[derive(Default)]
pub struct ScanOrder {
    /// The table's shape and inserts, and the segment. A removal only leaves a bucket empty.
    made_for: Option<(u64, u64, usize)>,
    from: u32,
    /// Positions and their buckets.
    places: Vec<(u32, u32)>,
}

impl ScanOrder {
    fn sort(&mut self, segment: &Segment, from: u32) {
        segment.iter().for_each(|entry| prefetch(entry.address()));
        let places = (0..segment.buckets()).filter_map(|bucket| {
            let position = KeyHash::of(segment.get(bucket)?.key()).position();
            (position >= from).then_some((position, bucket as u32))
        });
        self.from = from;
        self.places.clear();
        self.places.extend(places);
        self.places.sort_unstable_by_key(|(position, _)| *position);
    }

    /// The first `count` places from a position on, and whether there are more. Keys at one
    /// position must go out together, as no cursor lies between them.
    fn next(&self, from: u32, count: usize) -> (&[(u32, u32)], bool) {
        let ahead = &self.places[self.places.partition_point(|(at, _)| *at < from)..];
        let Some((last, _)) = ahead.get(count - 1) else {
            return (ahead, false);
        };
        let ties = ahead[count..].iter().take_while(|(at, _)| at == last);
        let len = count + ties.count();
        (&ahead[..len], len < ahead.len())
    }
}

impl Table {
    /// Visits the next `count` entries from `position` on, or fewer at the end of a segment.
    /// Returns the position to go on from, if there is one.
    pub fn scan<'a>(
        &'a self,
        position: u32,
        count: usize,
        visit: impl FnMut(&'a Entry),
    ) -> Option<u32> {
        self.scan_with(&mut ScanOrder::default(), position, count, visit)
    }

    /// The same for a scan in small steps.
    pub fn scan_with<'a>(
        &'a self,
        order: &mut ScanOrder,
        position: u32,
        count: usize,
        visit: impl FnMut(&'a Entry),
    ) -> Option<u32> {
        let index = segment_index(&self.starts, position);
        let segment = self.segments.get(index)?;
        let start = index.checked_sub(1).map_or(0, |it| self.starts[it]);
        let end = self.starts.get(index).copied();
        if position == start && count >= segment.len() {
            segment.iter().for_each(|entry| prefetch(entry.address()));
            segment.iter().for_each(visit);
            return end;
        }

        let current = Some((self.shape, self.inserts, index));
        if order.made_for != current || position < order.from {
            order.sort(segment, position);
            order.made_for = current;
        }
        let (places, has_more) = order.next(position, count);
        let entries = (places.iter()).filter_map(|(_, bucket)| segment.get(*bucket as usize));
        entries.clone().for_each(|entry| prefetch(entry.address()));
        entries.for_each(visit);
        match places.last() {
            Some((last, _)) if has_more => Some(last + 1),
            _ => end,
        }
    }
}
