//! Redis's wire protocol: requests in, replies out.

mod memo;
mod reader;
mod reply;
#[cfg(test)]
mod tests;

pub use memo::Memo;
pub use reader::{Limits, Reader};
pub use reply::{Protocol, Reply};
