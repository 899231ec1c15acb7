//! The HTTP port. tests/dashboard has the page in a browser, and the metrics under promtool.

mod activity;
mod figures;

use std::net::SocketAddr;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{Client, Raw, TestServer, eventually};

struct Site {
    server: TestServer,
    address: SocketAddr,
}

impl Site {
    fn with(settings: &[(&str, &str)]) -> (Self, Client) {
        let server = TestServer::with(&[&[("http-port", "0")], settings].concat());
        let mut client = server.client();
        let setting = client.call("CONFIG GET http-port");
        let port = setting.trim_matches(|it: char| !it.is_ascii_digit());
        let address = format!("127.0.0.1:{port}").parse().unwrap();
        (Self { server, address }, client)
    }

    /// Sends a request's first line and headers, and gives the status and the whole response.
    fn send(&self, line: &str, headers: &str) -> (u16, String) {
        let mut socket = Raw::connect(self.address);
        socket.send(format!("{line} HTTP/1.1\r\n{headers}\r\n\r\n"));
        let response = socket.read_to_end();
        (response[9..12].parse().unwrap(), response)
    }

    #[track_caller]
    fn get(&self, path: &str) -> String {
        let (status, response) = self.send(&format!("GET {path}"), "Host: localhost");
        assert_eq!(status, 200, "{response}");
        response.split_once("\r\n\r\n").unwrap().1.into()
    }

    fn get_as(&self, path: &str, credentials: &str) -> (u16, String) {
        let credentials = BASE64_STANDARD.encode(credentials);
        let headers = format!("Host: localhost\r\nAuthorization: Basic {credentials}");
        self.send(&format!("GET {path}"), &headers)
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path)).unwrap()
    }
}

fn search(text: &str) -> String {
    format!("/api/keys?{}", BASE64_STANDARD.encode(text))
}

#[test]
fn it_is_off_and_on_loopback_by_default() {
    TestServer::start().client().check(&[
        ("CONFIG GET http-port", "[http-port, ]"),
        ("CONFIG GET http-bind", "[http-bind, 127.0.0.1 -::1]"),
    ]);
}

#[test]
fn metrics_have_the_exporters_names() {
    let (site, mut client) = Site::with(&[("maxmemory", "10mb")]);
    assert!(
        site.get("/metrics")
            .contains("\nredis_db_keys{db=\"db0\"} 0\n")
    );
    for line in ["SET a 1 EX 60", "GET a", "GET a", "GET b"] {
        client.call(line);
    }
    client.call("EVAL 'return {err = ARGV[1]}' 0 'A\"}\\B oops'");
    let metrics = site.get("/metrics");
    for line in [
        "redis_up 1",
        "# TYPE redis_keyspace_hits_total counter",
        "redis_keyspace_hits_total 2",
        "redis_keyspace_misses_total 1",
        "redis_total_error_replies 1",
        "redis_total_blocking_keys 0",
        "redis_db_keys_with_expiring_items{db=\"db0\"} 0",
        "redis_connected_clients 1",
        "redis_memory_max_bytes 10485760",
        "redis_commands_total{cmd=\"get\"} 3",
        "redis_db_keys_expiring{db=\"db0\"} 1",
        "redis_db_avg_ttl_seconds{db=\"db0\"} 60",
        "redis_errors_total{err=\"A\\\"}_B\"} 1",
        "cachesrv_leases_granted_total 0",
        "# TYPE redis_latency_percentiles_usec summary",
        "redis_latency_percentiles_usec_count{cmd=\"get\"} 3",
        "# TYPE redis_commands_latencies_usec histogram",
        "redis_commands_latencies_usec_bucket{cmd=\"get\",le=\"+Inf\"} 3",
    ] {
        assert!(
            metrics.lines().any(|it| it == line),
            "no {line} in {metrics}"
        );
    }
}

