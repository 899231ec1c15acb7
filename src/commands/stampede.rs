//! Leases and rules.
