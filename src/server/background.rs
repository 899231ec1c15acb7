//! The task that expires, evicts and frees while no command does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};

use crate::commands::Instance;
use crate::engine::{Db, Engine};

/// How long clients on the same worker may have to wait for background work.
const SLICE: Duration = Duration::from_micros(200);
/// The rest after a round is this many times its work, within the bounds below. Longer rests make
/// a round cheaper for each key, as more of them are found in the same groups.
const REST_PER_WORK: u32 = 50;
const SHORTEST_REST: Duration = Duration::from_millis(2);
const LONGEST_REST: Duration = Duration::from_millis(100);
/// The system's clock can jump, as when a laptop wakes.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

pub async fn run(instance: Arc<Instance>) {
    let engine = &instance.engine;
    loop {
        wait_for_alarm(engine).await;
        let mut round = engine.start_round();
        let worked = work_in_slices(engine, |db| round.step(db)).await;
        sleep((worked * REST_PER_WORK).clamp(SHORTEST_REST, LONGEST_REST)).await;
    }
}

async fn wait_for_alarm(engine: &Engine) {
    while let Ok(millis) = u64::try_from(engine.alarm.due().saturating_sub(engine.clock.now())) {
        let nap = Duration::from_millis(millis + 1).min(LONGEST_SLEEP);
        _ = timeout(nap, engine.alarm.moved()).await;
    }
}

/// Calls `step` until it returns false, letting clients in between. Returns the time that it took.
pub async fn work_in_slices(engine: &Engine, mut step: impl FnMut(&mut Db) -> bool) -> Duration {
    let (mut worked, mut goes_on) = (Duration::ZERO, true);
    while goes_on {
        {
            let mut pass = engine.gates.enter().await;
            let (mut db, started) = (Db::new(engine, &mut pass), Instant::now());
            while goes_on && started.elapsed() < SLICE {
                goes_on = step(&mut db);
            }
            worked += started.elapsed();
        }
        let garbage = engine.take_garbage();
        if !garbage.is_empty() {
            tokio::task::spawn_blocking(|| drop(garbage));
        }
        tokio::task::yield_now().await;
    }
    worked
}
