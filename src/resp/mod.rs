//! Redis's wire protocol: requests in, replies out.

mod reader;
mod reply;
#[cfg(test)]
mod tests;

pub use reader::{Limits, Reader};
pub use reply::{Protocol, Reply};
