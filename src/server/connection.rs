//! One connection's loop: exchange bytes until there is something to run, then run a batch.

use std::future::poll_fn;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll, ready};

use tokio::time::{Sleep, sleep_until};

use super::buffers;
use super::socket::Socket;
use crate::clients::{Endpoints, Peer};
use crate::commands::{Context, Instance, Session, Stop};
use crate::engine::Pass;
use crate::resp::{Reader, Reply};

/// With this much unsent, a client's requests are still read but no longer run. Not reading
/// would deadlock clients that write a whole pipeline first.
const UNSENT_HIGH_WATER: usize = 1 << 20;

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
    /// The end of a blocked client's patience.
    timeout: Option<Pin<Box<Sleep>>>,
    /// `client-query-buffer-limit`, as of the last batch.
    input_limit: usize,
    /// The bytes read and written since they were last added to a worker's counters.
    traffic: (u64, u64),
}

enum Next {
    Run,
    /// Run, but after others: this client keeps the socket full.
    YieldAndRun,
    Close,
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
            timeout: None,
            input_limit: config.client_query_buffer_limit,
            traffic: (0, 0),
        }
    }

    pub async fn serve(mut self) {
        loop {
            match poll_fn(|cx| self.exchange_and_note(cx)).await {
                Ok(Next::Run) => {}
                Ok(Next::YieldAndRun) => tokio::task::yield_now().await,
                Ok(Next::Close) => break,
                Err(error) => {
                    tracing::debug!(
                        "Lost client {}: {error}",
                        self.session.client.endpoints.remote
                    );
                    break;
                }
            }
            let pass = self.pass(self.instance.engine.gates.enter()).await;
            if self.run_batch(pass) == Stop::NeedsAlone {
                let pass = self.pass(self.instance.engine.gates.enter_alone()).await;
                self.run_batch(pass);
            }
        }
        self.close().await;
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
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut cx = Context::new(
                &self.instance,
                &mut pass,
                &mut self.session,
                &mut self.reply,
            );
            let (received, sent) = std::mem::take(&mut self.traffic);
            cx.db.worker.counters.bytes_in += received;
            cx.db.worker.counters.bytes_out += sent;
            let stop = cx.run_batch(&mut self.reader);
            self.input_limit = cx.db.config().client_query_buffer_limit;
            stop
        }));
        let stop = outcome.unwrap_or_else(|_| {
            let client = &self.session.client.endpoints.remote;
            tracing::error!("A command panicked; closing the connection from {client}");
            self.reply.bytes.truncate(answered);
            self.session.is_closing = true;
            Stop::Drained
        });
        self.has_requests = stop != Stop::Drained;
        let until = self
            .session
            .waiting
            .as_ref()
            .and_then(|waiting| waiting.until);
        self.timeout = until.map(|until| Box::pin(sleep_until(until.into())));
        stop
    }

    fn exchange_and_note(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        let next = self.exchange(cx);
        let (input, output) = (self.reader.backlog(), self.reply.bytes.len() - self.sent);
        self.session.client.note_buffers(input, output);
        next
    }

    /// Writes and reads until there is a batch to run or the connection is over.
    fn exchange(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        let mailbox = &self.session.client.mailbox;
        mailbox.wake_with(cx.waker());
        if mailbox.is_closed() {
            return Poll::Ready(Ok(Next::Close));
        }
        // Looked at before the mail is collected, because the reply comes as mail.
        let is_blocked = self
            .session
            .waiting
            .as_ref()
            .is_some_and(|it| !it.waiter.is_finished());
        mailbox.collect(&mut self.reply);
        let is_flushed = self.write(cx)?.is_ready();
        if self.session.is_closing {
            return if is_flushed {
                Poll::Ready(Ok(Next::Close))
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

        let may_run = !is_blocked && self.reply.bytes.len() - self.sent < UNSENT_HIGH_WATER;
        if may_run && self.has_requests {
            let was_blocked = self.session.waiting.is_some();
            return Poll::Ready(Ok(if was_blocked {
                Next::Run
            } else {
                Next::YieldAndRun
            }));
        }
        while !self.has_input_ended {
            let has_filled_buffer = ready!(self.read(cx))?;
            if may_run && self.has_requests {
                return Poll::Ready(Ok(if has_filled_buffer {
                    Next::YieldAndRun
                } else {
                    Next::Run
                }));
            }
        }
        if is_blocked || is_flushed {
            Poll::Ready(Ok(Next::Close))
        } else {
            Poll::Pending
        }
    }

    /// Returns whether the read filled the buffer, so that more is probably waiting.
    fn read(&mut self, cx: &mut task::Context) -> Poll<io::Result<bool>> {
        buffers::borrow_reader(&mut self.reader);
        let buffer = self.reader.buffer();
        let outcome = self.socket.poll_read(cx, buffer);
        let has_filled_buffer = buffer.len() == buffer.capacity();
        buffers::return_reader(&mut self.reader);
        let received = ready!(outcome)?;
        self.traffic.0 += received as u64;
        self.has_requests |= received > 0;
        self.has_input_ended = received == 0;
        if self.reader.backlog() + self.session.queued_bytes() > self.input_limit {
            let client = &self.session.client.endpoints.remote;
            tracing::warn!("Closed the connection from {client}: over client-query-buffer-limit");
            return Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()));
        }
        Poll::Ready(Ok(has_filled_buffer))
    }

    /// Keeps a client that is still writing from blocking before it has read its last replies.
    fn discard_input(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        while !self.has_input_ended {
            self.reader = Reader::default();
            ready!(self.read(cx))?;
        }
        Poll::Pending
    }

    /// Ready once every reply is written.
    fn write(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        let output = &mut self.reply.bytes;
        while self.sent < output.len() {
            let Poll::Ready(written) = self.socket.poll_write(cx, &output[self.sent..])? else {
                // A client that always lags a little must not make the buffer grow for ever.
                if self.sent > output.len() / 2 {
                    output.drain(..std::mem::take(&mut self.sent));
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
