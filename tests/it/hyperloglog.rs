//! Hyperloglog.
