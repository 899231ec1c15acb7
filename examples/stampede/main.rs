//! Compares five ways to meet a stampede: `cargo run --example stampede`.

mod crowd;
mod strategies;

use std::thread::sleep;
use std::time::Duration;

use crowd::{Crowd, Outcome};
use strategies::{LEASES, LOGICAL_EXPIRY, MUTEX, RULE, UNPROTECTED};

const THREADS: usize = 50;
const QUERY_TIME: Duration = Duration::from_millis(200);

fn main() {
    println!("{THREADS} threads want one key. The database takes {QUERY_TIME:?}.\n");
    println!(
        "| strategy               | cold key: loads |    p50 |    p99 | hot key expires: loads |    p50 |    p99 |"
    );
    println!(
        "| ---------------------- | --------------: | -----: | -----: | ---------------------: | -----: | -----: |"
    );
    for strategy in [UNPROTECTED, MUTEX, LOGICAL_EXPIRY, RULE, LEASES] {
        let name = strategy.name;
        let mut crowd = Crowd::new(strategy, THREADS);
        let cold = cells(crowd.rush(|| sleep(QUERY_TIME)));
        let hot = cells(crowd.rush_as_key_ages(|| sleep(QUERY_TIME)));
        println!("| {name:22} | {cold:>33} | {hot:>40} |");
    }
}

fn cells(Outcome { loads, mut waits }: Outcome) -> String {
    waits.sort();
    let [p50, p99] = [50, 99].map(|it| waits[(waits.len() * it).div_ceil(100) - 1].as_millis());
    format!("{loads} | {p50:3} ms | {p99:3} ms")
}
