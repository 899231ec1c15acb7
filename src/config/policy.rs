//! The eviction policies and their names.

use std::fmt;

use super::formats::Named;

/// Which keys may be evicted at the memory limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    #[default]
    NoEviction,
    AllKeys(Ranking),
    /// Only keys with a TTL.
    Volatile(Ranking),
}

/// Which of those keys goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    Lru,
    /// Least recently modified: reads do not count.
    Lrm,
    Lfu,
    Random,
    /// The nearest to expiry. No name pairs it with [`Policy::AllKeys`].
    Ttl,
    Adaptive,
}

pub const POLICIES: Named<Policy> = Named(&[
    ("volatile-lru", Policy::Volatile(Ranking::Lru)),
    ("volatile-lfu", Policy::Volatile(Ranking::Lfu)),
    ("volatile-random", Policy::Volatile(Ranking::Random)),
    ("volatile-ttl", Policy::Volatile(Ranking::Ttl)),
    ("volatile-lrm", Policy::Volatile(Ranking::Lrm)),
    ("volatile-adaptive", Policy::Volatile(Ranking::Adaptive)),
    ("allkeys-lru", Policy::AllKeys(Ranking::Lru)),
    ("allkeys-lfu", Policy::AllKeys(Ranking::Lfu)),
    ("allkeys-random", Policy::AllKeys(Ranking::Random)),
    ("allkeys-lrm", Policy::AllKeys(Ranking::Lrm)),
    ("allkeys-adaptive", Policy::AllKeys(Ranking::Adaptive)),
    ("noeviction", Policy::NoEviction),
]);

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(POLICIES.name(*self).unwrap_or("allkeys-ttl"))
    }
}
