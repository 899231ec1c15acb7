//! What the collections are built from.
//!
//! A small collection is [`Item`]s in one [`Buffer`]; a large one is a [`Table`].

mod buffer;
mod dense;
mod index;
mod item;
mod names;
mod packed;
mod table;
mod text;

pub use buffer::Buffer;
pub use item::{Element, Item, integer_width, read_integer};
pub use packed::{Packed, Row};
pub use table::{Entry, Table};
pub use text::Text;
