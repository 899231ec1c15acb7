//! Strings.

mod bounded;
mod comparison;
mod counters;
mod get;
mod lcs;
mod ranges;
pub mod set;

pub use ranges::grow;
