//! Following a primary: connect, sync, apply its stream, and begin again when the link breaks.

use std::future::{pending, poll_fn};
use std::io;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::task::Poll;
use std::time::{Duration, Instant};

use tokio::time::{MissedTickBehavior, interval, sleep};
use tracing::{error, info, warn};

use super::import::{self, Spool};
use super::link::{Answer, Link, silence};
use crate::clients::{Client, Peer};
use crate::dispatch::roles::{LinkStage, Position, Upstream};
use crate::dispatch::{Instance, Replayer, Source};
use crate::engine::Offset;

const SECOND: Duration = Duration::from_secs(1);
const SHORTEST_REST: Duration = Duration::from_millis(50);
/// After data that can't be taken. Each try may cost the primary a snapshot.
const LONGEST_REST: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
enum Break {
    #[error(transparent)]
    Link(#[from] io::Error),
    /// The primary has sent what this server can't take, and is likely to again.
    #[error("{0}")]
    Data(String),
}

pub async fn run(instance: Arc<Instance>) {
    let mut upstreams = instance.roles.watch_upstream();
    loop {
        let upstream = upstreams.borrow_and_update().clone();
        let following = async {
            match upstream {
                Some(upstream) => keep_link(&instance, &upstream).await,
                None => pending().await,
            }
        };
        tokio::select! {
            biased;
            _ = upstreams.changed() => {}
            () = following => {}
        }
        (instance.roles.outages).note(false, instance.engine.clock.now());
    }
}

async fn keep_link(instance: &Arc<Instance>, upstream: &Arc<Upstream>) {
    let (address, mut rest) = (&upstream.address, SHORTEST_REST);
    loop {
        upstream.status().stage = LinkStage::Connecting;
        upstream.status().attempts += 1;
        instance.roles.attempts.fetch_add(1, Relaxed);
        let Err(cause) = follow(instance, upstream).await;
        rest = {
            let (mut status, text) = (upstream.status(), cause.to_string());
            let was_up = std::mem::take(&mut status.stage) == LinkStage::Up;
            if was_up {
                (status.down_since, status.unapplied) = (Some(Instant::now()), 0);
                (instance.roles.outages).note(true, instance.engine.clock.now());
            }
            let is_news = status.last_error.replace(text.clone()) != Some(text);
            if let Break::Data(_) = cause {
                error!("Can't follow the primary {address}, so the data here are stale: {cause}");
                (2 * rest).clamp(SECOND, LONGEST_REST)
            } else {
                if is_news {
                    warn!("No link to the primary {address}: {cause}");
                }
                if was_up {
                    SHORTEST_REST
                } else {
                    (2 * rest).min(SECOND)
                }
            }
        };
        sleep(rest).await;
    }
}

/// The link as CLIENT LIST and CLIENT KILL see it.
struct Registration<'a>(&'a Instance, Arc<Client>);

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.1.mailbox.close();
        self.0.engine.clients.remove(self.1.id);
    }
}

/// The link never blocks on a key, so nobody asks whether it has hung up.
enum NoPeer {}

impl Peer for NoPeer {
    fn has_hung_up(&self) -> bool {
        match *self {}
    }
}

