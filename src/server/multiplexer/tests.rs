//! Groups, with stand-ins for their connections.

use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::*;
use crate::config::Config;
use crate::dispatch::LoneRequest;

/// As on a machine with a core for each group.
fn start() -> Arc<Multiplexer> {
    static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
    let instance = Arc::new(Instance::new(Config::default(), 2));
    Multiplexer::start(instance, || 2 * STARTED.elapsed())
}

async fn eventually(is_true: impl Fn() -> bool) {
    let wait = async {
        while !is_true() {
            sleep(Duration::from_millis(1)).await;
        }
    };
    timeout(Duration::from_secs(60), wait).await.unwrap();
}

#[tokio::test]
async fn a_group_reads_all_then_runs_all_then_writes_all_but_large_replies() {
    const REQUEST: Option<LoneRequest> = Some(LoneRequest { db: 0, key: None });
    let (multiplexer, steps) = (start(), Arc::new(Mutex::new(Vec::new())));
    let requests = watch::Sender::new(());
    for reply_size in [10, 1 << 20, 10] {
        let (steps, requests) = (steps.clone(), requests.clone());
        multiplexer.spawn(Box::pin(async move {
            let mut seat = Seat::default();
            for _ in 0..40 {
                seat.before_batch(REQUEST).await;
            }
            _ = requests.subscribe().changed().await;
            steps.lock().push("read");
            seat.before_batch(REQUEST).await;
            if reply_size == 10 {
                steps.lock().push("run");
                seat.before_reply(reply_size, false).await;
                steps.lock().push("write");
            } else {
                seat.before_reply(reply_size, false).await;
                assert!(!steps.lock().contains(&"write"));
                steps.lock().insert(0, "large");
            }
        }));
    }
    eventually(|| requests.receiver_count() == 3).await;
    requests.send_replace(());
    eventually(|| Arc::strong_count(&steps) == 1).await;
    let expected = "large read read read run run write write";
    assert_eq!(steps.lock().join(" "), expected);
}

#[tokio::test]
async fn a_saturated_group_shares_its_connections_and_takes_them_back_when_idle() {
    const CONNECTIONS: usize = 8;
    let (multiplexer, is_busy) = (start(), Arc::new(AtomicBool::new(true)));
    let pollers = Arc::new(Mutex::new([None; CONNECTIONS]));
    let connection = |number: usize| -> ConnectionTask {
        let (is_busy, pollers) = (is_busy.clone(), pollers.clone());
        Box::pin(async move {
            loop {
                pollers.lock()[number] = Some(tokio::task::id());
                if is_busy.load(Relaxed) {
                    std::thread::sleep(Duration::from_millis(1));
                    tokio::task::yield_now().await;
                } else {
                    sleep(Duration::from_millis(10)).await;
                }
            }
        })
    };
    let groups_in_use = || HashSet::<_>::from_iter(pollers.lock().iter().flatten()).len();
    multiplexer.groups[0].add((0..CONNECTIONS).map(connection));
    eventually(|| groups_in_use() == 2).await;
    is_busy.store(false, Relaxed);
    eventually(|| groups_in_use() == 1).await;

    // None was lost on the way.
    pollers.lock().fill(None);
    eventually(|| pollers.lock().iter().all(Option::is_some)).await;
}
