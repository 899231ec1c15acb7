//! The collection types, as plain data structures.

pub mod bits;
pub mod geo;
pub mod hash;
pub mod hyperloglog;
pub mod lcs;
pub mod list;
pub mod set;
pub mod sorted_set;
mod storage;
pub mod stream;
#[cfg(test)]
mod testing;
mod value;

pub use storage::Element;
pub use value::{Kind, Value};
