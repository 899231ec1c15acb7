//! What only a test that holds the locks itself can see.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;

use super::*;
use crate::clients::{Endpoints, Peer};
use crate::keyspace::{Effect, Event, Expiry, KeyHash};

struct Present;

impl Peer for Present {
    fn has_hung_up(&self) -> bool {
        false
    }
}

fn engine() -> Engine {
    let engine = Engine::new(Config::default(), 1);
    engine.clock.freeze();
    engine
}

fn with_db<R>(engine: &Engine, act: impl FnOnce(&mut Db) -> R) -> R {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let mut guard = runtime.unwrap().block_on(engine.workers.lock_own());
    act(&mut Db::new(engine, &mut guard))
}

/// Blocks a client on the key `k`. `serve` is given the time.
fn block(
    db: &mut Db,
    peer: &Arc<Present>,
    awaited: Awaited,
    mut serve: impl FnMut(i64) -> bool + Send + 'static,
) {
    let peer: Weak<Present> = Arc::downgrade(peer);
    let client = db.engine.clients.register(Endpoints::default(), peer, 0);
    let names = vec![b"k"[..].into()];
    db.lock([&b"k"[..]].into_iter());
    db.wait(
        &client,
        Wait::new(names, awaited, move |db, _, _| serve(db.now()), |_| {}),
    );
    db.release();
}

#[test]
fn a_command_that_waited_for_a_shard_runs_at_the_time_that_it_got_it() {
    let engine = engine();
    let start = engine.clock.now();
    with_db(&engine, |db| {
        // Whether the command really has to wait is up to the scheduler, so it has many chances.
        let has_waited = (1..=1000).any(|round| {
            let (locked, is_locked) = std::sync::mpsc::channel();
            thread::scope(|scope| {
                scope.spawn(|| {
                    let _slow_command = engine.shards[KeyHash::of(b"k").shard()].shard.lock();
                    locked.send(()).unwrap();
                    thread::sleep(std::time::Duration::from_millis(5));
                    engine.clock.advance(200);
                });
                is_locked.recv().unwrap();
                db.lock([&b"k"[..]].into_iter());
                db.release();
            });
            db.now() == start + 200 * round
        });
        assert!(has_waited);
    });
}

#[test]
fn a_notification_takes_the_channels_lock_only_at_the_release() {
    let config = Config {
        notify_keyspace_events: crate::config::EventClasses::all(),
        ..Config::default()
    };
    let engine = Engine::new(config, 1);
    with_db(&engine, |db| {
        db.lock([&b"k"[..]].into_iter());
        db.set_string(b"k", b"v", Expiry::Never, Event::SET);
        db.commit();
        assert!(!engine.broker.is_locked() && !db.worker.outbox.is_empty());
        db.release();
        assert!(db.worker.outbox.is_empty());
    });
}

#[test]
fn a_waiter_is_served_at_the_time_that_the_waking_command_ends() {
    let (engine, peer) = (engine(), Arc::new(Present));
    let end = engine.clock.now() + 200;
    with_db(&engine, |db| {
        block(db, &peer, Awaited::Value, move |now| now == end);
        db.lock([&b"k"[..]].into_iter());
        db.set_string(b"k", b"v", Expiry::Never, Event::SET);
        engine.clock.advance(200);
        db.release();
    });
    assert_eq!(engine.blocked.len(), 0);
}

#[test]
fn a_change_retries_only_the_waiters_that_it_may_help() {
    let (engine, peer) = (engine(), Arc::new(Present));
    let tries = Arc::new(AtomicUsize::new(0));
    with_db(&engine, |db| {
        let group = Awaited::GroupEntry(b"g"[..].into());
        for awaited in [group, Awaited::Value, Awaited::Change] {
            for tries in std::iter::repeat_n(tries.clone(), 100) {
                block(db, &peer, awaited.clone(), move |_| {
                    tries.fetch_add(1, Relaxed);
                    false
                });
            }
        }
        let mut tries_after = |change: fn(&mut Db, Exclusive)| {
            let exclusive = db.exclusive().unwrap();
            change(db, exclusive);
            db.release();
            tries.swap(0, Relaxed)
        };
        assert_eq!(
            tries_after(|db, _| db.record(b"k", Event::silent(Effect::Annotated))),
            0
        );
        // One consumer of the group, no pop, and each of the rest once.
        assert_eq!(tries_after(|db, it| db.flush(None, it)), 101);
        assert_eq!(tries_after(|db, it| db.swap(0, 1, it)), 101);
    });
}
