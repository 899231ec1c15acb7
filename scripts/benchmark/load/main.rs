//! The load driver of `scripts/bench`, for what redis-benchmark can't do. It needs only `std`.
//!
//! ```text
//! load PORT send CONNECTIONS PIPELINE COUNT RATE WORD...
//! load PORT probe PER_MILLE
//! load PORT replay PIPELINE TRACE WORD...
//! load PORT fill RECORDS RATE
//! load PORT read-through RECORDS TRACE
//! ```
//!
//! It connects, prints `ready`, and starts at the first line on its input. It prints its result
//! when the work is done or more input comes, and holds its connections until the input ends. So
//! the caller can measure the work alone, and the driver never outlives the caller.

mod connection;
mod records;
mod template;

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use connection::{Connection, Reply};
use records::Records;
use template::Template;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROBE_INTERVAL: Duration = Duration::from_micros(200);

static STOP: AtomicBool = AtomicBool::new(false);

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        [
            port,
            "send",
            connections,
            pipeline,
            count,
            rate,
            ref words @ ..,
        ] => {
            let template = Template::parse(words)?;
            let (pipeline, count, rate) = (pipeline.parse()?, count.parse()?, rate.parse()?);
            session(port, connections.parse()?, |connections| {
                send(connections, &template, pipeline, count, rate)
            })
        }
        [port, "probe", per_mille] => {
            let per_mille = per_mille.parse()?;
            session(port, 1, |connections| probe(&mut connections[0], per_mille))
        }
        [port, "replay", pipeline, trace, ref words @ ..] => {
            let (template, pipeline) = (Template::parse(words)?, pipeline.parse()?);
            let keys = read_trace(trace)?;
            session(port, 1, |connections| {
                replay(&mut connections[0], &template, pipeline, &keys)
            })
        }
        [port, "fill", records, rate] => {
            let (records, rate) = (Records::read(records)?, rate.parse()?);
            session(port, 1, |connections| {
                records.fill(&mut connections[0], rate)
            })
        }
        [port, "read-through", records, trace] => {
            let (records, keys) = (Records::read(records)?, read_trace(trace)?);
            session(port, 1, |connections| {
                records.read_through(&mut connections[0], &keys)
            })
        }
        _ => Err("this program is run by scripts/bench".into()),
    }
}

fn read_trace(path: &str) -> Result<Vec<u64>> {
    let trace = fs::read_to_string(path)?;
    trace.lines().map(|key| Ok(key.parse()?)).collect()
}

fn session(
    port: &str,
    connections: usize,
    work: impl FnOnce(&mut [Connection]) -> Result<Vec<u64>>,
) -> Result<()> {
    let mut connections = (0..connections)
        .map(|_| Connection::open(port.parse()?))
        .collect::<Result<Vec<_>>>()?;
    println!("ready");
    io::stdin().read_line(&mut String::new())?;
    let input = thread::spawn(|| {
        for _ in io::stdin().lines() {
            STOP.store(true, Ordering::Relaxed);
        }
        STOP.store(true, Ordering::Relaxed);
    });
    println!("{:?}", work(&mut connections)?);
    input.join().map_err(|_| "could not read the input".into())
}

fn stopped() -> bool {
    STOP.load(Ordering::Relaxed)
}

/// Sends the template `count` times, at `rate` a second or, if that is 0, as fast as it goes.
/// Returns how many went.
fn send(
    connections: &mut [Connection],
    template: &Template,
    pipeline: u64,
    count: u64,
    rate: u32,
) -> Result<Vec<u64>> {
    let began = Instant::now();
    let mut requests = Vec::new();
    let (mut sent, mut refused) = (0, 0);
    while sent < count && !stopped() {
        if rate > 0 {
            let due = Duration::from_secs(sent) / rate;
            thread::sleep(due.saturating_sub(began.elapsed()));
        }
        for connection in connections.iter_mut() {
            let batch = pipeline.min(count - sent);
            requests.clear();
            (sent..sent + batch).for_each(|number| template.write(number, &mut requests));
            connection.send(&requests, batch as usize * template.commands())?;
            sent += batch;
        }
        for connection in connections.iter_mut() {
            while let Some(reply) = connection.next_reply()? {
                refused += u64::from(reply == Reply::OutOfMemory);
            }
        }
    }
    if refused * 100 > sent * template.commands() as u64 {
        return Err(format!("the server refused {refused} writes for lack of memory").into());
    }
    Ok(vec![sent])
}

/// Times one GET after another. Returns this quantile and the maximum, in nanoseconds.
fn probe(connection: &mut Connection, per_mille: usize) -> Result<Vec<u64>> {
    let mut latencies = Vec::new();
    while latencies.is_empty() || !stopped() {
        let began = Instant::now();
        connection.send(b"*2\r\n$3\r\nGET\r\n$5\r\nprobe\r\n", 1)?;
        connection.next_reply()?;
        let latency = began.elapsed();
        // A pause also delays the probes that were due during it. Counted once, it would hide.
        let delays = std::iter::successors(Some(latency), |late| late.checked_sub(PROBE_INTERVAL));
        latencies.extend(delays.map(|delay| delay.as_nanos() as u64));
        thread::sleep(PROBE_INTERVAL.saturating_sub(latency));
    }
    latencies.sort_unstable();
    let last = latencies.len() - 1;
    Ok(vec![latencies[last * per_mille / 1000], latencies[last]])
}

/// Sends the template for each key. Returns the number of misses, and the most keys that
/// the server was seen to hold.
fn replay(
    connection: &mut Connection,
    template: &Template,
    pipeline: usize,
    keys: &[u64],
) -> Result<Vec<u64>> {
    let (mut misses, mut held) = (0, 0);
    let mut requests = Vec::new();
    for stretch in keys.chunks(keys.len().div_ceil(50)) {
        for batch in stretch.chunks(pipeline) {
            requests.clear();
            batch
                .iter()
                .for_each(|&key| template.write(key, &mut requests));
            connection.send(&requests, batch.len())?;
            while let Some(reply) = connection.next_reply()? {
                misses += u64::from(reply != Reply::Text);
            }
        }
        held = held.max(connection.count_keys()?);
    }
    Ok(vec![misses, held])
}
