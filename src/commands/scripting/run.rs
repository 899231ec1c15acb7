//! One run of a script or function: which commands it may call, and for how long.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::flags::ScriptFlags;
use super::lua::{Body, Host, Kind, Locals, Vm};
use super::watchdog::{Fate, Overdue, Watchdog};
use crate::commands::prelude::*;
use crate::commands::stampede::abandon_fill;
use crate::commands::table::{Command, Flags, counted_keys};

/// A compiled script or function.
pub struct Program {
    /// A script's is its SHA-1.
    pub name: String,
    /// None for a script without a shebang.
    pub flags: Option<ScriptFlags>,
    pub vm: Arc<Vm>,
    pub body: Body,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    ReadWrite,
    ReadOnly,
}

/// `EVAL script numkeys key... arg...`, or one of its relatives.
pub struct Request<'a> {
    words: Args<'a>,
    key_count: usize,
    access: Access,
}

pub fn declared_keys(args: Args) -> Vec<usize> {
    counted_keys(args, 2)
}

impl<'a> Request<'a> {
    pub fn new(words: Args<'a>, key_count: i64, access: Access) -> Result<Self> {
        match usize::try_from(key_count) {
            Err(_) => Err(Error::other("Number of keys can't be negative")),
            Ok(key_count) if key_count > words.len() - 3 => Err(Error::other(
                "Number of keys can't be greater than number of args",
            )),
            Ok(key_count) => Ok(Self {
                words,
                key_count,
                access,
            }),
        }
    }
}

impl Program {
    pub fn run(&self, cx: &mut Context, mut request: Request) -> Result {
        if let Some(flags) = self.flags {
            if flags.contains(ScriptFlags::NO_WRITES) {
                request.access = Access::ReadOnly;
            } else if request.access == Access::ReadOnly {
                return Err(Error::other(
                    "Can not execute a script with write flag using *_ro command.",
                ));
            } else if cx.is_memory_full && !flags.contains(ScriptFlags::ALLOW_OOM) {
                return Err(Error::OutOfMemory);
            }
        }
        let (keys, args) = request.words[3..].split_at(request.key_count);
        let memory_limit = cx.db.config().script_memory_limit;
        let (selected, protocol) = (cx.db.selected(), cx.reply.protocol);
        let was_nested = std::mem::replace(&mut cx.is_nested, true);
        let (reply_start, reply_limit) = (cx.reply.bytes.len(), cx.reply.limit);

        let mut run = Run {
            watchdog: &cx.instance.scripts.watchdog,
            cx,
            program: self,
            request,
            reply_start,
            locals: Locals::default(),
            started: Instant::now(),
            has_written: false,
            is_overdue: false,
        };
        let outcome = self.vm.run(&mut run, &self.body, keys, args, memory_limit);

        let mut reply = std::mem::take(run.cx.reply);
        (reply.protocol, reply.limit) = (protocol, reply_limit);
        reply.bytes.truncate(reply_start);
        let written = outcome
            .map_err(|failure| failure.in_script(&self.name))
            .and_then(|returned| returned.write(&mut run, &mut reply, memory_limit));
        drop(run);

        *cx.reply = reply;
        cx.is_nested = was_nested;
        cx.db.select(selected);
        written
    }
}

struct Run<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    watchdog: &'a Watchdog,
    program: &'a Program,
    request: Request<'a>,
    /// The replies that Lua reads are written past here in the client's buffer, and taken back.
    reply_start: usize,
    locals: Locals,
    started: Instant,
    has_written: bool,
    is_overdue: bool,
}

impl Run<'_, '_> {
    fn admit(&mut self, command: &Command, args: Args) -> Result {
        command.check_arity(args).or(Err(Error::other(
            "Wrong number of args calling Redis command from script",
        )))?;
        if command.is(Flags::NOSCRIPT) {
            return Err(Error::other(
                "This Redis command is not allowed from script",
            ));
        }
        if self.request.access == Access::ReadOnly && command.may_write() {
            return Err(Error::other(
                "Write commands are not allowed from read-only scripts.",
            ));
        }
        // A script with flags was judged before it began, and one that has written must finish.
        let may_be_refused = self.program.flags.is_none() && !self.has_written;
        if self.cx.is_memory_full && command.is(Flags::DENYOOM) && may_be_refused {
            abandon_fill(&mut self.cx.db, command, args);
            return Err(Error::OutOfMemory);
        }
        // The hook counts instructions, and few of them can call many slow commands.
        if !command.is(Flags::FAST) {
            self.check()?;
        }
        if command.is(Flags::WRITE) && !self.has_written {
            let snapshots = &self.cx.instance.snapshots;
            if snapshots.may_refuse_writes() {
                snapshots.admit_write(self.cx.db.config())?;
            }
            if self.is_overdue && self.watchdog.decide(Fate::HasWritten) == Some(Fate::Killed) {
                return Err(self.killed());
            }
            self.has_written = true;
        }
        Ok(())
    }

    #[cold]
    fn become_overdue(&mut self, elapsed: Duration) {
        let (name, millis) = (&self.program.name, elapsed.as_millis());
        tracing::warn!("The script {name} has run for {millis} ms; other clients now get BUSY");
        self.is_overdue = true;
        self.watchdog.raise(Overdue {
            kind: self.program.vm.kind,
            name: name.clone(),
            command: self.request.words.iter().map(|it| Box::from(*it)).collect(),
            started: self.started,
            fate: match self.has_written {
                true => Fate::HasWritten,
                false => Fate::Killable,
            },
        });
    }

    fn killed(&self) -> Error {
        Error::other(match self.program.vm.kind {
            Kind::Script => "Script killed by user with SCRIPT KILL...",
            Kind::Function => "Script killed by user with FUNCTION KILL...",
        })
    }
}

impl Host for Run<'_, '_> {
    fn locals(&mut self) -> &mut Locals {
        &mut self.locals
    }

    fn check(&mut self) -> Result {
        let elapsed = self.started.elapsed();
        if self.watchdog.is_stopping() {
            self.watchdog
                .check_stop(self.cx, elapsed, self.has_written)?;
        }
        let threshold = Duration::from_millis(self.cx.db.config().busy_reply_threshold);
        if self.is_overdue {
            if self.watchdog.decide(Fate::Killable) == Some(Fate::Killed) {
                return Err(self.killed());
            }
        } else if elapsed > threshold && !threshold.is_zero() {
            self.become_overdue(elapsed);
        }
        Ok(())
    }

    fn call(&mut self, args: Args) -> Result<&[u8]> {
        let command = Command::of(args);
        let command = command.ok_or(Error::other("Unknown Redis command called from script"))?;
        if let Err(error) = self.admit(command, args) {
            self.cx.db.worker.counters.command(command.id).rejected += 1;
            return Err(error);
        }
        self.cx.reply.bytes.truncate(self.reply_start);
        self.cx.reply.protocol = self.locals.protocol;
        // This reply goes to Lua, not to the client.
        let room = self.cx.db.config().script_memory_limit;
        self.cx.reply.limit = self.reply_start.saturating_add(room);
        self.cx.call(command, args);
        Ok(&self.cx.reply.bytes[self.reply_start..])
    }
}

impl Drop for Run<'_, '_> {
    fn drop(&mut self) {
        if self.is_overdue {
            self.watchdog.lower();
        }
    }
}
