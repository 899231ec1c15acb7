//! Connections that send one request at a time share a task. None may notice.

use std::thread;

use crate::support::{Client, Raw, TestServer, eventually};

/// A client that has sent enough lone requests to share a task.
fn seated(server: &TestServer) -> Client {
    let mut client = server.client();
    (0..40).for_each(|_| client.check(&[("EXISTS nothing", "0")]));
    client
}

fn seated_raw(server: &TestServer) -> Raw {
    let mut raw = server.raw();
    for _ in 0..40 {
        raw.send("PING\r\n");
        raw.expect("+PONG\r\n");
    }
    raw
}

#[test]
fn each_gets_its_own_replies_while_it_moves_in_and_out() {
    let server = TestServer::with(&[("threads", "2")]);
    thread::scope(|scope| {
        for number in 0..20 {
            let mut client = server.client();
            scope.spawn(move || {
                client.call(&format!("SELECT {}", number % 3));
                for count in 1..=200 {
                    let count = count.to_string();
                    client.check(&[(&format!("INCR n{number}"), &count)]);
                    if count.ends_with("00") || count.ends_with("30") {
                        client.check(&[(&format!("GETRANGE n{number} 0 -1"), &count)]);
                    }
                }
            });
        }
    });
}

#[test]
fn a_script_keeps_none_of_its_neighbours_from_killing_it() {
    let server = TestServer::with(&[("threads", "1"), ("busy-reply-threshold", "10")]);
    let (mut runner, mut neighbour) = (seated(&server), seated(&server));
    runner.send("EVAL 'while true do end' 0");
    eventually(|| neighbour.call("GET k").starts_with("BUSY"));
    neighbour.check(&[("SCRIPT KILL", "OK")]);
    assert!(runner.receive().starts_with("ERR Script killed"));
}

#[test]
fn waits_timeouts_and_kills_reach_a_connection_that_shares_a_task() {
    let server = TestServer::start();
    let (mut loader, mut waiter) = (seated(&server), seated(&server));
    assert!(loader.call("CACHE.GET k").starts_with("[miss"));
    waiter.check(&[("CACHE.GET k WAIT 5", "[busy, nil, nil]")]);

    let mut waiter = seated(&server);
    waiter.send("CACHE.GET k WAIT 60000");
    server.wait_for_blocked_clients(1);
    loader.check(&[("SET k v", "OK")]);
    assert_eq!(waiter.receive(), "[hit, v, nil]");

    let _victim = seated(&server);
    loader.call("CLIENT KILL TYPE normal");
    eventually(|| loader.info("connected_clients") == 1);
}

#[test]
fn messages_reach_a_connection_wherever_it_has_moved() {
    let server = TestServer::start();
    let (mut subscriber, mut publisher) = (server.resp3_client(), server.client());
    subscriber.send("SUBSCRIBE news");
    subscriber.receive();
    for request in ["EXISTS k", "KEYS k", "EXISTS k"] {
        (0..40).for_each(|_| drop(subscriber.call(request)));
        for message in ["first", "second"] {
            publisher.check(&[(&format!("PUBLISH news {message}"), "1")]);
            assert!(subscriber.receive().contains(message));
        }
    }
}

#[test]
fn a_reply_that_the_socket_cannot_hold_arrives_whole_and_holds_nobody_up() {
    let server = TestServer::with(&[("threads", "1")]);
    let (mut slow, mut neighbour) = (seated_raw(&server), seated(&server));
    neighbour.check(&[("SETRANGE big 19999999 x", "20000000")]);
    slow.send("GET big\r\n");
    slow.expect("$20000000\r\n");
    (0..40).for_each(|_| neighbour.check(&[("EXISTS big", "1")]));
    slow.send("PING\r\n");
    slow.stop_sending();
    assert!(slow.read_to_end() == "\0".repeat(19_999_999) + "x\r\n+PONG\r\n");
}

/// A read that fills its buffer may have left bytes behind, and no new event tells of them.
#[test]
fn requests_about_as_long_as_a_read_buffer_are_answered() {
    let server = TestServer::start();
    let mut raw = seated_raw(&server);
    for buffer in [16 * 1024, 64 * 1024] {
        for length in buffer - 40..buffer {
            let key = "k".repeat(length);
            raw.send(format!("*2\r\n$6\r\nEXISTS\r\n${length}\r\n{key}\r\n"));
            raw.expect(":0\r\n");
        }
    }
}

#[test]
fn stopping_the_server_closes_them() {
    let server = TestServer::start();
    let mut raw = seated_raw(&server);
    drop(server);
    assert_eq!(raw.read_to_end(), "");
}

#[test]
fn a_pipeline_of_one_command_is_checked_request_by_request() {
    let server = TestServer::start();
    let mut client = server.client();
    let requests = ["GET a", "GET a", "GET a b", "GET a"].map(String::from);
    let arity = "ERR wrong number of arguments for 'get' command";
    assert_eq!(client.pipeline(requests), ["nil", "nil", arity, "nil"]);

    client.call("ACL SETUSER default resetkeys ~a");
    let replies = client.pipeline(["GET a", "GET a", "GET b"].map(String::from));
    assert!(replies[2].starts_with("NOPERM"), "{replies:?}");
}
