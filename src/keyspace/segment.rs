//! One small hash table, with a note of where its deadlines are.
//!
//! A segment never grows by itself: when it is full, its table rehashes the entries into new ones.
#![allow(unsafe_code)]

use std::num::NonZero;
use std::ops::Range;

use hashbrown::HashTable;

use super::entry::Entry;
use super::key::KeyHash;
use crate::clock::{Millis, NEVER};
use crate::heap::block_size;

/// How many buckets share one earliest deadline.
const GROUP: usize = 16;

pub struct Segment {
    entries: HashTable<Entry>,
    /// Where hashbrown's control bytes are thought to be. It only ever aims a prefetch.
    controls: usize,
    /// No entry of a group is due before this. It may be too early, never too late.
    group_due: Box<[Millis]>,
    due: Millis,
    /// The buckets are cut into up to 128 stripes. One that holds a key with a TTL has its bit set.
    volatile_stripes: u128,
}

impl Segment {
    /// The most that 2,048 buckets hold. More would lengthen the pause of rehashing them; half
    /// as many make 8 KB blocks, of which mimalloc wastes one in each page of eight.
    pub const CAPACITY: usize = 1792;

    pub fn with_capacity(capacity: usize) -> Self {
        let entries = HashTable::with_capacity(capacity);
        let group_due = vec![NEVER; entries.num_buckets().div_ceil(GROUP)].into();
        Self {
            entries,
            controls: 0,
            group_due,
            due: NEVER,
            volatile_stripes: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn buckets(&self) -> usize {
        self.entries.num_buckets()
    }

    /// Deleted entries may leave marks that use up room too.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    /// The segment's own memory, without its entries'.
    pub fn size(&self) -> usize {
        block_size(self.entries.allocation_size()) + block_size(size_of_val(&*self.group_due))
    }

    #[inline]
    pub fn find(&self, hash: KeyHash, is_wanted: impl Fn(&Entry) -> bool) -> Option<usize> {
        self.entries.find_bucket_index(hash.0, is_wanted)
    }

    #[inline]
    pub fn get(&self, bucket: usize) -> Option<&Entry> {
        self.entries.get_bucket(bucket)
    }

    #[inline]
    pub fn get_mut(&mut self, bucket: usize) -> Option<&mut Entry> {
        self.entries.get_bucket_mut(bucket)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter()
    }

    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.entries.into_iter()
    }

    /// Adds an entry to a segment that is not full, and returns its bucket.
    #[inline]
    pub fn insert(&mut self, hash: KeyHash, entry: Entry) -> usize {
        let (due, is_volatile) = (entry.sweep_time(), entry.deadline().is_some());
        let slot = self
            .entries
            .insert_unique(hash.0, entry, |_| unreachable!("there is room"));
        let bucket = slot.bucket_index();
        // hashbrown lays its buckets out backwards from the control bytes.
        self.controls = std::ptr::from_ref(slot.get()).addr() + (bucket + 1) * size_of::<Entry>();
        self.note_due(bucket, due);
        if is_volatile {
            self.note_volatile(bucket);
        }
        bucket
    }

    #[inline]
    pub fn remove(&mut self, bucket: usize) -> Option<Entry> {
        Some(self.entries.get_bucket_entry(bucket).ok()?.remove().0)
    }

    #[inline]
    pub fn due(&self) -> Millis {
        self.due
    }

    #[inline]
    pub fn note_due(&mut self, bucket: usize, due: Millis) {
        if due != NEVER {
            let group = &mut self.group_due[bucket / GROUP];
            *group = due.min(*group);
            self.due = due.min(self.due);
        }
    }

    /// Notes that the key in `bucket` has a TTL.
    #[inline]
    pub fn note_volatile(&mut self, bucket: usize) {
        self.volatile_stripes |= 1 << (bucket >> self.stripe_bits());
    }

    /// The first stripe that may hold a key with a TTL in `bucket` or later.
    pub fn next_volatile_stripe(&self, bucket: usize) -> Option<Range<usize>> {
        let (bits, first) = (self.stripe_bits(), bucket >> self.stripe_bits());
        let later = NonZero::new(self.volatile_stripes.checked_shr(first as u32)?)?;
        let stripe = first + later.trailing_zeros() as usize;
        Some(stripe << bits..(stripe + 1) << bits)
    }

    /// Notes that the stripe of `bucket` has been found to hold no key with a TTL.
    pub fn forget_volatile(&mut self, bucket: usize) {
        self.volatile_stripes &= !(1 << (bucket >> self.stripe_bits()));
    }

    #[inline]
    fn stripe_bits(&self) -> u32 {
        (self.buckets().trailing_zeros()).saturating_sub(u128::BITS.ilog2())
    }

    /// Lists the buckets whose entries are due before `now`, and forgets those entries' deadlines:
    /// the caller removes each one or notes it again.
    pub fn take_due(&mut self, now: Millis, found: &mut Vec<usize>) {
        let entries = &self.entries;
        let in_group = |group: usize| {
            let buckets: Range<usize> = group * GROUP..(group + 1) * GROUP;
            buckets.filter_map(|bucket| Some((bucket, entries.get_bucket(bucket)?)))
        };
        for (group, _) in self
            .group_due
            .iter()
            .enumerate()
            .filter(|(_, due)| **due < now)
        {
            in_group(group).for_each(|(_, entry)| prefetch(entry.address()));
        }
        self.due = NEVER;
        for (group, group_due) in self.group_due.iter_mut().enumerate() {
            if *group_due < now {
                *group_due = NEVER;
                for (bucket, entry) in in_group(group) {
                    match entry.sweep_time() {
                        due if due < now => found.push(bucket),
                        due => *group_due = due.min(*group_due),
                    }
                }
            }
            self.due = self.due.min(*group_due);
        }
    }

    #[inline]
    pub fn homes(&self) -> Homes {
        Homes {
            controls: self.controls,
            mask: self.buckets() - 1,
        }
    }

    /// Where an insert of `hash` will most likely note its deadline.
    #[inline]
    pub fn address_of_due(&self, hash: KeyHash) -> usize {
        let group = self.homes().bucket(hash) / GROUP;
        self.group_due.as_ptr().wrapping_add(group).addr()
    }
}

/// Where a segment's lookups begin.
pub struct Homes {
    controls: usize,
    mask: usize,
}

impl Homes {
    /// Those of the control byte and of the bucket's last byte.
    #[inline]
    pub fn addresses(&self, hash: KeyHash) -> [usize; 2] {
        let home = self.bucket(hash);
        let bucket = self.controls.wrapping_sub(home * size_of::<Entry>() + 1);
        [self.controls.wrapping_add(home), bucket]
    }

    #[inline]
    fn bucket(&self, hash: KeyHash) -> usize {
        hash.0 as usize & self.mask
    }
}

/// Asks the processor to take a cache line over from whichever core has it, for a write.
#[inline(always)]
pub fn prefetch_for_write(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a hint that cannot fault and changes nothing. Processors without it ignore it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(address);
}

/// Asks the processor to load a cache line. Any address will do.
#[inline(always)]
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(std::ptr::without_provenance(address), _MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that cannot fault, and it changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If hashbrown changes its layout, lookups stay right but prefetches go astray.
    #[test]
    fn prefetches_aim_at_the_right_bucket() {
        let mut segment = Segment::with_capacity(Segment::CAPACITY);
        assert_eq!(segment.buckets(), 2048);
        for home in [700, 5, 300] {
            let hash = KeyHash(0xabcd << 40 | home as u64);
            assert_eq!(segment.insert(hash, Entry::from_string(b"k", b"v")), home);
        }
        let slot = std::ptr::from_ref(segment.get(5).unwrap()).addr();
        let last_byte = slot + size_of::<Entry>() - 1;
        assert_eq!(last_byte, segment.homes().addresses(KeyHash(5))[1]);
    }
}
