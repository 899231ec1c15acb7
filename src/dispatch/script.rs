//! One run of a script or function: the host through which Lua calls commands.

use std::sync::Once;
use std::time::{Duration, Instant};

use super::admission::{Origin, ScriptRights};
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::error::{Error, Result};
use crate::lua::{Fate, Host, Locals, Overdue, Program, ProgramType, ScriptFlags, Watchdog};

#[derive(Clone, Copy, PartialEq)]
pub enum ScriptMode {
    ReadWrite,
    ReadOnly,
}

/// `EVAL script numkeys key... arg...`, or one of its relatives.
pub struct ScriptCall<'a> {
    words: Args<'a>,
    key_count: usize,
    mode: ScriptMode,
}

impl<'a> ScriptCall<'a> {
    pub fn new(words: Args<'a>, key_count: i64, mode: ScriptMode) -> Result<Self> {
        match usize::try_from(key_count) {
            Err(_) => Err(Error::other("Number of keys can't be negative")),
            Ok(key_count) if key_count > words.len() - 3 => Err(Error::other(
                "Number of keys can't be greater than number of args",
            )),
            Ok(key_count) => Ok(Self {
                words,
                key_count,
                mode,
            }),
        }
    }
}

impl Context<'_> {
    pub fn run_script(&mut self, program: &Program, mut request: ScriptCall) -> Result {
        // The writes of a script without flags are judged one by one.
        self.check_declared_flags(program.flags.unwrap_or(ScriptFlags::NO_WRITES))?;
        if let Some(flags) = program.flags {
            if flags.contains(ScriptFlags::NO_CLUSTER) && self.db.config().cluster.is_enabled {
                return Err(Error::other(
                    "Can not run script on cluster, 'no-cluster' flag is set.",
                ));
            } else if flags.contains(ScriptFlags::NO_WRITES) {
                request.mode = ScriptMode::ReadOnly;
            } else if request.mode == ScriptMode::ReadOnly {
                return Err(Error::other(
                    "Can not execute a script with write flag using *_ro command.",
                ));
            }
        }
        self.session.has_run_script = true;
        if !self.is_nested() {
            self.told_micros = None;
        }
        self.has_script_used_secret = false;
        let (keys, args) = request.words[3..].split_at(request.key_count);
        let memory_limit = self.db.config().script_memory_limit;
        let (selected, protocol) = (self.db.selected(), self.reply.protocol);
        let (reply_start, reply_limit) = (self.reply.bytes.len(), self.reply.limit);

        let started = Instant::now();
        let mut run = Run {
            watchdog: &self.instance.scripts.watchdog,
            cx: self,
            program,
            request,
            reply_start,
            locals: Locals::default(),
            started,
            last_call_ended: started,
            has_written: false,
            is_overdue: false,
        };
        let outcome = program
            .vm
            .run(&mut run, &program.body, keys, args, memory_limit);

        let mut reply = std::mem::take(run.cx.reply);
        (reply.protocol, reply.limit) = (protocol, reply_limit);
        reply.bytes.truncate(reply_start);
        // A script's errors may be any bytes, and may have been counted, so they are no `Error`.
        let has_error = match outcome {
            Ok(returned) => returned.write(&mut run, &mut reply, memory_limit),
            Err(failure) => {
                reply.error(failure.in_script(&program.name));
                if run.cx.db.is_replaying() {
                    run.cx.note_replay_error(&Error::coded(failure.to_string()));
                }
                if !failure.is_counted {
                    run.count_error(&failure.to_string());
                }
                Ok(true)
            }
        };
        drop(run);

        *self.reply = reply;
        self.db.select(selected);
        self.db.counters().command(self.command.id).failed += u64::from(has_error?);
        Ok(())
    }
}

struct Run<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    watchdog: &'a Watchdog,
    program: &'a Program,
    request: ScriptCall<'a>,
    /// The replies that Lua reads are written past here in the client's buffer, and taken back.
    reply_start: usize,
    locals: Locals,
    started: Instant,
    last_call_ended: Instant,
    has_written: bool,
    is_overdue: bool,
}

impl Run<'_, '_> {
    fn origin(&self) -> Origin {
        Origin::Script(ScriptRights {
            is_read_only: self.request.mode == ScriptMode::ReadOnly,
            has_declared_flags: self.program.flags.is_some(),
            has_written: self.has_written,
            may_cross_slots: (self.program.flags)
                .is_none_or(|flags| flags.contains(ScriptFlags::ALLOW_CROSS_SLOT_KEYS)),
        })
    }

