//! Strings.

mod counters;
mod get;
mod ranges;
pub mod set;
