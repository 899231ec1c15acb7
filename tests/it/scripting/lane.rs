//! Connections that run scripts share a task. None may notice.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use crate::support::{Client, TestServer, eventually};

fn in_lane(server: &TestServer) -> Client {
    let mut client = server.client();
    assert_eq!(client.eval("return 1"), "1");
    client
}

#[test]
fn each_gets_its_own_replies_while_it_moves_in_and_out() {
    let server = TestServer::with(&[("threads", "3")]);
    thread::scope(|scope| {
        for number in 0..12 {
            let mut client = server.client();
            scope.spawn(move || {
                let script = format!(r#"EVAL 'return redis.call("incr", KEYS[1])' 1 n{number}"#);
                let plain = format!("INCR n{number}");
                // Some stay in the lane, some leave it, and some have time to join a group.
                for count in 1..=200 {
                    let is_script = count % (1 + 2 * number) == 0;
                    let request = if is_script { &script } else { &plain };
                    client.check(&[(request, &count.to_string())]);
                }
            });
        }
    });
}

#[test]
fn a_script_keeps_none_of_its_neighbours_from_killing_it() {
    for threads in ["1", "3"] {
        let server = TestServer::with(&[("threads", threads), ("busy-reply-threshold", "10")]);
        let mut clients = [(); 3].map(|()| in_lane(&server));
        for _ in 0..6 {
            let [runner, neighbour, killer] = &mut clients;
            runner.send("EVAL 'while true do end' 0");
            eventually(|| neighbour.eval("return 1").starts_with("BUSY"));
            // This wakes the runner's connection while its script runs.
            runner.send("EVAL 'return 2' 0");
            killer.check(&[("SCRIPT KILL", "OK")]);
            assert!(runner.receive().starts_with("ERR Script killed"));
            assert_eq!(runner.receive(), "2");
            clients.rotate_left(1);
        }
    }
}

#[test]
fn a_group_that_the_lane_serves_outlasts_a_script_that_runs_too_long() {
    for threads in ["1", "3"] {
        let server = TestServer::with(&[("threads", threads), ("busy-reply-threshold", "10")]);
        let [mut runner, mut killer, mut reader] = [(); 3].map(|()| in_lane(&server));
        for _ in 0..4 {
            (0..40).for_each(|_| reader.check(&[("GET k", "nil")]));
            runner.check(&[("EVAL 'return 1' 0", "1")]);
            runner.send("EVAL 'while true do end' 0");
            eventually(|| reader.call("GET k").starts_with("BUSY"));
            killer.check(&[("SCRIPT KILL", "OK")]);
            assert!(runner.receive().starts_with("ERR Script killed"));
        }
    }
}

#[test]
fn a_reply_is_not_lost_behind_a_script_that_runs_too_long() {
    let server = TestServer::with(&[("threads", "1"), ("busy-reply-threshold", "50")]);
    let [mut slow, mut quick, mut runner] = [(); 3].map(|()| in_lane(&server));
    // The other two become ready together while this one runs.
    slow.send("EVAL 'for i = 1, 1e5 do end' 0");
    quick.send("EVAL 'return 1' 0");
    runner.send("EVAL 'while true do end' 0");
    let reply = quick.receive();
    assert!(reply == "1" || reply.starts_with("BUSY"), "{reply}");
}

#[test]
fn others_are_served_while_the_lane_never_runs_dry() {
    for threads in ["1", "2"] {
        let server = TestServer::with(&[("threads", threads)]);
        let is_done = AtomicBool::new(false);
        let script = r#"EVAL 'for i = 1, 1e4 do end return redis.call("incr", "n")' 0"#;
        thread::scope(|scope| {
            for mut client in [(); 4].map(|()| in_lane(&server)) {
                let is_done = &is_done;
                scope.spawn(move || {
                    for _ in (0..1000).take_while(|_| !is_done.load(Relaxed)) {
                        client.pipeline(vec![script.into(); 20]);
                    }
                });
            }
            let mut client = server.client();
            eventually(|| client.call("GET n") != "nil");
            let counts = (0..20).map(|_| client.call("GET n").parse::<u32>().unwrap());
            let last = counts.max();
            is_done.store(true, Relaxed);
            assert!(last < Some(4 * 1000 * 20), "it waited for all the scripts");
        });
    }
}

#[test]
fn waits_timeouts_messages_and_kills_reach_a_connection_in_the_lane() {
    let server = TestServer::start();
    let [mut pusher, mut waiter, mut subscriber] = [(); 3].map(|()| in_lane(&server));
    waiter.check(&[("BLPOP list 0.005", "nil")]);
    waiter.send("BLPOP list 60");
    server.wait_for_blocked_clients(1);
    subscriber.check(&[("SUBSCRIBE news", "[subscribe, news, 1]")]);
    pusher.eval(r#"redis.call("rpush", "list", "x") redis.call("publish", "news", "y")"#);
    assert_eq!(waiter.receive(), "[list, x]");
    assert_eq!(subscriber.receive(), "[message, news, y]");

    drop(subscriber);
    pusher.call("CLIENT KILL TYPE normal");
    eventually(|| pusher.info("connected_clients") == 1);
}

#[test]
fn stopping_the_server_closes_them() {
    let server = TestServer::start();
    let mut clients = [(); 8].map(|()| server.raw());
    for client in &mut clients {
        client.send("EVAL 'return 1' 0\r\n");
        client.expect(":1\r\n");
    }
    drop(server);
    for client in &mut clients {
        assert_eq!(client.read_to_end(), "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_lane_takes_no_descriptors_before_the_first_script() {
    let mut server = crate::cli::Process::start(&[]);
    let mut client = server.client();
    let folder = format!("/proc/{}/fd", server.child.id());
    let pipes = || {
        let files = std::fs::read_dir(&folder).unwrap().flatten();
        let targets = files.flat_map(|file| file.path().read_link());
        (targets.filter(|it| it.to_string_lossy().starts_with("pipe:"))).count()
    };
    client.check(&[("PING", "PONG")]);
    let before = pipes();
    assert_eq!(client.eval("return 1"), "1");
    assert_eq!(pipes(), before + 4);
}
