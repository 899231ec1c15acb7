//! When and where snapshots are written and loaded.

mod draft;
mod loading;
mod snapshots;

pub use draft::check_writable;
pub use loading::{LoadError, load, load_file, verify_file};
pub use snapshots::{Next, Snapshots};