    /// Settles whether SCRIPT KILL comes before this command.
    fn check_before(&mut self, command: &Command) -> Result {
        // The hook counts instructions, and few of them can call many slow commands.
        if !command.is(Flags::CHEAP) {
            self.check_at(self.last_call_ended)?;
        }
        if command.is(Flags::WRITE) && !self.has_written {
            if self.is_overdue && self.watchdog.decide(Fate::HasWritten) == Some(Fate::Killed) {
                return Err(self.killed());
            }
            self.has_written = true;
        }
        Ok(())
    }

    fn check_at(&mut self, now: Instant) -> Result {
        let elapsed = now - self.started;
        if self.watchdog.is_stopping() {
            self.check_stop(elapsed)?;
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

    /// Fails if the script must end for the server to stop.
    #[cold]
    fn check_stop(&mut self, elapsed: Duration) -> Result {
        let snapshots = &self.cx.instance.snapshots;
        let holds_up_snapshot = self.has_written && snapshots.is_scheduled(self.cx.db.config());
        if !self.watchdog.must_end(elapsed, holds_up_snapshot) {
            return Ok(());
        }
        if self.has_written {
            self.cx.db.abandon_feed();
            self.cx.instance.log.status().is_tainted = true;
        }
        if holds_up_snapshot {
            tracing::warn!("No snapshot is saved, as it would hold half of a script's work");
            snapshots.abandon();
        } else if self.has_written {
            snapshots.close();
        }
        Err(Error::other("Script ended because the server is stopping"))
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

    /// Whether `redis.set_repl` leaves a write nowhere to go. The log and replicas share the feed,
    /// so a write that either wants goes to both.
    #[cold]
    fn is_local(&self) -> bool {
        static WARNING: Once = Once::new();
        let (instance, locals) = (self.cx.instance, &self.locals);
        let has_log = instance.log.is_open();
        let has_replicas = instance.roles.replicas().history.has_backlog();
        let is_wanted = (has_log && !locals.skips_log) || (has_replicas && !locals.skips_replicas);
        if is_wanted && has_log && has_replicas {
            WARNING.call_once(|| {
                tracing::warn!(
                    "redis.set_repl can't tell the log from replicas: both get the writes"
                );
            });
        }
        !is_wanted
    }

    fn killed(&self) -> Error {
        Error::other(match self.program.vm.kind {
            ProgramType::Script => "Script killed by user with SCRIPT KILL...",
            ProgramType::Function => "Script killed by user with FUNCTION KILL...",
        })
    }
}

impl Host for Run<'_, '_> {
    fn locals(&mut self) -> &mut Locals {
        &mut self.locals
    }

    fn check(&mut self) -> Result {
        self.check_at(Instant::now())
    }

    fn call(&mut self, args: Args) -> Result<&[u8]> {
        let command = self.cx.instance.names.row_of(args);
        let command = command.ok_or(Error::other("Unknown Redis command called from script"))?;
        self.cx.has_script_used_secret |= command.has_secret(args);
        let origin = self.origin();
        let verdict = self.cx.admit(command, args, origin);
        if let Err(error) = verdict.and_then(|()| self.check_before(command)) {
            self.cx.db.counters().command(command.id).rejected += 1;
            return Err(error);
        }
        self.cx.reply.bytes.truncate(self.reply_start);
        self.cx.reply.protocol = self.locals.protocol;
        // This reply goes to Lua, not to the client.
        let room = self.cx.db.config().script_memory_limit;
        self.cx.reply.limit = self.reply_start.saturating_add(room);
        let is_local = (self.locals.skips_log | self.locals.skips_replicas) && self.is_local();
        self.cx.db.mute_feed(is_local);
        self.last_call_ended = self.cx.call_timed(origin, command, args);
        self.cx.db.mute_feed(false);
        self.cx.session.client.activity.commands.add(1);
        Ok(&self.cx.reply.bytes[self.reply_start..])
    }

    fn count_error(&mut self, message: &str) {
        self.cx.db.counters().count_error(message);
    }

    fn is_permitted(&mut self, args: Args) -> Result<bool> {
        let unknown = Error::other("Invalid command passed to redis.acl_check_cmd()");
        let miscounted = Error::other("Wrong number of args for redis.acl_check_cmd()");
        let command = self.cx.instance.names.row_of(args).ok_or(unknown)?;
        command.check_arity(args).or(Err(miscounted))?;
        Ok(command
            .denial_to(&self.cx.session.login.user, args)
            .is_none())
    }
}

impl Drop for Run<'_, '_> {
    fn drop(&mut self) {
        if self.is_overdue {
            self.watchdog.lower();
        }
    }
}
