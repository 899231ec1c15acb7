//! Unordered distinct members.
