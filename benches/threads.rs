//! How the engine scales from one thread to two, with no sockets in the way.
//!
//! It prints requests a second, one round on each line. `scripts/bench threads` sums them up.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use cachesrv::offline::OfflineServer;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const KEYS: u32 = 1_000_000;
const HOT_KEYS: u32 = 16;
const PIPELINE: usize = 32;
const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(250);

type Request = fn(u32) -> Vec<u8>;

fn get(key: u32) -> Vec<u8> {
    redis::cmd("GET")
        .arg(format!("key:{key:012}"))
        .get_packed_command()
}

fn set(key: u32) -> Vec<u8> {
    redis::cmd("SET")
        .arg(format!("key:{key:012}"))
        .arg(&[b'x'; 64])
        .arg("EX")
        .arg(3600)
        .get_packed_command()
}

fn batches(request: Request, keys: u32, seed: u64) -> Vec<Vec<u8>> {
    let mut rng = SmallRng::seed_from_u64(seed);
    let batch = |_| {
        (0..PIPELINE)
            .flat_map(|_| request(rng.random_range(0..keys)))
            .collect()
    };
    (0..KEYS as usize / PIPELINE).map(batch).collect()
}

/// Requests a second, with one thread for each load.
fn throughput(server: &OfflineServer, loads: &[Vec<Vec<u8>>]) -> f64 {
    let start = &Barrier::new(loads.len());
    let run = |worker: usize| {
        let mut client = server.connect(worker).unwrap();
        start.wait();
        let started = Instant::now();
        let batches = loads[worker]
            .iter()
            .cycle()
            .take_while(|_| started.elapsed() < ROUND);
        let sent = batches
            .map(|batch| assert_ne!(client.send(batch)[0], b'-'))
            .count();
        (sent * PIPELINE) as f64 / started.elapsed().as_secs_f64()
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..loads.len())
            .map(|it| scope.spawn(move || run(it)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    })
}

fn main() {
    let server = OfflineServer::new(&[("threads", "2")]).unwrap();
    let mut filler = server.connect(0).unwrap();
    (0..KEYS).for_each(|key| assert_eq!(filler.send(&set(key)), b"+OK\r\n"));

    for (keys, spread) in [
        (KEYS, "1M keys, uniform"),
        (HOT_KEYS, "16 hot keys"),
        (1, "one key"),
    ] {
        for (request, name) in [(get as Request, "GET"), (set, "SET EX")] {
            let loads = [batches(request, keys, 1), batches(request, keys, 2)];
            for _ in 0..ROUNDS {
                let round = json!({
                    "load": format!("{name}, {spread}"),
                    "one_thread": throughput(&server, &loads[..1]),
                    "two_threads": throughput(&server, &loads),
                });
                println!("{round}");
            }
        }
    }
}
