//! One connection's loop: exchange bytes until there is something to run, then run a batch.

use std::future::poll_fn;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{self, Poll, ready};

use tokio::time::{Sleep, sleep_until};

use super::buffers;
use super::socket::Socket;
use crate::clients::{Buffers, Endpoints, Peer};
use crate::commands::{Context, Instance, Session, Stop};
use crate::engine::Pass;
use crate::resp::{Reader, Reply};

/// With this much unsent, a client's requests are still read but no longer run. Not reading
/// would deadlock clients that write a whole pipeline first.
const UNSENT_HIGH_WATER: usize = 1 << 20;
/// What a client that has not logged in may have waiting.
const INPUT_LIMIT_BEFORE_LOGIN: usize = 1 << 20;

pub struct Connection {
    instance: Arc<Instance>,
    socket: Arc<Socket>,
    session: Session,
    reader: Reader,
    reply: Reply,
    /// How much of `reply` has been written.
    sent: usize,
    /// Whether `reader` may hold a whole request.
    has_requests: bool,
    /// The client will send no more, but what it has sent is still answered.
    has_input_ended: bool,
    needs_flush: bool,
    /// Whether other connections have had a turn since the last batch.
    has_waited: bool,
    /// The end of a blocked client's patience.
    timeout: Option<Pin<Box<Sleep>>>,
    /// `client-query-buffer-limit`, as of the last batch.
    input_limit: usize,
    /// The bytes read and written since they were last added to a worker's counters.
    traffic: (u64, u64),
}

enum Next {
    Run,
    /// Close, as the client did or a limit demands.
    Close,
    /// Close, after last replies that the client must still get.
    Finish,
}

impl Connection {
    pub fn new(instance: Arc<Instance>, socket: Socket, endpoints: Endpoints) -> Self {
        let (engine, socket) = (&instance.engine, Arc::new(socket));
        let peer = Arc::downgrade(&socket) as std::sync::Weak<dyn Peer>;
        let client = engine.clients.register(endpoints, peer, engine.clock.now());
        let config = engine.config();
        Self {
            session: Session::new(client, config.requirepass.is_none()),
            instance,
            socket,
            reader: Reader::default(),
            reply: Reply::default(),
            sent: 0,
            has_requests: false,
            has_input_ended: false,
            needs_flush: false,
            has_waited: true,
            timeout: None,
            input_limit: config.client_query_buffer_limit,
            traffic: (0, 0),
        }
    }

    /// Returns the socket if it is still to be finished.
    pub async fn serve(mut self) -> Option<Arc<Socket>> {
        let socket = loop {
            match poll_fn(|cx| self.exchange_and_note(cx)).await {
                Ok(Next::Run) => {}
                Ok(Next::Close) => break None,
                Ok(Next::Finish) => break Some(self.socket.clone()),
                Err(error) => {
                    let client = &self.session.client.endpoints.remote;
                    tracing::debug!("Lost client {client}: {error}");
                    break None;
                }
            }
            if !std::mem::take(&mut self.has_waited) {
                // This client keeps the socket full, so others go first.
                tokio::task::yield_now().await;
            }
            let pass = self.pass(self.instance.engine.gates.enter()).await;
            if self.run_batch(pass) == Stop::NeedsAlone {
                let pass = self.pass(self.instance.engine.gates.enter_alone()).await;
                self.run_batch(pass);
            }
        };
        self.close().await;
        socket
    }

    /// Waits for the gates, but not for a script that has run too long: then the batch gets BUSY.
    fn pass(&self, entering: impl Future<Output = Pass>) -> impl Future<Output = Pass> {
        // A blocked client's batch starts by taking it off its keys.
        let (instance, needs_data) = (&self.instance, self.session.waiting.is_some());
        async move {
            tokio::select! {
                biased;
                pass = entering => pass,
                () = instance.scripts.watchdog.busy(), if !needs_data => {
                    Pass::outside(instance.engine.config())
                }
            }
        }
    }

