//! Scripting.