async fn follow(
    instance: &Arc<Instance>,
    upstream: &Arc<Upstream>,
) -> Result<std::convert::Infallible, Break> {
    let (engine, config) = (&instance.engine, instance.engine.config());
    let (mut link, endpoints) = Link::connect(&upstream.address, &config).await?;
    let position = upstream.status().position.clone();
    match link.shake_hands(&config, position).await? {
        Answer::Snapshot(position) => sync_fully(instance, upstream, &mut link, position).await?,
        Answer::Continue(id) => {
            info!("Following {} from where the link broke", upstream.address);
            if let (Some(position), Some(id)) = (&mut upstream.status().position, id) {
                position.id = id;
            }
        }
    }
    let client = (engine.clients).register(endpoints, Weak::<NoPeer>::new(), engine.clock.now());
    let _registration = Registration(instance, client.clone());
    {
        let mut status = upstream.status();
        (status.stage, status.client) = (LinkStage::Up, Some(client.id));
        (status.heard_at, status.last_error) = (Some(Instant::now()), None);
        status.up_since = status.heard_at;
        instance.roles.outages.note(false, engine.clock.now());
    }
    let mut replayer = Replayer::new(instance.clone(), client.clone(), Source::Primary);
    replayer.follow(upstream.clone());
    let mut killed = pin!(poll_fn(|cx| {
        client.mailbox.wake_with(cx.waker());
        if client.mailbox.is_closed() {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }));
    let mut synced = Synced {
        instance,
        pending: None,
        reported: None,
    };
    let (mut seconds, mut silent_seconds) = (interval(SECOND), 0);
    // Time in which this server was stalled is not the primary's silence.
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = &mut killed => return Err(io::Error::other("CLIENT KILL closed the link").into()),
            _ = seconds.tick() => {
                silent_seconds += 1;
                if silent_seconds > engine.config().replication.timeout + 1 {
                    return Err(silence().into());
                }
                acknowledge(&mut link, upstream, &mut synced).await?;
            }
            received = link.receive(replayer.buffer()) => {
                let received = received?;
                client.activity.bytes_in.add(received);
                instance.roles.from_primary.add(received, engine.clock.now());
                upstream.status().unapplied += received as u64;
                (silent_seconds, upstream.status().heard_at) = (0, Some(Instant::now()));
                let refusal = |cause| Break::Data(format!("it sent what can't be run here: {cause}"));
                replayer.run().await.map_err(refusal)?;
                if instance.log.is_outrun_by(engine.feed.end()) {
                    instance.log.write_through(engine.feed.end(), &engine.feed);
                }
                if std::mem::take(&mut upstream.status().owes_ack) {
                    instance.log.demand(engine.feed.end());
                    acknowledge(&mut link, upstream, &mut synced).await?;
                }
            }
        }
    }
}

/// How much of the primary's stream is on the disk, in the append-only log.
struct Synced<'a> {
    instance: &'a Instance,
    /// An offset in that stream, and the feed's at the same moment.
    pending: Option<(i64, Offset)>,
    reported: Option<i64>,
}

impl Synced<'_> {
    fn update(&mut self, applied: i64) -> Option<i64> {
        let (log, now) = (
            &self.instance.log,
            (applied, self.instance.engine.feed.end()),
        );
        let earlier = *self.pending.get_or_insert(now);
        if let Some((offset, _)) = [now, earlier].into_iter().find(|it| log.is_durable(it.1)) {
            (self.reported, self.pending) = (Some(offset), Some(now));
        }
        self.reported.filter(|_| log.is_complete())
    }
}

async fn acknowledge(
    link: &mut Link,
    upstream: &Upstream,
    synced: &mut Synced<'_>,
) -> io::Result<()> {
    let offset = upstream
        .status()
        .position
        .as_ref()
        .map_or(0, |it| it.offset);
    let (applied, synced) = (
        offset.to_string(),
        synced.update(offset).map(|it| it.to_string()),
    );
    let mut words = vec!["REPLCONF", "ACK", &applied];
    words.extend(synced.iter().flat_map(|it| ["FACK", it]));
    link.send(&words).await
}

async fn sync_fully(
    instance: &Arc<Instance>,
    upstream: &Upstream,
    link: &mut Link,
    position: Position,
) -> Result<(), Break> {
    let (started, mut spool) = (Instant::now(), Spool::new(instance));
    {
        let mut status = upstream.status();
        (status.stage, status.snapshot_bytes) = (LinkStage::Syncing, (0, None));
        status.heard_at = Some(started);
    }
    let count = |len, size| {
        (instance.roles.from_primary).add(len, instance.engine.clock.now());
        let mut status = upstream.status();
        status.snapshot_bytes = (status.snapshot_bytes.0 + len, size);
        status.heard_at = Some(Instant::now());
    };
    link.receive_snapshot(&mut spool.0, count).await?;
    // A load runs to its end whatever becomes of the link. Empty lines keep the primary waiting.
    let keep_alive = async {
        loop {
            sleep(SECOND).await;
            _ = link.write(b"\n").await;
        }
    };
    let keys = tokio::select! {
        keys = import::replace_data(instance, upstream, spool, position) => keys,
        never = keep_alive => never,
    };
    let keys =
        keys.map_err(|cause| Break::Data(format!("its snapshot can't be loaded: {cause}")))?;
    let (address, took) = (&upstream.address, started.elapsed());
    info!("Following {address}, after loading its {keys} keys in {took:.1?}");
    Ok(())
}
