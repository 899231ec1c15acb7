//! Serving one replica: a snapshot if it needs one, and then the feed.
//!
//! This only writes. The replica's connection goes on reading, and runs its REPLCONF ACK.

use std::future::{pending, poll_fn};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::export::Export;
use crate::clients::Client;
use crate::dispatch::Instance;
use crate::dispatch::roles::{Handshake, NewReplica, Replica, Stage, SyncRequest, random_id};
use crate::engine::{Cursor, Offset};

const CHUNK: usize = 64 * 1024;
/// How often the limits are checked, and a snapshot is tried for.
const TICK: Duration = Duration::from_millis(50);

/// The writing half of a connection.
pub trait Outlet: Send + Sync {
    fn poll_write(&self, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>>;
    fn poll_flush(&self, cx: &mut Context) -> Poll<io::Result<()>>;
}

struct Feeder {
    instance: Arc<Instance>,
    client: Arc<Client>,
    handshake: Handshake,
    outlet: Arc<dyn Outlet>,
    /// How far the feed has been sent. Until that matters, it is past any end.
    sent_to: AtomicU64,
}

/// Serves a client that has asked to sync, and then closes its connection.
pub async fn feed_replica(replica: NewReplica, outlet: Arc<dyn Outlet>) {
    let NewReplica {
        instance,
        client,
        handshake,
        replies,
    } = replica;
    let feeder = Feeder {
        instance,
        client,
        handshake,
        outlet,
        sent_to: Offset::MAX.into(),
    };
    let outcome = tokio::select! {
        outcome = feeder.serve(&replies) => outcome,
        outcome = feeder.enforce_limits() => outcome,
    };
    if let Err(cause) = outcome {
        warn!("Lost the replica {}: {cause}", feeder.name());
    }
    feeder.client.mailbox.close();
}

impl Feeder {
    fn name(&self) -> &str {
        &self.client.endpoints.remote
    }

    fn is_psync(&self) -> bool {
        matches!(self.handshake.request, Some(SyncRequest::From { .. }))
    }

    fn with_replica<R>(&self, act: impl FnOnce(&mut Replica) -> R) -> io::Result<R> {
        let outcome = self.instance.roles.replicas().get(self.client.id).map(act);
        outcome.ok_or_else(|| io::Error::other("the connection was closed"))
    }

    async fn serve(&self, replies: &[u8]) -> io::Result<()> {
        self.send(replies).await?;
        let cursor = match self.resume() {
            Some((cursor, answer)) => {
                info!("The replica {} goes on from the backlog", self.name());
                self.send(answer.as_bytes()).await?;
                Some(cursor)
            }
            None => self.sync_fully().await?,
        };
        let Some(mut cursor) = cursor else {
            return Ok(());
        };
        self.with_replica(|it| (it.stage, it.heard_at) = (Stage::Online, Instant::now()))?;
        let satisfied = self.instance.roles.replicas().take_satisfied();
        self.instance.engine.blocked.end_all(&satisfied);

        let mut chunk = Vec::with_capacity(CHUNK);
        loop {
            self.sent_to.store(cursor.offset(), Relaxed);
            cursor.readable().await;
            if chunk.len() < CHUNK {
                // The clients that are ready go first, and their changes share one write.
                tokio::task::yield_now().await;
            }
            chunk.clear();
            cursor.read(&mut chunk, CHUNK);
            if self.client.mailbox.is_closed() {
                // What follows a dismissal may not fit the replica's data.
                return pending().await;
            }
            self.send(&chunk).await?;
        }
    }

    fn resume(&self) -> Option<(Cursor, String)> {
        let Some(SyncRequest::From { id, offset }) = &self.handshake.request else {
            return None;
        };
        let (feed, mut replicas) = (&self.instance.engine.feed, self.instance.roles.replicas());
        let Some(cursor) = replicas.history.resume(feed, id, *offset) else {
            replicas.refused_partial_syncs += u64::from(id != b"?");
            return None;
        };
        replicas.partial_syncs += 1;
        let answer = match self.handshake.takes_new_id {
            true => format!("+CONTINUE {}\r\n", replicas.history.id),
            false => "+CONTINUE\r\n".into(),
        };
        Some((cursor, answer))
    }