#[test]
fn looking_changes_nothing() {
    let (site, mut client) = Site::with(&[]);
    client.call("SET a 1");
    site.server.advance_millis(9000);
    let counters = || {
        let metrics = site.get("/metrics");
        let lines = metrics
            .lines()
            .filter(|it| it.contains("_total") && !it.contains("cpu"));
        // Bytes are counted after the reply has left.
        lines
            .filter(|it| !it.contains("net_"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let idle = client.call("OBJECT IDLETIME a");
    assert_ne!(idle, "0");
    let before = counters();
    for path in [
        "/",
        "/health",
        "/api/vitals",
        "/api/checkup",
        "/api/tail?1:",
        "/api/rules",
        "/api/slowlog",
        "/api/clients",
        &search("a"),
        &search("b"),
    ] {
        site.get(path);
    }
    assert_eq!(counters(), before);
    client.check(&[("OBJECT IDLETIME a", &idle)]);
}

#[test]
fn a_checkup_shows_prefixes_expiries_and_hot_keys() {
    let (site, mut client) = Site::with(&[]);
    client.pipeline((0..10).map(|id| format!("SET user:{id} v EX 100")));
    client.pipeline((0..40).map(|id| format!("GET user:{}", if id < 30 { 1 } else { id })));
    let checkup = site.json("/api/checkup");
    let figures = ["prefix", "keys", "hits", "misses"].map(|it| checkup["prefixes"][0][it].clone());
    assert_eq!(json!(figures), json!(["user:", 10, 30, 10]));
    assert_eq!(
        checkup["expiries"][2],
        json!({"within_ms": 300_000, "keys": 10})
    );
    assert_eq!(checkup["hot_keys"][0]["key"], "user:1");
    assert_eq!(checkup["findings"], json!([]));
}

#[test]
fn the_search_shows_type_ttl_and_value() {
    let (site, mut client) = Site::with(&[]);
    client.pipeline((0..200).map(|id| format!("SET user:{id} v{id} PX 5000")));
    for line in [
        "HSET t:h f v",
        "RPUSH t:l a b",
        "SADD t:s m",
        "XADD t:x 1-1 f v",
        "ZADD t:z 1.5 m 1e300 n",
    ] {
        client.call(line);
    }
    let found = site.json(&search("t:?"));
    let brief = |it: &Value| json!([it["type"], it["value"]]);
    assert_eq!(
        found["keys"]
            .as_array()
            .unwrap()
            .iter()
            .map(brief)
            .collect::<Value>(),
        json!([
            ["hash", "f: v"],
            ["list", "a\nb"],
            ["set", "m"],
            ["stream", "1-1  f: v"],
            ["zset", "m: 1.5\nn: 1e+300"]
        ])
    );
    let found = site.json(&search("user:1"));
    let first = &found["keys"][0];
    assert_eq!(
        json!([first["key"], first["ttl_ms"], first["value"]]),
        json!(["user:1", 5000, "v1"])
    );
    assert_eq!(
        (found["keys"].as_array().unwrap().len(), &found["has_more"]),
        (50, &json!(true))
    );
    client.call("SET 'line\r\nbreak' v");
    let shown = r"line\r\nbreak";
    assert_eq!(site.json(&search(shown))["keys"][0]["key"], shown);
    site.server.advance_millis(5001);
    assert_eq!(site.json(&search("user:1"))["keys"], json!([]));
}

#[test]
fn a_password_guards_all_but_health() {
    let (site, mut client) = Site::with(&[]);
    client.call("CONFIG SET requirepass se:cret");
    let status = |path: &str, credentials: &str| {
        let headers = format!("Host: localhost\r\nAuthorization: {credentials}");
        site.send(&format!("GET {path}"), &headers).0
    };
    for path in ["/", "/metrics", "/api/vitals", "/api/checkup", "/api/keys"] {
        let (refused, response) = site.send(&format!("GET {path}"), "Host: localhost");
        assert!(
            refused == 401 && response.contains("www-authenticate: Basic"),
            "{response}"
        );
        assert_eq!(status(path, "Bearer wrong"), 401);
        assert_eq!(status(path, "Basic !"), 401);
        assert_eq!(status(path, "Bearer se:cret"), 200);
        assert_eq!(status(path, "Basic ZGVmYXVsdDpzZTpjcmV0"), 200);
    }
    assert_eq!(site.get("/health"), "OK\n");
}

#[test]
fn foreign_hosts_and_pages_and_other_methods_are_refused() {
    let (site, _) = Site::with(&[("http-hosts", "cache.test")]);
    for (line, headers, status) in [
        ("GET /", "Host: 127.0.0.1:8080", 200),
        ("GET /", "Host: [::1]:8080", 200),
        ("GET /", "Host: CACHE.test:8080", 200),
        ("GET /", "Host: other.test", 403),
        ("GET /", "Host: localhost.other.test", 403),
        ("GET /", "Host: 192.0.2.1", 403),
        ("GET /", "Accept: */*", 403),
        (
            "GET /api/keys",
            "Host: localhost\r\nSec-Fetch-Site: cross-site",
            403,
        ),
        ("POST /", "Host: localhost", 405),
        ("HEAD /health", "Host: localhost", 200),
        ("GET /api/keys?!", "Host: localhost", 400),
        ("GET /health", "Accept: */*", 200),
        ("GET /metrics", "Accept: */*", 403),
        ("GET /nothing", "Host: localhost", 404),
    ] {
        assert_eq!(site.send(line, headers).0, status, "{line} {headers}");
    }
}

#[test]
fn a_head_that_is_too_long_or_never_ends_is_cut_off() {
    let (site, _) = Site::with(&[]);
    let start = "GET / HTTP/1.1\r\nHost: localhost\r\nCookie: ";
    let (mut long, mut slow) = (Raw::connect(site.address), Raw::connect(site.address));
    long.send(format!("{start}{}", "x".repeat(32 * 1024 - start.len())));
    long.expect("HTTP/1.1 431");
    slow.send(start);
    assert_eq!(slow.read_to_end(), "");
}

#[test]
fn health_fails_while_a_script_holds_the_server() {
    let (site, mut client) = Site::with(&[("busy-reply-threshold", "10")]);
    client.send("EVAL 'while true do end' 0");
    eventually(|| site.send("GET /health", "Host: localhost").0 == 503);
    site.server.client().check(&[("SCRIPT KILL", "OK")]);
    client.receive();
    assert_eq!(site.get("/health"), "OK\n");
}

#[test]
fn a_user_sees_only_what_its_rules_allow() {
    let (site, mut client) = Site::with(&[
        ("user", "app on >pw ~app:* %W~inbox:* +@all"),
        ("user", "scraper on >pw +info"),
    ]);
    client.call("MSET app:1 mine inbox:1 hidden secret:1 hidden");
    client.call("GET secret:2");
    let get = |path: &str, credentials: &str| site.get_as(path, credentials);
    assert_eq!(get("/metrics", "scraper:wrong").0, 401);
    assert_eq!(get("/metrics", "scraper:pw").0, 200);
    let log = client.call("ACL LOG");
    let entry = "count, 1, reason, auth, context, toplevel, object, HTTP, username, scraper";
    assert!(log.contains(entry) && !log.contains("wrong"), "{log}");
    assert_eq!(client.info("acl_access_denied_auth"), 1);
    assert_eq!(get("/api/checkup", "scraper:pw").0, 403);
    assert_eq!(get(&search(":1"), "scraper:pw").0, 403);
    assert!(site.get("/api/checkup").contains("secret:"));
    for path in ["/api/checkup", &search(":1")] {
        let shown = get(path, "app:pw").1;
        assert!(
            shown.contains("app:") && shown.contains("inbox:"),
            "{shown}"
        );
        assert!(
            !shown.contains("secret") && !shown.contains("hidden"),
            "{shown}"
        );
    }
    assert!(get(&search("app:1"), "app:pw").1.contains("mine"));
    assert!(!get(&search("secret:1"), "app:pw").1.contains("secret"));
}
