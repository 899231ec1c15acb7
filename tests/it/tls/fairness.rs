//! A client can move bytes faster than the server deciphers them, so its socket never runs dry.

use std::collections::HashSet;
use std::io::Write;
use std::thread;

use super::Files;

#[test]
fn others_are_served_while_a_blocked_client_of_scripts_keeps_sending() {
    // On a busy machine, the other client may sleep through its turns.
    assert!((0..10).any(|_| turns_beside_a_sender() > 12));
}

fn turns_beside_a_sender() -> usize {
    const SIZE: usize = 64 << 20;
    let files = Files::new();
    let server = files.serve(&[("threads", "1")]).unwrap();
    let [mut sender, mut other] = [(); 2].map(|()| files.connect(&server, Some(&files)));
    let list_sender = format!("CLIENT LIST ID {}", &sender.call("CLIENT ID").unwrap()[1..]);
    let blocking = "EVAL 'return 1' 0\r\nBLPOP list 0";
    assert_eq!(sender.call(blocking).unwrap(), ":1");
    // All of it is enciphered before any is sent.
    sender.0.conn.set_buffer_limit(None);
    (sender.0.conn.writer().write_all(&vec![b'x'; SIZE])).unwrap();

    let mut backlogs = HashSet::<usize>::new();
    thread::scope(|scope| {
        scope.spawn(|| sender.0.flush().unwrap());
        while !backlogs.contains(&SIZE) {
            let line = other.call(&list_sender).unwrap();
            let backlog = line.split(' ').find_map(|it| it.strip_prefix("qbuf="));
            backlogs.insert(backlog.unwrap().parse().unwrap());
        }
    });
    backlogs.len()
}