    fn run_batch(&mut self, mut pass: Pass) -> Stop {
        buffers::borrow_output(&mut self.reply.bytes);
        let answered = self.reply.bytes.len();
        let mut cx = Context::new(
            &self.instance,
            &mut pass,
            &mut self.session,
            &mut self.reply,
        );
        let (received, sent) = std::mem::take(&mut self.traffic);
        cx.db.worker.counters.bytes_in += received;
        cx.db.worker.counters.bytes_out += sent;
        let ceiling = cx.session.client.output_ceiling(cx.db.config());
        cx.reply.limit = ceiling.saturating_add(self.sent);
        let outcome = catch_unwind(AssertUnwindSafe(|| cx.run_batch(&mut self.reader)));
        let stop = outcome.unwrap_or_else(|_| {
            cx.recover_from_panic(answered);
            Stop::Drained
        });
        self.input_limit = cx.db.config().client_query_buffer_limit;
        drop(cx);
        let is_subscriber = &self.session.client.account.is_subscriber;
        is_subscriber.store(self.session.is_subscribed(), Relaxed);
        self.has_requests = stop != Stop::Drained;
        let until = self
            .session
            .waiting
            .as_ref()
            .and_then(|waiting| waiting.until);
        self.timeout = until.map(|until| Box::pin(sleep_until(until.into())));
        stop
    }

    fn unsent(&self) -> usize {
        self.reply.bytes.len() - self.sent
    }

    /// Exchanges bytes, then tells the limits what the connection holds and whether it is idle.
    fn exchange_and_note(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        let next = self.exchange(cx);
        let (input, output) = (self.reader.backlog(), self.unsent());
        let (client, mut other) = (&self.session.client, self.session.queued_bytes());
        // Buffers that are about to run are only on loan.
        if next.is_pending() {
            let replies = &self.reply.bytes;
            other += buffers::footprint(self.reader.filled(), self.reader.capacity()) - input;
            other += buffers::footprint(replies.len(), replies.capacity()) - output;
            self.has_waited = true;
        }
        if next.is_pending() && !self.session.expects_silence() {
            client.idle.restart();
        } else {
            client.idle.stop();
        }
        client.note_buffers(Buffers {
            input,
            output,
            other,
        });
        next
    }

    /// Writes and reads until there is a batch to run or the connection is over.
    fn exchange(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        let mailbox = &self.session.client.mailbox;
        mailbox.wake_with(cx.waker());
        if mailbox.is_closed() {
            self.socket.abandon(cx);
            return Poll::Ready(Ok(Next::Close));
        }
        // Looked at before the mail is collected, because the reply comes as mail.
        let is_blocked = self
            .session
            .waiting
            .as_ref()
            .is_some_and(|it| !it.waiter.is_finished());
        let is_flushed = self.deliver(cx)?.is_ready();
        if self.session.is_closing {
            return if is_flushed {
                Poll::Ready(Ok(Next::Finish))
            } else {
                self.discard_input(cx)
            };
        }
        if self
            .timeout
            .as_mut()
            .is_some_and(|timeout| timeout.as_mut().poll(cx).is_ready())
        {
            return Poll::Ready(Ok(Next::Run));
        }

        let may_run = !is_blocked && self.unsent() < UNSENT_HIGH_WATER;
        while !(may_run && self.has_requests) {
            if self.has_input_ended {
                return if is_blocked {
                    Poll::Ready(Ok(Next::Close))
                } else if is_flushed {
                    Poll::Ready(Ok(Next::Finish))
                } else {
                    Poll::Pending
                };
            }
            let backlog = self.reader.backlog() + self.session.queued_bytes();
            ready!(self.read(cx))?;
            if self.is_over_input_limit(backlog) {
                self.refuse_input();
                return self.exchange(cx);
            }
        }
        Poll::Ready(Ok(Next::Run))
    }

    fn read(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        buffers::borrow_reader(&mut self.reader);
        let outcome = self.socket.poll_read(cx, self.reader.buffer());
        buffers::return_reader(&mut self.reader);
        let received = ready!(outcome)?;
        self.traffic.0 += received as u64;
        self.has_requests |= received > 0;
        self.has_input_ended = received == 0;
        Poll::Ready(Ok(()))
    }

    /// The last read does not count before login, as it may start with the AUTH.
    fn is_over_input_limit(&self, backlog_before_read: usize) -> bool {
        self.reader.backlog() + self.session.queued_bytes() > self.input_limit
            || (backlog_before_read > INPUT_LIMIT_BEFORE_LOGIN && !self.session.is_authenticated)
    }

