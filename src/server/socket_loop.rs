//! One socket's loop: exchange bytes until there is something to run, then run a batch.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{self, Poll, ready};

use tokio::time::{Sleep, sleep_until};

use super::acceptor::Acceptor;
use super::multiplexer::Seat;
use super::socket::Socket;
use super::turn::Turn;
use crate::clients::{Endpoints, Peer};
use crate::dispatch::{Connection, Hold, Instance};
use crate::replication::feed_replica;

pub struct SocketLoop {
    connection: Connection,
    socket: Arc<Socket>,
    /// The client will send no more, but what it has sent is still answered.
    has_input_ended: bool,
    needs_flush: bool,
    /// How much of the output the append-only log lets go, and what the rest waits for.
    cleared: usize,
    hold: Option<Hold>,
    /// Whether other connections have had a turn since the last batch.
    has_waited: bool,
    turn: Turn,
    /// A blocking command's timeout.
    timeout: Option<Pin<Box<Sleep>>>,
    /// That of the first parked read.
    parked_timeout: Option<Pin<Box<Sleep>>>,
}

enum Next {
    Run,
    /// Wait for the append-only log, and then write.
    Hold(Hold),
    /// Close, as the client did or a limit demands.
    Close,
    /// Close, after last replies that the client must still get.
    Finish,
}

impl SocketLoop {
    pub fn new(instance: Arc<Instance>, socket: Socket, endpoints: Endpoints) -> Self {
        let socket = Arc::new(socket);
        let peer = Arc::downgrade(&socket) as Weak<dyn Peer>;
        Self {
            connection: Connection::new(instance, endpoints, peer),
            socket,
            has_input_ended: false,
            needs_flush: false,
            cleared: 0,
            hold: None,
            has_waited: true,
            turn: Turn::default(),
            timeout: None,
            parked_timeout: None,
        }
    }

    pub fn log_in_as_one_of(&mut self, names: &[Vec<u8>]) {
        self.connection.log_in_as_one_of(names);
    }

    pub async fn serve(mut self, acceptor: Arc<Acceptor>) {
        let mut seat = Seat::default();
        let must_finish = loop {
            match poll_fn(|cx| self.exchange_and_report(cx)).await {
                Ok(Next::Run) => {}
                Ok(Next::Hold(hold)) => {
                    hold.wait(self.connection.instance()).await;
                    (self.cleared, self.has_waited) = (self.connection.output().len(), true);
                    continue;
                }
                Ok(Next::Close) => break false,
                Ok(Next::Finish) => break true,
                Err(error) => {
                    let client = &self.connection.client().endpoints.remote;
                    tracing::debug!("Lost client {client}: {error}");
                    break false;
                }
            }
            if !std::mem::take(&mut self.has_waited) {
                // This client keeps the socket full, so others go first.
                tokio::task::yield_now().await;
            }
            seat.before_batch(self.connection.lone_request()).await;
            self.connection.run().await;
            let has_run_script = self.connection.has_run_script();
            // In the scripts' lane, the others have their turn before the reply.
            self.has_waited |= has_run_script;
            (seat.before_reply(self.connection.output().len(), has_run_script)).await;
            if let Some(hold) = self.connection.hold_on_input() {
                hold.wait(self.connection.instance()).await;
            }
            if let Some(replica) = self.connection.take_replica() {
                tokio::spawn(feed_replica(replica, self.socket.clone()));
            }
            let until = self.connection.blocked_until();
            self.timeout = until.map(|until| Box::pin(sleep_until(until.into())));
        };
        self.connection.close().await;
        if must_finish {
            acceptor.linger(self.socket.finish()).await;
        }
    }

    #[inline(always)]
    fn exchange_and_report(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        self.turn = Turn::default();
        let next = self.exchange(cx);
        self.has_waited |= next.is_pending();
        self.connection.report_to_limits(next.is_pending());
        next
    }

