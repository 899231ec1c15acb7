//! LATENCY, and the percentiles in INFO.

use crate::support::TestServer;

#[test]
fn a_histogram_counts_each_call_that_ran_once() {
    let server = TestServer::start();
    let mut client = server.resp3_client();
    client.pipeline((0..100).map(|n| format!("GET {n}")));
    client.pipeline(
        [
            "GET",
            "MULTI",
            "GET a",
            "EXEC",
            "EVAL 'redis.call([[get]], 1)' 0",
        ]
        .map(String::from),
    );
    let histogram = client.call("LATENCY HISTOGRAM GET unknown");
    assert!(
        histogram.starts_with("{get: {calls: 102, histogram_usec: {"),
        "{histogram}"
    );
    assert!(histogram.ends_with(": 102}}}"), "{histogram}");

    client.call("CONFIG SET latency-tracking-info-percentiles 99.5");
    assert!(
        client
            .call("INFO latencystats")
            .contains("\nlatency_percentiles_usec_get:p99.5=")
    );
    assert!(
        client
            .call("LATENCY HISTOGRAM config")
            .starts_with("{config|set: {calls: 1,")
    );
    client.check(&[
        ("CONFIG SET latency-tracking no", "OK"),
        ("CONFIG RESETSTAT", "OK"),
        ("GET a", "nil"),
        ("LATENCY HISTOGRAM", "{}"),
    ]);
}

#[test]
fn the_monitor_keeps_the_spikes_while_it_is_on() {
    let server = TestServer::with(&[("enable-debug-command", "yes")]);
    let mut client = server.client();
    client.check(&[
        ("DEBUG SLEEP 0.002", "OK"),
        ("LATENCY LATEST", "[]"),
        ("CONFIG SET latency-monitor-threshold 1", "OK"),
        ("DEBUG SLEEP 0.002", "OK"),
        ("DEBUG SLEEP 0.002", "OK"),
    ]);
    server.advance_millis(1000);
    client.call("DEBUG SLEEP 0.002");
    client.call("CONFIG SET latency-monitor-threshold 0");
    assert!(client.call("LATENCY LATEST").starts_with("[[command, "));
    assert_eq!(
        client
            .call("LATENCY HISTORY command")
            .matches("], [")
            .count(),
        1
    );
    assert_eq!(client.call("LATENCY GRAPH command").lines().count(), 3);
    client.check(&[
        ("LATENCY RESET command other", "1"),
        ("LATENCY HISTORY command", "[]"),
        (
            "LATENCY GRAPH command",
            "ERR No samples available for event 'command'",
        ),
    ]);
}
