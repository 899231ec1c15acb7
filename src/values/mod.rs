//! The types of value, as plain data structures.

pub mod bits;
pub mod geo;
pub mod hash;
pub mod hyperloglog;
pub mod lcs;
pub mod list;
mod preview;
pub mod set;
mod simd;
pub mod sorted_set;
mod storage;
pub mod stream;
mod string;
#[cfg(test)]
mod testing;
mod value;

pub use preview::Preview;
pub use storage::Element;
pub use value::{Feature, Value, ValueType, Variant};
