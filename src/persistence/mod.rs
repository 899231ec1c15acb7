//! When and where snapshots and the append-only log are written and loaded.

mod draft;
mod loading;
mod log;
mod progress;
mod snapshots;

pub use draft::{check_writable, remove_abandoned_drafts};
pub use loading::{LoadError, load_file, load_keys, verify_file, warn_if_over_limit};
pub use log::{Log, Manifest, Rewrite, newer_than_snapshot, open_for_append};
pub use progress::Loading;
pub use snapshots::{Next, Snapshots};
