//! The doctor finds what ails a cache, and nothing in a healthy one.

use std::process::Command;

use serde_json::Value;

use crate::support::{Client, TestServer};

pub fn findings(client: &mut Client) -> Vec<Value> {
    client.check(&[("CACHE.DOCTOR START", "OK")]);
    let report = std::iter::repeat_with(|| client.call("CACHE.DOCTOR STEP")).find(|it| it != "nil");
    let report: Value = serde_json::from_str(&report.unwrap()).unwrap();
    report["findings"].as_array().unwrap().clone()
}

#[track_caller]
fn assert_healthy(client: &mut Client) {
    assert_eq!(findings(client), [] as [Value; 0]);
}

/// Asserts the one finding's severity, summary and cure.
#[track_caller]
fn assert_finds(client: &mut Client, expected: [&str; 3]) {
    let findings = findings(client);
    let brief = |it: &Value| ["severity", "summary", "cure"].map(|field| it[field].clone());
    assert_eq!(findings.iter().map(brief).collect::<Vec<_>>(), [expected]);
}

/// Runs a command once for each number, which stands in for `#`.
fn repeat(client: &mut Client, times: usize, line: &str) {
    client.pipeline((0..times).map(|index| line.replace('#', &index.to_string())));
}

fn cures(client: &mut Client) -> Vec<Value> {
    findings(client)
        .iter()
        .map(|it| it["cure"].clone())
        .collect()
}

fn stampede(crowd: &mut [Client], key: &str) {
    all(crowd, &format!("GET {key}"));
    all(crowd, &format!("SET {key} v EX 600"));
}

fn crowd(server: &TestServer, size: usize) -> Vec<Client> {
    (0..size).map(|_| server.client()).collect()
}

fn all(crowd: &mut [Client], line: &str) {
    crowd.iter_mut().for_each(|client| _ = client.call(line));
}

