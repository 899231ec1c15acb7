//! Long work in short slices, so that clients are served in between.

use std::time::{Duration, Instant};

use super::{Db, Engine};

/// How long clients on the same worker may have to wait for background work.
const SLICE: Duration = Duration::from_micros(200);

/// Calls `step` until it returns false, letting clients in between. Returns the time that it took.
pub async fn work_in_slices(engine: &Engine, mut step: impl FnMut(&mut Db) -> bool) -> Duration {
    let (mut worked, mut goes_on) = (Duration::ZERO, true);
    while goes_on {
        {
            let mut guard = engine.workers.lock_own().await;
            let (mut db, started) = (Db::new(engine, &mut guard), Instant::now());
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
