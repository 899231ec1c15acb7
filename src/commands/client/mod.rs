//! CLIENT: a connection's name and modes, and its view of the others.

mod identity;
mod list;
mod pause;
mod switches;
mod tracking;

pub use identity::client_name;
