//! Under any fault, a transaction runs whole or not at all.

use super::{fired, with_faults};

const QUEUED: &str = "+OK\r\n+QUEUED\r\n+QUEUED\r\n";

#[test]
fn a_transaction_stays_whole_and_uses_one_of_times() {
    let aborted = "-EXECABORT Transaction discarded because of";
    let cases = [
        (
            "DELAY 5 KEY b",
            format!("{QUEUED}*2\r\n:1\r\n:1\r\n+OK\r\n"),
            "1",
        ),
        (
            "DELAY 5 COMMAND exec",
            format!("{QUEUED}*2\r\n:1\r\n:1\r\n+OK\r\n"),
            "1",
        ),
        (
            "ERROR 'OOM full'",
            format!("+OK\r\n-OOM full\r\n+QUEUED\r\n{aborted} previous errors.\r\n+OK\r\n"),
            "nil",
        ),
        (
            "ERROR 'OOM full' COMMAND exec",
            format!("{QUEUED}{aborted}: OOM full\r\n+OK\r\n"),
            "nil",
        ),
        (
            "DISCONNECT BEFORE KEY b",
            "+OK\r\n+QUEUED\r\n".into(),
            "nil",
        ),
        ("DISCONNECT BEFORE COMMAND exec", QUEUED.into(), "nil"),
        ("DISCONNECT AFTER", QUEUED.into(), "1"),
        ("DISCONNECT AFTER COMMAND exec", QUEUED.into(), "1"),
    ];
    for (fault, replies, value) in cases {
        let (server, mut control) = with_faults(&[fault]);
        let mut raw = server.raw();
        raw.send("MULTI\r\nINCR a\r\nINCR b\r\nEXEC\r\nQUIT\r\n");
        assert_eq!(raw.read_to_end(), replies, "{fault}");
        assert_eq!(fired(&server), [1], "{fault}");
        control.check(&[
            ("CACHE.FAULT CLEAR", "OK"),
            ("MGET a b", &format!("[{value}, {value}]")),
        ]);
    }
}

#[test]
fn a_queued_read_misses_when_it_runs() {
    let (_server, mut client) = with_faults(&["MISS TIMES 1"]);
    let requests = ["MULTI", "INCR n", "GET n", "INCR n", "GET n", "EXEC"];
    let replies = client.pipeline(requests.map(String::from));
    assert_eq!(replies[5], "[1, nil, 2, 2]");
}

#[test]
fn a_reply_that_is_to_be_lost_waits_for_exec_and_goes_with_discard() {
    let (server, mut control) = with_faults(&["DISCONNECT AFTER"]);
    let [mut kept, mut lost] = [server.raw(), server.raw()];
    for raw in [&mut kept, &mut lost] {
        raw.send("MULTI\r\nINCR n\r\n");
        raw.expect("+OK\r\n+QUEUED\r\n");
    }
    control.check(&[("CACHE.FAULT CLEAR", "OK")]);
    lost.send("EXEC\r\n");
    assert_eq!(lost.read_to_end(), "");
    kept.send("DISCARD\r\nMULTI\r\nINCR n\r\nEXEC\r\n");
    kept.expect("+OK\r\n+OK\r\n+QUEUED\r\n*1\r\n:2\r\n");
}
