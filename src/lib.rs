//! A cache server that speaks Redis's protocol.

mod config;
mod heap;
mod number;
mod values;
mod words;
