//! Tests that use a running server as a client would.

mod support;

mod access;
mod bitmaps;
mod blocking;
mod cli;
mod collections;
mod config;
mod connection;
mod debugging;
mod doctor;
mod embedding;
mod eviction;
mod expiry;
mod geo;
mod hashes;
mod http;
mod hyperloglog;
mod keys;
mod limits;
mod lists;
mod protocol;
mod pubsub;
mod scripting;
mod server;
mod sets;
mod snapshots;
mod sort;
mod sorted_sets;
mod stampede;
mod streams;
mod strings;
mod swap_faults;
mod tls;
mod tracking;
mod transactions;
