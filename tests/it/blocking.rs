//! The blocking pops and moves of lists and sorted sets.

use std::thread;

use crate::support::{Client, TestServer};

/// Starts each command on a connection of its own, and waits until it has blocked.
fn block<const N: usize>(server: &TestServer, commands: [&str; N]) -> [Client; N] {
    let mut blocked = server.client().info("blocked_clients");
    commands.map(|command| {
        let mut client = server.client();
        client.send(command);
        blocked += 1;
        server.wait_for_blocked_clients(blocked);
        client
    })
}

#[test]
fn waiters_are_served_in_order_and_before_any_later_command() {
    let server = TestServer::with(&[("threads", "4")]);
    let waiters = block(
        &server,
        [
            "BLPOP other q 0",
            "BLMOVE q done LEFT LEFT 0",
            "BLMPOP 0 1 q LEFT COUNT 2",
            "BRPOP q 0",
        ],
    );
    let replies = server
        .client()
        .pipeline(["RPUSH q 1 2 3 4 5".into(), "LPOP q".into()]);
    assert_eq!(replies, ["5", "nil"]);
    assert_eq!(
        waiters.map(|mut it| it.receive()),
        ["[q, 1]", "2", "[q, [3, 4]]", "[q, 5]"]
    );

    let waiters = block(
        &server,
        ["BZPOPMAX z 0", "BZMPOP 0 1 z MIN COUNT 1", "BZPOPMIN z 0"],
    );
    let replies = server
        .client()
        .pipeline(["ZADD z 1 a 2 b 3 c".into(), "ZCARD z".into()]);
    assert_eq!(replies, ["3", "0"]);
    assert_eq!(
        waiters.map(|mut it| it.receive()),
        ["[z, c, 3]", "[z, [[a, 1]]]", "[z, b, 2]"]
    );
}

#[test]
fn a_move_wakes_the_waiters_of_its_destination() {
    let server = TestServer::with(&[("threads", "4")]);
    let waiters = block(
        &server,
        ["BLPOP c 0", "BRPOPLPUSH b c 0", "BRPOPLPUSH a b 0"],
    );
    server
        .client()
        .check(&[("LPUSH a job", "1"), ("EXISTS a b c", "0")]);
    assert_eq!(
        waiters.map(|mut it| it.receive()),
        ["[c, job]", "job", "job"]
    );
}

#[test]
fn a_move_to_the_wrong_type_fails_and_leaves_the_element() {
    let server = TestServer::start();
    let [mut mover] = block(&server, ["BRPOPLPUSH q text 0"]);
    server
        .client()
        .check(&[("SET text x", "OK"), ("LPUSH q job", "1"), ("LLEN q", "1")]);
    assert!(mover.receive().starts_with("WRONGTYPE"));
}

#[test]
fn a_waiter_sees_only_whole_transactions_and_its_own_type() {
    let server = TestServer::start();
    let [mut waiter] = block(&server, ["BLPOP q 0"]);
    let mut client = server.client();
    client.pipeline(["MULTI", "RPUSH q gone", "DEL q", "EXEC", "ZADD q 1 m"].map(String::from));
    client.check(&[("RPUSH new kept", "1"), ("RENAME new q", "OK")]);
    assert_eq!(waiter.receive(), "[q, kept]");
}

#[test]
fn a_waiter_keeps_its_priorities_when_a_transaction_feeds_several_keys() {
    let server = TestServer::start();
    let [mut waiter] = block(&server, ["BLPOP high low 0"]);
    let commands = ["MULTI", "RPUSH low later", "RPUSH high now", "EXEC"];
    server.client().pipeline(commands.map(String::from));
    assert_eq!(waiter.receive(), "[high, now]");
}

#[test]
fn a_waiter_that_has_left_takes_nothing() {
    let server = TestServer::start();
    let mut client = server.client();
    drop(block(&server, ["BLPOP q 0", "BRPOPLPUSH q done 0"]));
    assert_eq!(client.call("BLPOP q 0.02"), "nil");
    server.wait_for_blocked_clients(0);
    client.check(&[("RPUSH q job", "1"), ("LLEN q", "1")]);
}

#[test]
fn nothing_waits_inside_a_transaction() {
    let commands = [
        "MULTI",
        "BLPOP q 0",
        "BLMOVE q r LEFT LEFT 0",
        "BZPOPMIN z 0",
        "EXEC",
    ];
    let replies = TestServer::start()
        .client()
        .pipeline(commands.map(String::from));
    assert_eq!(replies[4], "[nil, nil, nil]");
}

#[test]
fn racing_consumers_get_each_element_exactly_once() {
    const JOBS: usize = 6000;
    const PRODUCERS: usize = 3;
    // The short timeouts make waits end just as elements arrive.
    let lists = [
        "BLPOP a b 0",
        "BRPOP b a 0.001",
        "BLMPOP 0.001 2 a b LEFT",
        "BLMOVE a done LEFT LEFT 0.001",
    ];
    let sorted_sets = [
        "BZPOPMIN a b 0",
        "BZPOPMIN b a 0.001",
        "BZMPOP 0.001 2 a b MIN",
    ];
    for (consumers, push) in [(&lists[..], "RPUSH KEY"), (&sorted_sets[..], "ZADD KEY 1")] {
        let server = TestServer::with(&[("threads", "4")]);
        let push_to = |key: &str, job: &str| format!("{} {job}", push.replace("KEY", key));
        let (sender, receiver) = std::sync::mpsc::channel();
        let mut jobs: Vec<usize> = thread::scope(|scope| {
            for command in consumers {
                let (mut client, sender) = (server.client(), sender.clone());
                scope.spawn(move || {
                    loop {
                        let reply = client.call(command);
                        if reply.contains("stop") {
                            break;
                        }
                        if let Some(job) = reply.split('#').nth(1) {
                            sender.send(job.parse().unwrap()).unwrap();
                        }
                    }
                });
            }
            for producer in 0..PRODUCERS {
                let mut client = server.client();
                scope.spawn(move || {
                    for job in (producer..JOBS).step_by(PRODUCERS) {
                        client.call(&push_to(["a", "b"][job % 2], &format!("#{job}#")));
                    }
                });
            }
            let next_job = |_| {
                receiver
                    .recv_timeout(std::time::Duration::from_secs(30))
                    .ok()
            };
            let jobs = (0..JOBS).map_while(next_job).collect();
            let stops = (0..consumers.len()).map(|n| push_to("a", &format!("stop{n}")));
            server.client().pipeline(stops);
            jobs
        });
        jobs.extend(receiver.try_iter());
        jobs.sort_unstable();
        assert!(jobs.into_iter().eq(0..JOBS), "{push}");
        assert_eq!(server.client().call("EXISTS a b"), "0");
    }
}

#[test]
fn an_error_that_ends_a_wait_is_counted_once() {
    let server = TestServer::start();
    let mut client = server.client();
    client.call("CACHE.GET leased");
    client.call("XGROUP CREATE stream group $ MKSTREAM");
    let waiters = block(
        &server,
        [
            "BLMOVE from to LEFT LEFT 0",
            "CACHE.GET leased WAIT 60000",
            "XREADGROUP GROUP group me BLOCK 0 STREAMS stream >",
        ],
    );
    for write in ["SET to x", "RPUSH from x", "RPUSH leased x", "SET stream x"] {
        client.call(write);
    }
    for mut waiter in waiters {
        assert!(waiter.receive().starts_with("WRONGTYPE"));
    }
    assert_eq!(client.info("total_error_replies"), 3);
}
