//! Limiters and jobs' results get no advice that is meant for a cache.

use super::*;

/// One request after another through a limiter like Django REST Framework's.
fn read_and_rewrite(crowd: &mut [Client], key: &str, ttl: u32) {
    for client in crowd {
        client.call(&format!("GET {key}"));
        client.call(&format!("SET {key} history EX {ttl}"));
    }
}

#[test]
fn a_crowd_at_a_key_that_is_rewritten_after_a_hit_is_no_stampede() {
    let server = TestServer::start();
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 12));
    stampede(crowd, ":1:quota_anon_10.0.0.1");
    assert_eq!(findings(client).len(), 1);
    // Another key of the form is proof enough, and says nothing of other forms.
    read_and_rewrite(crowd, ":1:quota_anon_10.0.0.2", 60);
    assert_healthy(client);
    stampede(crowd, ":1:page_7");
    let cure = "cache-rule :1:page_* stale 60s coalesce 500ms";
    assert_eq!(cures(client), [cure]);
}

#[test]
fn a_limiter_that_has_had_no_hit_is_known_by_its_name() {
    let server = TestServer::start();
    stampede(&mut crowd(&server, 12), ":1:throttle_anon_10.0.0.1");
    assert_healthy(&mut server.client());
}

#[test]
fn a_stampede_on_keys_that_are_seldom_rewritten_is_reported_with_no_rule() {
    let server = TestServer::start();
    let (client, crowd) = (&mut server.client(), &mut crowd(&server, 12));
    stampede(crowd, "cart:1");
    read_and_rewrite(&mut crowd[..2], "cart:1", 600);
    repeat(client, 80, "GET cart:1");
    assert_eq!(cures(client), ["CACHE.GET cart:1 STALE 60000 WAIT 500"]);
}

#[test]
fn late_fills_and_updates_by_others_are_no_rewrites() {
    let server = TestServer::start();
    let (shared, updater) = (&mut server.client(), &mut server.client());
    for (key, misses) in [("product:1", 4), ("product:2", 12)] {
        repeat(shared, misses, &format!("GET {key}"));
        for _ in 0..misses {
            shared.call(&format!("SET {key} v EX 600"));
            shared.call(&format!("GET {key}"));
        }
        repeat(updater, 5, &format!("SET {key} new EX 600"));
    }
    let cure = "cache-rule product:* stale 60s coalesce 500ms";
    assert_eq!(cures(shared), [cure]);
}

#[test]
fn a_hot_limiter_with_a_short_window_gets_no_rule() {
    let server = TestServer::start();
    let crowd = &mut crowd(&server, 4);
    (0..100).for_each(|_| read_and_rewrite(crowd, "quota:7", 1));
    assert_healthy(&mut server.client());
}

#[test]
fn results_and_limiters_that_expire_together_get_no_jitter() {
    let result =
        "GET celery-task-meta-#; SETEX celery-task-meta-# 86400 done; GET celery-task-meta-#";
    let job = "HSET rq:job:# status queued; HGETALL rq:job:#; HGET rq:job:# status; \
               HSET rq:job:# status finished; EXPIRE rq:job:# 500; HGETALL rq:job:#";
    let log = "XADD out:# * v 1; EXPIRE out:# 500; XLEN out:#; XLEN out:#; XLEN out:#; XLEN out:#";
    let window = "INCR hits:#; EXPIRE hits:# 60";
    let counter = "SET n:# 0 EX 60; GET n:#; INCR n:#; GET n:#; INCR n:#; GET n:#; INCR n:#";
    let history = format!("SET q:# a EX 60{}", "; GET q:#; SET q:# b EX 60".repeat(4));
    for steps in [result, job, log, window, counter, &history] {
        let server = TestServer::start();
        let client = &mut server.client();
        let lines = |id: usize| {
            steps
                .split("; ")
                .map(move |it| it.replace('#', &id.to_string()))
        };
        client.pipeline((0..1000).flat_map(lines));
        assert_eq!(findings(client), [] as [Value; 0], "{steps}");
    }
}

#[test]
fn jitter_for_a_prefix_leaves_out_its_limiters() {
    let server = TestServer::start();
    let client = &mut server.client();
    read_and_rewrite(&mut crowd(&server, 5), ":1:quota_1", 600);
    repeat(client, 2000, "SET :1:quota_# v EX 600");
    repeat(client, 2000, "SET :1:page_# v EX 600");
    read_often(client, ":1:page_#");
    assert_eq!(cures(client), ["cache-rule :1:page_* jitter 10%"]);
}
