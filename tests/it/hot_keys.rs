//! HOTKEYS.

use crate::support::TestServer;

#[test]
fn the_keys_with_the_most_traffic_come_first_until_the_time_is_up() {
    let server = TestServer::start();
    let mut client = server.client();
    client.check(&[
        ("HOTKEYS GET", "nil"),
        ("HOTKEYS START METRICS 1 NET COUNT 2 DURATION 5", "OK"),
    ]);
    let name = |n| match n % 100 {
        0 | 1 => "hot".into(),
        2 => "mid".into(),
        _ => format!("c{n}"),
    };
    client.pipeline((0..10_000).map(|n| format!("GET {}", name(n))));
    assert_eq!(client.info("hotkeys-tracking-active"), 1);
    server.advance_millis(6000);
    assert_eq!(client.info("hotkeys-tracking-active"), 0);
    client.check(&[("GET mid", "nil"), ("HOTKEYS STOP", "nil")]);
    let results = client.call("HOTKEYS GET");
    assert!(
        results.contains("collection-duration-ms, 5000,"),
        "{results}"
    );
    // A request has 22 bytes, and its reply 5.
    assert!(results.ends_with("[hot, 5400, mid, 2700]]]"), "{results}");
    client.check(&[
        ("HOTKEYS RESET", "OK"),
        ("HOTKEYS GET", "nil"),
        ("INFO hotkeys", "# Hotkeys\r\n"),
    ]);
}
