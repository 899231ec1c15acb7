//! The version of Redis that cachesrv answers as.

/// The Redis whose commands we have: the last before arrays. Clients choose features by it.
pub const REDIS_VERSION: &str = "8.6.0";
/// The same, with a byte for each part.
pub const REDIS_VERSION_NUMBER: u32 = 0x08_06_00;
