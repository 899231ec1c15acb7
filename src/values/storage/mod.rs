//! What the collections are built from.
//!
//! A small collection is [`Item`]s in one [`Buffer`]; a large one is a [`Table`].

mod buffer;
mod dense;
mod index;
mod item;
mod names;
mod packed;
mod page;
mod table;

pub use buffer::Buffer;
pub use item::{Element, Item, integer_width, read_integer};
pub use packed::{Packed, Row};
pub use table::Table;

/// The size for blocks of which a collection has many. Nine fill one of mimalloc's 64 KB pages,
/// where only seven of 8 KB fit beside its header.
pub const PAGE_FILLING_BLOCK: usize = 7 * 1024;
