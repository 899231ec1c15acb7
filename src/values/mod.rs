//! The collection types, as plain data structures.

pub mod hash;
pub mod list;
pub mod set;
pub mod sorted_set;
pub mod stream;
