//! A client of an offline server, and what must be true of the data after any input.

use cachesrv::offline::{OfflineClient, OfflineServer};

use crate::frame::Frame;
use crate::{encode, words};

const DATABASES: usize = 4;

pub fn start_server() -> OfflineServer {
    OfflineServer::new(&[
        ("threads", "1"),
        ("databases", &DATABASES.to_string()),
        ("test-clock", "yes"),
        // This bounds what SETRANGE, SETBIT and LCS may allocate.
        ("proto-max-bulk-len", "1mb"),
    ])
    .unwrap()
}

pub struct Client(pub OfflineClient);

impl Client {
    pub fn connect(server: &OfflineServer) -> Self {
        Self(server.connect(0).unwrap())
    }

    pub fn send(&mut self, request: &[impl AsRef<[u8]>]) -> Vec<Frame> {
        Frame::read_all(self.0.send(&encode(request)))
    }

    /// Runs a request that has exactly one reply.
    pub fn call(&mut self, request: &[impl AsRef<[u8]>]) -> Frame {
        let [reply] = self.send(request).try_into().expect("one reply");
        reply
    }

    pub fn must(&mut self, line: &str) -> Frame {
        let reply = self.call(&words(line));
        assert!(!matches!(reply, Frame::Error(_)), "{line}: {reply:?}");
        reply
    }

    pub fn used_memory(&mut self) -> usize {
        let stats = self.must("MEMORY STATS");
        stats
            .get("total.allocated")
            .unwrap()
            .text()
            .parse()
            .unwrap()
    }

    pub fn for_each_key(&mut self, mut visit: impl FnMut(&mut Self, &[u8])) {
        for db in 0..DATABASES {
            self.must(&format!("SELECT {db}"));
            for key in self.must("KEYS *").items() {
                visit(self, key.bytes());
            }
        }
    }

    /// A value that cannot be read back would stop the next start.
    pub fn check_restores(&mut self, key: &[u8]) {
        if let Frame::Text(payload) = self.call(&[&b"DUMP"[..], key]) {
            let reply = self.call(&[&b"RESTORE"[..], key, b"0", &payload, b"REPLACE"]);
            assert_eq!(reply, Frame::Text("OK".into()), "{}", key.escape_ascii());
        }
    }

    pub fn check_flush_returns_to(&mut self, used_memory: usize) {
        self.must("FLUSHALL");
        assert_eq!(self.used_memory(), used_memory, "memory after FLUSHALL");
    }
}
