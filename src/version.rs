//! The version of Redis that cachesrv answers as.

/// The Redis whose commands we have. Clients choose features by it.
pub const REDIS_VERSION: &str = "7.4.0";
/// The same, with a byte for each part.
pub const REDIS_VERSION_NUMBER: u32 = 0x07_04_00;
