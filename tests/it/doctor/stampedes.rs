//! Stampedes, and the rules that are offered for them.

use super::*;

#[test]
fn a_stampede_is_reported_until_its_cure_is_in_place() {
    let server = TestServer::start();
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 30));
    all(crowd, "GET product:42");
    // The crowd is remembered through a flood of other misses.
    repeat(client, 20_000, "GET absent:#");
    server.advance_millis(120);
    all(crowd, "SET product:42 shoes EX 600");
    let summary = "product:42 was missed 30 times and rebuilt 30 times within 120 ms";
    let rule = "product:* stale 60s coalesce 500ms";
    assert_finds(client, ["serious", summary, &format!("cache-rule {rule}")]);
    client.check(&[(&format!("CACHE.RULE SET {rule}"), "OK")]);
    assert_healthy(client);
}

#[test]
fn a_cure_keeps_what_a_wider_rule_gives_and_time_or_resetstat_heals() {
    let server = TestServer::with(&[("cache-rule", "* jitter 5%")]);
    let client = &mut server.client();
    let stampede = |client: &mut Client| {
        repeat(client, 6, "GET page");
        server.advance_millis(2000);
        repeat(client, 6, "SET page html EX 600");
        let summary = "page was missed 6 times and rebuilt 6 times within 2 s";
        let cure = "cache-rule page stale 60s coalesce 4s jitter 5%";
        assert_finds(client, ["warning", summary, cure]);
        let advice = findings(client)[0]["advice"].to_string();
        assert!(advice.contains("above the rule for *:"), "{advice}");
    };
    stampede(client);
    server.advance_millis(3_600_000);
    assert_healthy(client);
    stampede(client);
    client.check(&[("CONFIG RESETSTAT", "OK")]);
    assert_healthy(client);
}

#[test]
fn a_cure_covers_keys_of_the_same_form_but_no_lock_or_session() {
    for (neighbour, key, pattern) in [
        ("user:7:lock", "user:42:cart", "user:*:cart"),
        (
            "product:7:lock:price",
            "product:42:price",
            "product:42:price",
        ),
        ("shop:item:7", "shop:item:a7f", "shop:item:*"),
        (":1:django.sessions.x1", ":1:homepage", ":1:homepage"),
        (":1:django.sessions.x1", ":1:page.GET.5d4", ":1:page.GET.*"),
        ("other", "550e8400-e29b", "550e8400-e29b"),
    ] {
        let server = TestServer::start();
        let client = &mut server.client();
        client.call(&format!("SET {neighbour} v EX 30"));
        repeat(client, 400, "SET product:#:session:x v EX 30");
        stampede(&mut crowd(&server, 6), key);
        let cure = format!("cache-rule {pattern} stale 60s coalesce 500ms");
        assert_eq!(cures(client), [cure]);
    }
}

#[test]
fn a_cure_spreads_no_present_rule_to_other_keys() {
    let server = TestServer::with(&[("cache-rule", "*:html stale 60s")]);
    let client = &mut server.client();
    repeat(client, 2000, "SET page:#:html v EX 600");
    read_often(client, "page:#:html");
    assert_eq!(
        cures(client),
        ["cache-rule page:*:html stale 60s jitter 10%"]
    );
}

#[test]
fn a_stampede_on_a_session_gets_no_rule() {
    let server = TestServer::start();
    stampede(&mut crowd(&server, 6), "session:42");
    let cure = "CACHE.GET session:42 STALE 60000 WAIT 500";
    assert_eq!(cures(&mut server.client()), [cure]);
}

#[test]
fn cures_for_the_same_keys_do_not_undo_each_other() {
    let server = TestServer::start();
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 6));
    repeat(client, 2000, "SET product:1# v EX 600");
    read_often(client, "product:1#");
    stampede(crowd, "product:42");
    stampede(&mut crowd[..5], "product:42:price");
    let cure = |pattern| format!("cache-rule {pattern} stale 60s coalesce 500ms jitter 10%");
    assert_eq!(
        cures(client),
        ["product:*", "product:*:price", "product:*"].map(cure)
    );
    let advice = findings(client)[1]["advice"].to_string();
    assert!(advice.contains("above the rule for product:*:"), "{advice}");
}

#[test]
fn a_stampede_that_a_rule_could_not_stop_calls_for_leases() {
    let server = TestServer::with(&[("cache-rule", "product:* coalesce 500ms")]);
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 12));
    all(crowd, "GETEX product:42");
    all(crowd, "SET product:42 v EX 600");
    client.call("CACHE.RULE SET product:* coalesce 1s");
    assert_eq!(cures(client), ["CACHE.GET product:42 STALE 60000 WAIT 500"]);
}

#[test]
fn a_stampede_on_a_slow_database_is_found() {
    let server = TestServer::start();
    let crowd = &mut crowd(&server, 10);
    all(crowd, "GET report");
    for client in crowd {
        server.advance_millis(1200);
        client.call("SET report v EX 600");
    }
    let summary = "report was missed 10 times and rebuilt 10 times within 12 s";
    let cure = "cache-rule report stale 60s coalesce 24s";
    assert_finds(&mut server.client(), ["serious", summary, cure]);
}

#[test]
fn a_stampede_that_was_prevented_is_not_reported() {
    let server = TestServer::with(&[("cache-rule", "ruled:* coalesce 60s")]);
    let (loader, crowd) = (&mut server.client(), &mut crowd(&server, 20));
    for read in ["GET ruled:1", "CACHE.GET leased:1 WAIT 60000"] {
        let key = read.split(' ').nth(1).unwrap();
        let answer = loader.call(read);
        crowd.iter_mut().for_each(|client| client.send(read));
        server.wait_for_blocked_clients(20);
        let fill = match answer.strip_prefix("[miss, nil, ") {
            Some(token) => format!("CACHE.SET {key} v {} EX 600", token.trim_end_matches(']')),
            None => format!("SET {key} v EX 600"),
        };
        loader.check(&[(&fill, "OK")]);
        crowd.iter_mut().for_each(|client| _ = client.receive());
        all(crowd, &format!("SET {key} updated EX 600"));
    }
    all(crowd, "GET locked:1");
    all(crowd, "SET lock:1 owner NX EX 10");
    loader.check(&[("SET locked:1 v EX 600", "OK")]);
    assert_healthy(loader);
}

#[test]
fn other_crowds_are_no_stampedes() {
    let server = TestServer::start();
    let (worker, crowd) = (&mut server.client(), &mut crowd(&server, 20));
    all(crowd, "GET visits");
    all(crowd, "INCR visits");

    all(crowd, "GET progress");
    repeat(worker, 20, "SET progress #");

    repeat(worker, 20, "GET job:7:progress");
    all(crowd, "SET job:7:progress further");

    all(crowd, "WATCH stock");
    all(crowd, "GET stock");
    for client in crowd.iter_mut() {
        let attempt = ["MULTI", "SET stock 1", "EXEC", "WATCH stock", "GET stock"];
        client.pipeline([attempt, attempt].concat().into_iter().map(String::from));
    }

    for _ in 0..20 {
        worker.pipeline(["GET churn", "SET churn v", "DEL churn"].map(String::from));
    }
    assert_healthy(worker);
}