/// Gives the exit status of `cachesrv doctor`, and all that it printed.
fn doctor(server: &TestServer, args: &[&str], password: &str) -> (i32, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_cachesrv"))
        .args([
            "doctor",
            "--port",
            &server.addresses()[0].port().to_string(),
        ])
        .args(args)
        .env("REDISCLI_AUTH", password)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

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
    repeat(client, 1900, "SET product:1# v EX 600");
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
fn without_tracking_only_a_scan_finds_anything_and_the_report_says_so() {
    let server = TestServer::with(&[("doctor-tracking", "no")]);
    let client = &mut server.client();
    stampede(&mut crowd(&server, 12), "product:42");
    client.call("SETNX lock:1 me");
    assert_healthy(client);
    assert!(doctor(&server, &[], "").1.contains("doctor-tracking off"));
    client.call("CONFIG SET doctor-tracking yes");
    stampede(&mut crowd(&server, 12), "product:43");
    assert_eq!(findings(client)[0]["kind"], "stampede");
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

#[test]
fn a_lock_without_a_ttl_is_found_even_after_its_release() {
    let server = TestServer::start();
    let client = &mut server.client();
    let summary = "The lock lock:order:7 was taken with no TTL";
    let cure = "SET lock:order:7 <token> NX PX 30000";
    for take in ["SETNX lock:order:7 me", "SET lock:order:7 me NX"] {
        client.call(take);
        assert_finds(client, ["serious", summary, cure]);
        client.call("DEL lock:order:7");
        assert_finds(client, ["warning", summary, cure]);
    }
    client.call("CONFIG RESETSTAT");
    repeat(client, 3, "SETNX nightly-job me");
    let evidence = findings(client)[0]["evidence"].to_string();
    assert!(
        evidence.contains("still held, and has been refused 2 times"),
        "{evidence}"
    );
}

#[test]
fn other_uses_of_nx_are_no_locks_without_a_ttl() {
    let server = TestServer::with(&[("cache-rule", "ruled:* default-ttl 60s")]);
    let client = &mut server.client();
    for line in [
        "SET payment:1 done NX EX 86400",
        "SET payment:1 done NX",
        "SETNX ruled:lock me",
        "SETNX visits 0",
        "INCR visits",
        &format!("SETNX page {}", "x".repeat(500)),
    ] {
        client.call(line);
    }
    assert_healthy(client);
    client.check(&[
        ("SETNX lock:1 me", "1"),
        ("EXPIRE lock:1 5", "1"),
        ("DEL lock:1", "1"),
    ]);
    // The doctor may come between the two commands.
    client.check(&[("SETNX lock:2 me", "1")]);
    assert_healthy(client);
}

#[test]
fn keys_that_expire_together_are_found_and_jitter_cures_them() {
    for (ttl, when) in [
        (30, "30 s"),
        (60, "60 s"),
        (600, "10 min"),
        (86_400, "24 h"),
    ] {
        let server = TestServer::start();
        let (client, fill) = (&mut server.client(), format!("SET shop:item:# v EX {ttl}"));
        client.call("SELECT 3");
        repeat(client, 2000, &fill);
        let summary = format!("2,000 shop:item:* keys will expire together, in {when}");
        assert_finds(
            client,
            ["warning", &summary, "cache-rule shop:item:* jitter 10%"],
        );
        client.call("CACHE.RULE SET shop:item:* jitter 10%");
        repeat(client, 2000, &fill);
        assert_healthy(client);
    }
}

#[test]
fn a_prefix_without_ttls_is_reported_only_while_it_grows() {
    let server = TestServer::start();
    let client = &mut server.client();
    repeat(client, 3000, "SET session:# v");
    let summary = "3,000 session:* keys have no TTL, and their number is growing";
    let cure = "cache-rule session:* default-ttl 86400s jitter 10%";
    assert_finds(client, ["warning", summary, cure]);
    server.advance_millis(600_000);
    repeat(client, 3000, "SET session:# rewritten");
    repeat(client, 400, "SET session:1:# brief EX 60");
    assert_healthy(client);
    repeat(client, 3000, "HSET cart:# item 1");
    let summary = "3,000 cart:* keys have no TTL, and their number is growing";
    assert_finds(client, ["warning", summary, "EXPIRE <key> 86400 NX"]);
}

#[test]
fn a_hot_key_with_a_short_ttl_is_found_among_other_hot_keys() {
    let server = TestServer::start();
    let client = &mut server.client();
    for (key, rest) in [
        ("feed:top", "news EX 2"),
        ("menu", "html EX 600"),
        ("rate:1", "7 EX 1"),
    ] {
        client.call(&format!("SET {key} {rest}"));
        repeat(client, 2000, &format!("GET {key}"));
    }
    let summary = "feed:top is hot, but lives for only about 2 s";
    assert_finds(
        client,
        [
            "warning",
            summary,
            "cache-rule feed:top stale 1s coalesce 500ms",
        ],
    );
    server.advance_millis(60_000);
    assert_healthy(client);

    // No rule protects a hash.
    client.call("CACHE.RULE SET feed:* stale 1s");
    client.pipeline(["HSET feed:new a 1", "EXPIRE feed:new 2"].map(String::from));
    repeat(client, 4000, "HGET feed:new a");
    assert_eq!(cures(client), ["EXPIRE feed:new 60"]);
}

#[test]
fn a_limit_that_will_refuse_writes_is_found() {
    let server = TestServer::start();
    let client = &mut server.client();
    repeat(client, 500, &format!("SET page:# {}", "x".repeat(2000)));
    let used = client.info("used_memory");
    let cure = "maxmemory-policy allkeys-adaptive";
    client.call(&format!("CONFIG SET maxmemory {}", 2 * used));
    assert_healthy(client);
    client.call("CONFIG SET maxmemory-policy volatile-lru");
    assert_finds(
        client,
        ["warning", "volatile-lru has nothing to evict", cure],
    );
    client.call(&format!("CONFIG SET maxmemory {}", used * 100 / 95));
    assert_finds(
        client,
        ["serious", "volatile-lru has nothing to evict", cure],
    );
    client.call("CONFIG SET maxmemory-policy noeviction");
    assert_finds(
        client,
        [
            "serious",
            "Memory is 95% full, and noeviction frees none",
            cure,
        ],
    );
    client.call(&format!("CONFIG SET {cure}"));
    assert_healthy(client);
}

#[test]
fn a_very_large_key_is_found() {
    let server = TestServer::start();
    let client = &mut server.client();
    client.call("SELECT 2");
    client.call("SETRANGE report 3145727 x");
    let summary = "report (database 2) is a string of 3 MB";
    assert_finds(
        client,
        ["warning", summary, "HSET <new key> <part> <value>"],
    );
    client.call("DEL report");
    repeat(client, 100, &format!("RPUSH log {}", "x ".repeat(1000)));
    let cure = "LTRIM log -10000 -1 after RPUSH, LTRIM log 0 9999 after LPUSH";
    assert_eq!(cures(client), [cure]);
    client.call("DEL log");
    repeat(client, 100, &format!("RPUSH log {}", "x".repeat(100_000)));
    let cure = cures(client)[0].clone();
    client.call(cure.as_str().unwrap().split(" after").next().unwrap());
    assert_healthy(client);
}

#[test]
fn the_subcommand_gates_a_job_and_shows_keys_as_text() {
    let server = TestServer::with(&[("requirepass", "secret")]);
    let (status, printed) = doctor(&server, &[], "");
    assert!(
        status == 1 && printed.contains("asks for a password"),
        "{printed}"
    );
    let (status, printed) = doctor(&server, &["--password", "secret"], "");
    assert!(status == 0 && printed.starts_with("All clear"), "{printed}");

    let client = &mut server.client();
    client.call("AUTH secret");
    client.call("SETRANGE blob 2000000 x");
    assert_eq!(doctor(&server, &[], "secret").0, 0);
    client.call("SETNX 'lock:\x1b[2J\n' me");
    let (status, printed) = doctor(&server, &[], "secret");
    assert_eq!(status, 3);
    assert!(
        printed.starts_with(r"SERIOUS  The lock lock:\x1b[2J\n was"),
        "{printed}"
    );
    assert!(!printed.contains('\x1b') && printed.contains("2 findings, 1 serious, in 2 keys"));

    let (status, printed) = doctor(&server, &["--json"], "secret");
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        (status, &report["findings"][1]["kind"]),
        (3, &"large-key".into())
    );
}

#[test]
fn a_step_needs_a_start() {
    let complaint = "ERR no checkup is under way. Try CACHE.DOCTOR START";
    TestServer::start()
        .client()
        .check(&[("CACHE.DOCTOR STEP", complaint)]);
}
