//! Pub/sub and keyspace notifications.

use std::thread;

use crate::support::{Client, TestServer, eventually};

#[test]
fn a_message_reaches_its_channel_and_matching_patterns() {
    let server = TestServer::start();
    let (mut subscriber, mut publisher) = (server.client(), server.client());
    subscriber.check(&[
        ("SUBSCRIBE news", "[subscribe, news, 1]"),
        ("PSUBSCRIBE n*", "[psubscribe, n*, 2]"),
        ("SSUBSCRIBE news", "[ssubscribe, news, 1]"),
    ]);
    publisher.check(&[
        ("PUBLISH news a", "2"),
        ("PUBLISH other b", "0"),
        ("SPUBLISH news c", "1"),
        ("PUBSUB CHANNELS", "[news]"),
        ("PUBSUB NUMSUB news other", "[news, 1, other, 0]"),
        ("PUBSUB NUMPAT", "1"),
    ]);
    for expected in [
        "[message, news, a]",
        "[pmessage, n*, news, a]",
        "[smessage, news, c]",
    ] {
        assert_eq!(subscriber.receive(), expected);
    }
    subscriber.check(&[
        ("UNSUBSCRIBE", "[unsubscribe, news, 1]"),
        ("UNSUBSCRIBE", "[unsubscribe, nil, 1]"),
    ]);
}

#[test]
fn only_resp3_runs_commands_while_subscribed() {
    let server = TestServer::start();
    let (mut old, mut new) = (server.client(), server.resp3_client());
    old.check(&[("SUBSCRIBE a", "[subscribe, a, 1]"), ("PING", "[pong, ]")]);
    assert!(
        old.call("GET k")
            .starts_with("ERR Can't execute 'get': only")
    );
    old.check(&[("RESET", "RESET"), ("GET k", "nil")]);
    new.check(&[
        ("SUBSCRIBE a", "[subscribe, a, 1]"),
        ("GET k", "nil"),
        ("PUBLISH a m", "1"),
    ]);
    assert_eq!(new.receive(), "[message, a, m]");
}

#[test]
fn a_transaction_cannot_subscribe_to_a_shard_channel() {
    TestServer::start().client().check(&[
        ("MULTI", "OK"),
        ("SSUBSCRIBE a", "QUEUED"),
        (
            "EXEC",
            "[ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client]",
        ),
    ]);
}

#[test]
fn a_subscriber_that_leaves_is_forgotten() {
    let server = TestServer::start();
    let (mut subscriber, mut other) = (server.client(), server.client());
    subscriber.call("SUBSCRIBE a");
    subscriber.call("PSUBSCRIBE *");
    drop(subscriber);
    eventually(|| other.info("pubsub_channels") + other.info("pubsub_patterns") == 0);
    other.check(&[("PUBLISH a m", "0")]);
}

#[test]
fn all_subscribers_see_concurrent_messages_in_one_order() {
    const EACH: usize = 300;
    let server = TestServer::with(&[("threads", "4")]);
    let mut subscribers = [server.client(), server.client()];
    subscribers
        .iter_mut()
        .for_each(|it| _ = it.call("SUBSCRIBE a"));
    thread::scope(|scope| {
        for name in ["x", "y", "z"] {
            let mut publisher = server.client();
            scope.spawn(move || {
                publisher.pipeline((0..EACH).map(|n| format!("PUBLISH a {name}{n}")))
            });
        }
    });
    let [first, second] =
        subscribers.map(|mut it| (0..3 * EACH).map(|_| it.receive()).collect::<Vec<_>>());
    assert_eq!(first, second);
    let of_one_publisher = first.into_iter().filter(|message| message.contains('x'));
    assert!(of_one_publisher.eq((0..EACH).map(|n| format!("[message, a, x{n}]"))));
}

fn listener(server: &TestServer, channel: &str) -> Client {
    let mut listener = server.client();
    listener.call(&format!("SUBSCRIBE {channel}"));
    listener
}

#[test]
fn notifications_name_the_key_and_the_event_for_the_chosen_classes() {
    let server = TestServer::with(&[("notify-keyspace-events", "KEg")]);
    let mut by_key = listener(&server, "__keyspace@2__:k");
    let mut by_event = listener(&server, "__keyevent@2__:del");
    let lines = [
        "SET k v",
        "DEL k",
        "SELECT 2",
        "DEL k",
        "SET k v",
        "EXPIRE k 9",
        "DEL k",
    ];
    server.client().pipeline(lines.map(String::from));
    assert_eq!(by_key.receive(), "[message, __keyspace@2__:k, expire]");
    assert_eq!(by_key.receive(), "[message, __keyspace@2__:k, del]");
    assert_eq!(by_event.receive(), "[message, __keyevent@2__:del, k]");
    by_event.check(&[("PING", "[pong, ]")]);
}

#[test]
fn a_key_that_nobody_reads_is_announced_when_it_expires() {
    let server = TestServer::with(&[("notify-keyspace-events", "Ex")]);
    let mut listener = listener(&server, "__keyevent@0__:expired");
    server.client().check(&[("SET session v EX 600", "OK")]);
    server.advance_millis(600_001);
    assert_eq!(
        listener.receive(),
        "[message, __keyevent@0__:expired, session]"
    );
}

#[test]
fn an_evicted_key_is_announced() {
    let server = TestServer::with(&[
        ("notify-keyspace-events", "Ee"),
        ("maxmemory-policy", "allkeys-lru"),
    ]);
    let mut listener = listener(&server, "__keyevent@0__:evicted");
    server
        .client()
        .check(&[("SET k v", "OK"), ("CONFIG SET maxmemory 1", "OK")]);
    assert_eq!(listener.receive(), "[message, __keyevent@0__:evicted, k]");
}

#[test]
fn nothing_lands_between_the_messages_of_a_transaction() {
    const CLIENTS: usize = 4;
    const ROUNDS: usize = 25;
    const PAIRS: usize = 40;
    let server = TestServer::with(&[("threads", "4"), ("notify-keyspace-events", "E$")]);
    let (mut subscriber, mut monitor) = (server.client(), server.client());
    subscriber.check(&[("PSUBSCRIBE *", "[psubscribe, *, 1]")]);
    monitor.check(&[("MONITOR", "OK")]);
    thread::scope(|scope| {
        for name in (0..CLIENTS).map(|it| format!("client{it}")) {
            let mut client = server.client();
            scope.spawn(move || {
                let pair = [format!("PUBLISH news {name}"), format!("SET {name} 1")];
                for _ in 0..ROUNDS {
                    client.call("MULTI");
                    client.pipeline(pair.iter().cloned().cycle().take(2 * PAIRS));
                    client.call("EXEC");
                }
            });
        }
    });
    for listener in [&mut subscriber, &mut monitor] {
        let sender = |line: String| {
            Some(
                line.split_once(" \"client")
                    .or(line.split_once(", client"))?
                    .1[..1]
                    .to_owned(),
            )
        };
        let mut senders = std::iter::repeat_with(|| listener.receive()).filter_map(sender);
        for _ in 0..CLIENTS * ROUNDS {
            let transaction: Vec<_> = senders.by_ref().take(2 * PAIRS).collect();
            assert!(
                transaction.iter().all(|it| *it == transaction[0]),
                "{transaction:?}"
            );
        }
    }
}
