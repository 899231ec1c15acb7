//! Lua scripts and function libraries. `lua/` has the runtime, and `dispatch/script.rs` runs one.

mod eval;
mod functions;
