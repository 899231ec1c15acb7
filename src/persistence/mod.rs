//! When and where snapshots are written and loaded.

mod loading;
mod snapshots;

pub use loading::{LoadError, load, load_file};
pub use snapshots::{Next, Snapshots};
