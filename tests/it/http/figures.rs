//! The page and the doctor show users' text as it is, and figures that hold.

use serde_json::{Value, json};

use super::{Site, search};
use crate::doctor::findings;

/// `aaaa`, `baaa`, …
fn word(index: usize) -> String {
    let letter = |place| char::from(b'a' + (index / 26_usize.pow(place) % 26) as u8);
    (0..4).map(letter).collect()
}

fn row<'a>(checkup: &'a Value, prefix: &str) -> &'a Value {
    let mut rows = checkup["prefixes"].as_array().unwrap().iter();
    rows.find(|it| it["prefix"] == prefix).expect(prefix)
}

#[test]
fn ordinary_text_is_not_escaped() {
    let (site, mut client) = Site::with(&[]);
    for text in [
        "नमस्ते",
        "น้ำ",
        "தமிழ்",
        "می\u{200c}خواهم\u{200f}",
        "👩\u{200d}💻❤\u{fe0f}",
        "10\u{a0}€",
        r"App\Models\User",
    ] {
        client.call(&format!("SET '{text}' '{text}'"));
        let found = &site.json(&search(text))["keys"][0];
        assert_eq!([&found["key"], &found["value"]], [text, text]);
    }
    client.call("SET 'bad\u{202e}\u{2066}\u{9b}\x1b' v");
    let found = &site.json(&search("bad"))["keys"][0];
    assert_eq!(found["key"], r"bad\u{202e}\u{2066}\u{9b}\x1b");
}

#[test]
fn long_text_is_cut_between_characters() {
    let (site, mut client) = Site::with(&[]);
    let (long, cut) = ("न".repeat(2000), |letters| "न".repeat(letters) + "…");
    client.call(&format!("SET {long} {long}"));
    client.call(&format!("RPUSH list {long}"));
    let found = &site.json(&search("न"))["keys"][0];
    assert_eq!([&found["key"], &found["value"]], [&cut(85), &cut(1365)]);
    assert_eq!(site.json(&search("list"))["keys"][0]["value"], cut(66));
    client.pipeline((0..10).map(|_| format!("GET {long}")));
    assert_eq!(site.json("/api/checkup")["hot_keys"][0]["key"], cut(85));
    let refusal = client.call(&format!("{long} {long}"));
    assert!(!refusal.contains('\u{fffd}'), "{refusal}");
}

#[test]
fn the_doctor_shows_text_as_it_is_in_its_cures_and_rules_too() {
    let (_site, mut client) = Site::with(&[("cache-rule", "नमस्ते:* stale 5s")]);
    client.call("SETNX lock:नमस्ते me");
    let finding = &findings(&mut client)[0];
    assert_eq!(
        finding["summary"],
        "The lock lock:नमस्ते was taken with no TTL"
    );
    assert_eq!(finding["cure"], "SET \"lock:नमस्ते\" <token> NX PX 30000");
    client.check(&[("CACHE.RULE LIST", "[\"नमस्ते:*\" stale 5s]")]);
}

#[test]
fn reads_after_a_burst_are_counted_exactly() {
    for (burst, pause) in [("SET burst:# v", 0), ("GET burst:#", 50)] {
        let (site, mut client) = Site::with(&[("threads", "1")]);
        client.pipeline((0..50).map(|id| format!("SET user:{id} v")));
        client.pipeline((0..60_000).map(|id| burst.replace('#', &id.to_string())));
        site.server.advance_millis(pause);
        (0..100).for_each(|id| _ = client.call(&format!("GET user:{id}")));
        let checkup = site.json("/api/checkup");
        let users = row(&checkup, "user:");
        assert_eq!([&users["hits"], &users["misses"]], [50, 50], "{burst}");
    }
}

#[test]
fn the_largest_prefixes_have_rows_and_the_rows_add_up() {
    for tiny_prefixes in [100, 2700, 20_000] {
        let (site, mut client) = Site::with(&[("threads", "1")]);
        client.pipeline((0..tiny_prefixes).map(|index| format!("SET {}:1 v", word(index))));
        for (prefix, keys, size) in [
            ("video", 1, 2 << 20),
            ("image", 1, 1 << 20),
            ("sha256", 100, 2000),
            ("app2024", 100, 1000),
            ("small", 1000, 1),
        ] {
            let value = "x".repeat(size);
            client.pipeline((0..keys).map(|id| format!("SET {prefix}:{id} {value}")));
        }
        client.check(&[("SET plain v", "OK"), ("GET image:7", "nil")]);

        let checkup = site.json("/api/checkup");
        let rows = checkup["prefixes"].as_array().unwrap();
        let brief = |it: &Value| json!([it["prefix"], it["keys"]]);
        assert_eq!(
            Value::from_iter(rows[..5].iter().map(brief)),
            json!([
                ["video:", 1],
                ["image:", 1],
                ["sha256:", 100],
                ["app2024:", 100],
                ["small:", 1000]
            ])
        );
        assert_eq!((rows.len(), &rows[49]["prefix"]), (50, &Value::Null));
        assert_eq!(row(&checkup, "image:")["misses"], 1);
        assert_eq!(checkup["keys"], tiny_prefixes + 1203);
        let sum = |field| {
            rows.iter()
                .map(|it| it[field].as_u64().unwrap())
                .sum::<u64>()
        };
        assert_eq!(
            [&checkup["keys"], &checkup["bytes"]],
            [sum("keys"), sum("bytes")]
        );
    }
}

#[test]
fn a_word_with_many_different_numbers_is_one_prefix() {
    let (site, mut client) = Site::with(&[("threads", "1")]);
    client.pipeline((100..3100).map(|id| format!("SET user{id}:name v")));
    client.check(&[("MSET users:all v app2024:1 v app2025:1 v", "OK")]);
    let checkup = site.json("/api/checkup");
    for (prefix, keys) in [
        ("user", 3000),
        ("users:", 1),
        ("app2024:", 1),
        ("app2025:", 1),
    ] {
        assert_eq!(row(&checkup, prefix)["keys"], keys);
    }
    let finding = &findings(&mut client)[0];
    assert_eq!(
        finding["summary"],
        "3,000 user* keys have no TTL, and their number is growing"
    );
    let cure = finding["cure"].as_str().unwrap();
    assert!(cure.contains(" user[0-9]* "), "{cure}");
}
