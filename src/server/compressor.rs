//! The task that compresses strings, within its budget of time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::yield_now;
use tokio::time::{sleep, timeout};

use crate::dispatch::Instance;
use crate::engine::{Compressor, Db, Engine};

/// Every client that is ready is served between two slices, so a busy server compresses less.
const SLICE: Duration = Duration::from_micros(50);
const LONGEST_ROUND: Duration = Duration::from_millis(2);
/// Writes end a rest sooner. A short timer would not do instead: while one is set, every wait for
/// a request programs the clock, which on a virtual machine costs more than a GET.
const LONGEST_REST: Duration = Duration::from_millis(100);
/// Reads wake nobody, though they may have made a string hot.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

pub async fn run(instance: Arc<Instance>) {
    let engine = &instance.engine;
    let mut budget = Budget {
        even_at: Instant::now(),
    };
    loop {
        let is_off = with_compressor(engine, |compressor, db| {
            compressor.begin_round(db);
            compressor.is_off(db)
        });
        if is_off.await {
            engine.compression.settings_changed().await;
            continue;
        }
        let (worked, has_more) = round(engine).await;
        if let Some(debt) = budget.charge(worked) {
            sleep(debt).await;
        }
        if has_more {
            continue;
        }
        let state = |it: &mut Compressor, _: &mut Db| (it.is_training(), it.is_fruitless());
        let (is_training, is_fruitless) = with_compressor(engine, state).await;
        if worked.is_zero() && !is_training {
            _ = timeout(LONGEST_SLEEP, engine.memory_moved()).await;
        }
        if is_fruitless && !is_training {
            sleep(LONGEST_REST).await;
        } else {
            _ = timeout(LONGEST_REST, engine.compression.enough_written()).await;
        }
    }
}

/// Two thirds of one core. The work may run ahead of that for a moment, as for one large value.
struct Budget {
    /// When the work so far will have been paid for.
    even_at: Instant,
}

impl Budget {
    const ADVANCE: Duration = Duration::from_millis(100);

    /// Charges work that has just ended, and returns how long to wait before any more.
    fn charge(&mut self, worked: Duration) -> Option<Duration> {
        let now = Instant::now();
        self.even_at = self.even_at.max(now - worked) + worked * 3 / 2;
        self.even_at.checked_duration_since(now + Self::ADVANCE)
    }
}

/// Returns the time that its steps took, and whether there is more to do.
async fn round(engine: &Engine) -> (Duration, bool) {
    let mut worked = Duration::ZERO;
    while worked < LONGEST_ROUND {
        let slice = with_compressor(engine, |compressor, db| {
            let (started, mut took) = (Instant::now(), Duration::ZERO);
            while took < SLICE && compressor.step(db) {
                took = started.elapsed();
            }
            took
        });
        let took = slice.await;
        worked += took;
        if took < SLICE {
            return (worked, false);
        }
        yield_now().await;
    }
    (worked, true)
}

async fn with_compressor<R>(engine: &Engine, act: impl FnOnce(&mut Compressor, &mut Db) -> R) -> R {
    let mut worker = engine.workers.lock_own().await;
    let mut compressor = engine.compression.compressor();
    act(&mut compressor, &mut Db::new(engine, &mut worker))
}
