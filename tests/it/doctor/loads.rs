//! Loads that go unsaved, and what each rule has done.

use serde_json::json;

use super::*;

#[test]
fn a_stampede_whose_fills_are_refused_is_found() {
    for fill in [
        "SET :1:item:7 v NX EX 300",
        "SET :1:item:7 v NX",
        "SETNX :1:item:7 v",
    ] {
        let server = TestServer::start();
        let crowd = &mut crowd(&server, 12);
        all(crowd, "GET :1:item:7");
        server.advance_millis(200);
        for client in crowd {
            client.pipeline([fill, "GET :1:item:7"].map(String::from));
        }
        let summary = ":1:item:7 was missed 12 times and rebuilt 12 times within 200 ms";
        let cure = "cache-rule :1:item:* stale 60s coalesce 500ms";
        assert_finds(&mut server.client(), ["serious", summary, cure]);
    }
}

#[test]
fn a_crowd_that_looks_before_it_locks_is_no_stampede() {
    let server = TestServer::start();
    let crowd = &mut crowd(&server, 12);
    for (key, pause) in [("leader:1", 1), ("lock:1", 200)] {
        all(crowd, &format!("GET {key}"));
        server.advance_millis(pause);
        all(crowd, &format!("SET {key} me NX EX 30"));
    }
    assert_healthy(&mut server.client());
}

#[test]
fn a_hammered_missing_row_is_found_until_it_is_written() {
    let server = TestServer::start();
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 20));
    for _ in 0..3 {
        all(crowd, "GET :1:product:404");
        all(crowd, "GET :1:maintenance");
        server.advance_millis(1000);
    }
    let summary = ":1:product:404 is missed again and again, and never written";
    let cure = "SET :1:product:404 <placeholder> EX 30";
    assert_finds(client, ["warning", summary, cure]);
    crowd[0].call(cure);
    assert_healthy(client);
    client.call("DEL :1:product:404");
    assert_healthy(client);
}

#[test]
fn a_denylist_gets_no_placeholder_which_would_deny() {
    let server = TestServer::start();
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 20));
    for _ in 0..3 {
        all(crowd, "EXISTS revoked:55");
        all(crowd, "GET jwt:blacklist:9f2c");
        server.advance_millis(1000);
    }
    assert_healthy(client);
}

#[test]
fn polling_for_a_result_is_no_missing_row() {
    let server = TestServer::start();
    let client = &mut server.client();
    for _ in 0..100 {
        client.call("GET result:7");
        server.advance_millis(100);
    }
    assert_healthy(client);
}

#[test]
fn a_load_that_outlasts_coalesce_is_found_with_its_length() {
    let server = TestServer::with(&[("cache-rule", "report* coalesce 5ms jitter 5%")]);
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 12));
    all(crowd, "GET report:1");
    server.advance_millis(1200);
    all(crowd, "SET report:1 v NX EX 600");
    let rule = "report* coalesce 2500ms jitter 5%";
    assert_eq!(cures(client), [format!("cache-rule {rule}")]);
    let finding = &findings(client)[0];
    assert_eq!(finding["kind"], "slow-load");
    let cause = "the load took 1.2 s, and its rule's coalesce is 5 ms";
    assert!(finding["evidence"].to_string().contains(cause), "{finding}");
    client.call(&format!("CACHE.RULE SET {rule}"));
    assert_healthy(client);
}

#[test]
fn slow_loads_with_no_crowd_are_found_once_they_recur() {
    let server = TestServer::with(&[("cache-rule", "report:* coalesce 500ms")]);
    let client = &mut server.client();
    for id in 0..3 {
        assert_healthy(client);
        client.call(&format!("GET report:{id}"));
        server.advance_millis(700);
        client.call(&format!("SET report:{id} v EX 600"));
    }
    let summary = "Loads of report:* outlast the rule's coalesce of 500 ms";
    assert_finds(
        client,
        ["warning", summary, "cache-rule report:* coalesce 1s"],
    );
}

#[test]
fn a_rule_that_overlooks_the_apps_prefix_is_corrected() {
    for prefix in [":1:", "shop:1:", "cache:"] {
        let server = TestServer::with(&[("cache-rule", "product:* stale 60s")]);
        let client = &mut server.client();
        assert_healthy(client);
        repeat(client, 3, &format!("SET {prefix}product:# v EX 600"));
        let summary = "The rule for product:* applies to no key";
        let rule = format!("{prefix}product:* stale 60s");
        assert_finds(client, ["warning", summary, &format!("cache-rule {rule}")]);
        client.call(&format!("CACHE.RULE SET {rule}"));
        assert_healthy(client);
    }
}

#[test]
fn other_unused_rules_are_explained_but_not_pointed_at_state() {
    let rules = "lock:* jitter 0%\nuser:* jitter 5%\nuser:*:cart stale 9s\nsession:* stale 9s";
    let server = TestServer::with(&[("cache-rule", rules)]);
    let client = &mut server.client();
    client.call("SET user:1:cart v");
    repeat(client, 100, "SET :1:session:# v");
    assert_eq!(
        cures(client),
        ["cache-rule user:*:cart stale 9s", "SCAN 0 COUNT 100"]
    );
    let advice = findings(client)[0]["advice"].to_string();
    assert!(advice.contains("above the rule for user:*:"), "{advice}");
}

#[test]
fn every_rule_is_shown_with_its_counts_to_those_who_may_see_them() {
    let server = TestServer::with(&[("cache-rule", "page:* stale 60s\n\"idle\\x1b\" jitter 5%")]);
    let client = &mut server.client();
    client.call("SET page:1 v EX 600");
    client.call("SET :1:idle\x1b v");
    server.advance_millis(590_000);
    repeat(client, 5, "GET page:1");
    let expected = json!({"rule": "page:* stale 60s", "matches": 6, "loads_saved": 4});
    assert_eq!(report(client)["rules"][0], expected);
    assert_eq!(report(client)["rules"][1]["matches"], 0);
    let printed = doctor(&server, &[], "").1;
    let table = "MATCHES  LOADS SAVED  RULE\n            6            4  page:* stale 60s\n";
    assert!(
        printed.contains(table) && !printed.contains('\x1b'),
        "{printed}"
    );

    repeat(client, 100, "GET secret:1");
    for (rights, kinds) in [("~page:* +@all", 0), ("~* +@all -cache.rule", 1)] {
        client.check(&[(&format!("ACL SETUSER app reset on >pw {rights}"), "OK")]);
        let app = &mut server.client();
        app.check(&[("AUTH app pw", "OK")]);
        assert_eq!(report(app)["rules"], json!([]));
        assert_eq!(findings(app).len(), kinds, "{rights}");
    }
}
