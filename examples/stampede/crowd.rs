//! Many requests for one key at the same moment, against a private server.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use cachesrv::Server;

use super::strategies::{App, STALE_SECONDS, Strategy, TTL_SECONDS};

pub const ROW: &str = "the row";

pub struct Outcome {
    pub loads: usize,
    /// How long each request took.
    pub waits: Vec<Duration>,
}

pub struct Crowd {
    pub server: Server,
    strategy: Strategy,
    threads: usize,
    /// How many seconds the clock has been moved.
    now: u64,
}

impl Crowd {
    pub fn new(strategy: Strategy, threads: usize) -> Self {
        let server = Server::start_with(&[("cache-rule", strategy.rule)]).unwrap();
        server.freeze_clock();
        Self {
            server,
            strategy,
            threads,
            now: 0,
        }
    }

    /// Each thread makes one request, on a connection of its own. `query` is the database's work.
    pub fn rush(&self, query: impl Fn() + Sync) -> Outcome {
        let (loads, start) = (AtomicUsize::new(0), Barrier::new(self.threads));
        let load = || {
            loads.fetch_add(1, Relaxed);
            query();
            ROW.to_owned()
        };
        let client = redis::Client::open(self.server.url()).unwrap();
        let connect = |_| App {
            cache: client.get_connection().unwrap(),
            load: &load,
            now: self.now,
        };
        let apps: Vec<_> = (0..self.threads).map(connect).collect();
        let request = |mut app: App| {
            start.wait();
            let started = Instant::now();
            let (value, refresh) = (self.strategy.read)(&mut app).unwrap();
            let wait = started.elapsed();
            assert_eq!(value, ROW);
            refresh.map(|it| it(&mut app)).transpose().unwrap();
            wait
        };
        let waits = thread::scope(|scope| {
            let spawn = |app| scope.spawn(|| request(app));
            let threads: Vec<_> = apps.into_iter().map(spawn).collect();
            threads.into_iter().map(|it| it.join().unwrap()).collect()
        });
        Outcome {
            loads: loads.into_inner(),
            waits,
        }
    }

    /// A key that was just cached is wanted shortly before the end of its TTL, and just after.
    pub fn rush_as_key_ages(&mut self, query: impl Fn() + Sync) -> Outcome {
        self.pass_seconds(TTL_SECONDS - STALE_SECONDS / 2);
        let before = self.rush(&query);
        self.pass_seconds(STALE_SECONDS);
        let after = self.rush(&query);
        Outcome {
            loads: before.loads + after.loads,
            waits: [before.waits, after.waits].concat(),
        }
    }

    fn pass_seconds(&mut self, seconds: u64) {
        self.server.advance_clock(Duration::from_secs(seconds));
        self.now += seconds;
    }
}