    /// Returns a cursor at the snapshot's moment, unless the snapshot is all that is wanted.
    async fn sync_fully(&self) -> io::Result<Option<Cursor>> {
        let (mut export, cursor, answer) = self.await_snapshot().await?;
        let started = Instant::now();
        if self.is_psync() {
            self.send(answer.as_bytes()).await?;
        }
        let heard = self.with_replica(|it| it.heard.clone())?;
        if self.handshake.takes_mark {
            let mark = random_id();
            self.send(format!("$EOF:{mark}\r\n").as_bytes()).await?;
            while let Some(chunk) = export.next().await? {
                self.send(&chunk).await?;
            }
            self.send(mark.as_bytes()).await?;
        } else {
            let mut whole = Vec::new();
            while let Some(chunk) = export.next().await? {
                whole.extend(chunk);
            }
            self.send(format!("${}\r\n", whole.len()).as_bytes())
                .await?;
            self.send(&whole).await?;
        }
        info!(
            "Sent {} a snapshot in {:.1?}",
            self.name(),
            started.elapsed()
        );
        if self.handshake.takes_mark && cursor.is_some() {
            // The replica looks for the mark at the end of what it has read, so nothing may follow
            // until it has answered.
            heard.notified().await;
        }
        Ok(cursor)
    }

    /// Snapshots are made one at a time. Empty lines keep the replica from timing out meanwhile.
    async fn await_snapshot(&self) -> io::Result<(Export, Option<Cursor>, String)> {
        let (instance, roles) = (&self.instance, &self.instance.roles);
        loop {
            let begun = instance.engine.exclusively(|db, exclusive| {
                let mut replicas = roles.replicas();
                let replica = replicas.get(self.client.id)?;
                let export = Export::begin(instance, &self.handshake, db, exclusive)?;
                replica.stage = Stage::GetsSnapshot;
                replicas.full_syncs += 1;
                let (history, follows) =
                    (&mut replicas.history, !self.handshake.wants_snapshot_only);
                let cursor = follows.then(|| history.follow(db, exclusive));
                if let Some(cursor) = &cursor {
                    self.sent_to.store(cursor.offset(), Relaxed);
                    roles.backlog_begun.notify_one();
                }
                let offset = history.offset_of(db.engine.feed.end());
                Some((
                    export,
                    cursor,
                    format!("+FULLRESYNC {} {offset}\r\n", history.id),
                ))
            });
            if let Some(begun) = begun.await {
                return Ok(begun);
            }
            self.send(b"\n").await?;
            sleep(4 * TICK).await;
        }
    }

    async fn send(&self, mut bytes: &[u8]) -> io::Result<()> {
        let patience = Duration::from_secs(self.instance.engine.config().replication.timeout);
        let stalled = |_| io::Error::other("it took nothing within 'repl-timeout'");
        while !bytes.is_empty() {
            let write = poll_fn(|cx| self.outlet.poll_write(cx, bytes));
            let sent = timeout(patience, write).await.map_err(stalled)??;
            self.client.activity.bytes_out.add(sent);
            (self.instance.roles.to_replicas).add(sent, self.instance.engine.clock.now());
            bytes = &bytes[sent..];
        }
        let flush = poll_fn(|cx| self.outlet.poll_flush(cx));
        timeout(patience, flush).await.map_err(stalled)?
    }

    /// Returns when the replica must go, or has gone.
    async fn enforce_limits(&self) -> io::Result<()> {
        let (engine, mut within_soft_limit_at) = (&self.instance.engine, Instant::now());
        loop {
            sleep(TICK).await;
            let Ok((stage, silence)) = self.with_replica(|it| (it.stage, it.heard_at.elapsed()))
            else {
                if !self.handshake.wants_snapshot_only {
                    info!("The replica {} has gone", self.name());
                }
                return Ok(());
            };
            let config = engine.config();
            let (limit, settings) = (
                config.client_output_buffer_limit.replica,
                &config.replication,
            );
            if stage == Stage::Online && self.is_psync() && silence.as_secs() > settings.timeout {
                return Err(io::Error::other("it said nothing within 'repl-timeout'"));
            }
            // What the backlog keeps in any case costs nothing.
            let unsent = engine.feed.end().saturating_sub(self.sent_to.load(Relaxed)) as usize;
            let is_over = |limit: usize| limit != 0 && unsent > limit.max(settings.backlog_size);
            if !is_over(limit.soft) {
                within_soft_limit_at = Instant::now();
            }
            if is_over(limit.hard) || within_soft_limit_at.elapsed().as_secs() > limit.soft_seconds
            {
                let count = &engine.clients.budget.over_output_limit;
                self.client
                    .report(count, "client-output-buffer-limit for replicas");
                return Ok(());
            }
        }
    }
}