    /// Drops the waiting requests. The first of them is answered with the cause.
    #[cold]
    fn refuse_input(&mut self) {
        let (engine, client) = (&self.instance.engine, &self.session.client);
        let limit = match self.session.is_authenticated {
            true => "client-query-buffer-limit",
            false => "the limit on requests before login",
        };
        client.report(&engine.clients.budget.over_input_limit, limit);
        let error = format!("ERR closing the connection: over {limit}");
        if !engine.blocked.interrupt(client.id, Some(&error)) {
            client.mailbox.answer(|mail| mail.error(error));
        }
        self.reader = Reader::default();
        self.session.is_closing = true;
    }

    /// Keeps a client that is still writing from blocking before it has read its last replies.
    fn discard_input(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        while !self.has_input_ended {
            self.reader = Reader::default();
            ready!(self.read(cx))?;
        }
        Poll::Pending
    }

    /// Writes replies and mail. While the client lags, mail stays in the mailbox, where its limit
    /// tells it from replies.
    fn deliver(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        if self.unsent() >= UNSENT_HIGH_WATER {
            _ = self.write(cx)?;
            if self.unsent() >= UNSENT_HIGH_WATER {
                return Poll::Pending;
            }
        }
        self.session.client.mailbox.collect(&mut self.reply);
        self.write(cx)
    }

    /// Ready once every reply is written.
    fn write(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        let output = &mut self.reply.bytes;
        while self.sent < output.len() {
            let Poll::Ready(written) = self.socket.poll_write(cx, &output[self.sent..])? else {
                // A client that always lags a little must not make the buffer grow for ever.
                if self.sent > output.len() / 2 {
                    buffers::drop_sent(output, std::mem::take(&mut self.sent));
                }
                return Poll::Pending;
            };
            self.sent += written;
            self.traffic.1 += written as u64;
            self.needs_flush = true;
        }
        self.sent = 0;
        buffers::return_output(output);
        if self.needs_flush {
            ready!(self.socket.poll_flush(cx))?;
            self.needs_flush = false;
        }
        Poll::Ready(Ok(()))
    }

    async fn close(mut self) {
        let (engine, client) = (&self.instance.engine, self.session.client.clone());
        // Nothing is handed to this client from here on, even while it waits for a gate.
        client.mailbox.close();
        engine.blocked.interrupt(client.id, None);
        engine.clients.remove(client.id);
        (self.reader, self.reply) = Default::default();
        if self.session.has_ties() {
            let mut pass = engine.gates.enter().await;
            Context::new(
                &self.instance,
                &mut pass,
                &mut self.session,
                &mut self.reply,
            )
            .reset_session();
        }
    }
}

#[cfg(test)]
mod tests {
    use redis::{Commands, Connection, Value, cmd, pipe};

    use crate::Server;

    /// The observer of the settings runs inside CONFIG SET's handler, so it can make that panic.
    #[test]
    fn a_panic_costs_one_connection_and_its_changes_are_accounted_for() {
        let server = Server::start().unwrap();
        server.observe_config(|config| assert_ne!(config.timeout, 777));
        let connect = || -> Connection {
            let client = redis::Client::open(server.url()).unwrap();
            client.get_connection().unwrap()
        };
        let engine = &server.instance.engine;
        let (mut doomed, mut waiter, mut other) = (connect(), connect(), connect());
        let pop = cmd("BLPOP").arg("list").arg(60).get_packed_command();
        waiter.send_packed_command(&pop).unwrap();
        while engine.blocked.len() == 0 {
            std::thread::yield_now();
        }

        let mut transaction = pipe();
        transaction
            .atomic()
            .set("big", vec![0u8; 1 << 20])
            .rpush("list", "x");
        transaction.cmd("CONFIG").arg(&["SET", "timeout", "777"]);
        let error = transaction.exec(&mut doomed).unwrap_err();
        assert!(error.is_connection_dropped(), "{error}");

        assert!(engine.used_memory() > 1 << 20);
        let popped = ["list", "x"].map(|it| Value::BulkString(it.into()));
        assert_eq!(waiter.recv_response(), Ok(Value::Array(popped.into())));
        assert_eq!(other.del("big"), Ok(1));
        assert_eq!(cmd("FLUSHALL").exec(&mut other), Ok(()));
        assert!(engine.used_memory() < 1 << 20);
        assert_eq!((engine.clients.len(), engine.config().timeout), (2, 0));
    }
}
