//! CLIENT: a connection's name and modes, and its view of the others.

mod identity;
mod list;

pub use identity::client_name;