    /// Writes and reads until there is a batch to run or the connection is over.
    ///
    /// All that leads to a system call is inlined: `plain_socket.rs` says why.
    #[inline(always)]
    fn exchange(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        let mailbox = &self.connection.client().mailbox;
        mailbox.wake_with(cx.waker());
        if mailbox.is_closed() {
            self.socket.abandon(cx);
            return Poll::Ready(Ok(Next::Close));
        }
        let is_blocked = self.connection.is_blocked();
        if self.connection.has_parked_reads() {
            self.time_parked_reads(cx);
        }
        let is_flushed = self.deliver(cx)?.is_ready() && !self.connection.has_parked_reads();
        if let Some(hold) = self.hold.take() {
            return Poll::Ready(Ok(Next::Hold(hold)));
        }
        if self.connection.is_closing() {
            return if is_flushed {
                Poll::Ready(Ok(Next::Finish))
            } else {
                self.discard_input(cx)
            };
        }
        if (self.timeout.as_mut()).is_some_and(|timeout| timeout.as_mut().poll(cx).is_ready()) {
            return Poll::Ready(Ok(Next::Run));
        }

        let may_run = !is_blocked && !self.connection.is_lagging();
        while !(may_run && self.connection.has_requests()) {
            if self.has_input_ended {
                return if self.connection.has_parked_reads() {
                    self.connection.give_up_parked_reads();
                    self.exchange_again(cx)
                } else if self.connection.is_delayed() {
                    // A slow server still runs the request of a client that has given up.
                    Poll::Pending
                } else if is_blocked {
                    Poll::Ready(Ok(Next::Close))
                } else if is_flushed {
                    Poll::Ready(Ok(Next::Finish))
                } else {
                    Poll::Pending
                };
            }
            if self.socket.poll_readable(cx)?.is_pending() {
                self.connection.return_input_buffer();
                return Poll::Pending;
            }
            ready!(self.read(cx))?;
            if self.connection.is_closing() {
                return self.exchange_again(cx);
            }
        }
        Poll::Ready(Ok(Next::Run))
    }

    /// Keeps the recursion out of [`Self::exchange`], which could not be inlined with it.
    #[cold]
    #[inline(never)]
    fn exchange_again(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        self.exchange(cx)
    }

    #[cold]
    fn time_parked_reads(&mut self, cx: &mut task::Context) {
        while let Some(until) = self.connection.time_parked_reads() {
            let timeout = (self.parked_timeout).insert(Box::pin(sleep_until(until.into())));
            if timeout.as_mut().poll(cx).is_pending() {
                return;
            }
        }
    }

    #[inline(always)]
    fn read(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        ready!(self.turn.poll_proceed(cx));
        let outcome = (self.connection).receive(|buffer| self.socket.poll_read(cx, buffer));
        self.has_input_ended = ready!(outcome)? == 0;
        Poll::Ready(Ok(()))
    }

    /// Keeps a client that is still writing from blocking before it has read its last replies.
    fn discard_input(&mut self, cx: &mut task::Context) -> Poll<io::Result<Next>> {
        while !self.has_input_ended {
            ready!(self.read(cx))?;
        }
        Poll::Pending
    }

    /// Writes replies and mail. While the client lags, mail stays in the mailbox, where its limit
    /// tells it from replies.
    #[inline(always)]
    fn deliver(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        if self.connection.is_lagging() {
            _ = self.write(cx)?;
            if self.connection.is_lagging() {
                return Poll::Pending;
            }
        }
        self.connection.collect_mail();
        self.write(cx)
    }

    /// Ready once all the output is written.
    #[inline(always)]
    fn write(&mut self, cx: &mut task::Context) -> Poll<io::Result<()>> {
        while !self.connection.output().is_empty() {
            if self.cleared == 0 {
                self.hold = self.connection.hold();
                if self.hold.is_some() {
                    return Poll::Pending;
                }
                self.cleared = self.connection.output().len();
            }
            ready!(self.turn.poll_proceed(cx));
            let output = self.connection.output();
            self.cleared = self.cleared.min(output.len());
            let written = ready!(self.socket.poll_write(cx, &output[..self.cleared]))?;
            self.cleared -= written;
            self.connection.mark_sent(written);
            self.needs_flush = true;
        }
        if self.needs_flush {
            ready!(self.socket.poll_flush(cx))?;
            self.needs_flush = false;
        }
        Poll::Ready(Ok(()))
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
