//! The append-only log's reader: an input is a manifest, and one of the files that it would name.
//! Cutting a file where the reader says must leave one that loads whole.

#![no_main]

use cachesrv::offline::read_manifest;
use cachesrv_fuzz::client::{Client, start_server};

/// These could run for ever, or reach another server.
const AVOIDED: [&str; 3] = ["eval", "fcall", "migrate"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    assert_ne!(read_manifest(input), Ok(0));
    let text = String::from_utf8_lossy(input).to_lowercase();
    if AVOIDED.iter().any(|name| text.contains(name)) {
        return;
    }
    let mut client = Client::connect(&start_server());
    let Ok(whole) = client.0.load_log(input) else {
        return;
    };
    client.for_each_key(|client, key| client.check_restores(key));
    let cut = &input[..whole as usize];
    assert_eq!(Client::connect(&start_server()).0.load_log(cut), Ok(whole));
});
