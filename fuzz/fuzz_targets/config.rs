//! The readers of redis.conf and TOML: what CONFIG GET would print reads back as the same settings.

#![no_main]

use std::sync::LazyLock;

use cachesrv::offline::read_settings;

static DEFAULTS: LazyLock<Vec<(&str, Vec<u8>)>> = LazyLock::new(|| read_settings(b"").unwrap());

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(settings) = read_settings(file) else {
        return;
    };
    let changed = settings.iter().filter(|it| !DEFAULTS.contains(it));
    let printed: String = changed
        .map(|(name, value)| format!("{name} \"{}\"\n", value.escape_ascii()))
        .collect();
    match read_settings(printed.as_bytes()) {
        Ok(again) => assert!(again == settings, "reads as something else:\n{printed}"),
        Err(error) => panic!("{error}\n{printed}"),
    }
});
