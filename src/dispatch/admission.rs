//! Whether a request may run. Every check that comes before a handler is here.

use super::{Command, Context, Flags};
use crate::args::Args;
use crate::error::{Error, Result};

/// Where a request comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// Straight from a connection, to run now or to be queued by MULTI.
    Client,
    /// From a transaction's queue, for the second time.
    Exec,
    /// From `redis.call`.
    Script(ScriptRights),
    /// From the log or a primary.
    Replay,
}

#[derive(Clone, Copy)]
pub struct ScriptRights {
    pub is_read_only: bool,
    /// A script that declares flags is judged by them before it begins.
    pub has_declared_flags: bool,
    pub has_written: bool,
    pub may_cross_slots: bool,
}

impl Context<'_> {
    /// The checks run in the order in which Redis reports their errors.
    #[inline(always)]
    pub(super) fn admit(&mut self, command: &Command, args: Args, origin: Origin) -> Result {
        check_form(command, args, origin)?;
        // What is replayed was admitted when it first ran, with its transaction or script.
        if !matches!(origin, Origin::Client) && self.db.is_replaying() {
            return Ok(());
        }
        self.check_permission(command, args, origin)?;
        self.check_place(command, origin)?;
        if self.db.config().cluster.is_enabled {
            self.check_slots(command, args, origin)?;
        }
        if self.is_busy {
            return self.check_while_busy(command);
        }
        // Redis reports the role before memory to a script, and after it to a client.
        let is_from_script = matches!(origin, Origin::Script(_));
        if is_from_script {
            self.check_role(command, origin)?;
        }
        let flags = self.flags_of(command);
        self.check_memory(flags, origin)
            .inspect_err(|_| self.tell_of_oom(command, args, origin))?;
        self.check_persistence(flags, origin)?;
        if !is_from_script {
            self.check_role(command, origin)?;
        }
        if self.has_modes {
            self.check_readiness(command.flags, flags, origin)?;
        }
        if matches!(origin, Origin::Client) && flags.contains(Flags::RUNS_SCRIPT) {
            self.admit_scripts(command, args)?;
        }
        self.check_subscriber(command, origin)
    }

    /// The checks that come before a pause holds a request. Memory is not among them, since
    /// nothing is evicted until the pause ends.
    #[cold]
    pub(super) fn admit_to_wait(&mut self, command: &Command, args: Args) -> Result {
        command.check_arity(args)?;
        self.check_permission(command, args, Origin::Client)?;
        self.check_place(command, Origin::Client)?;
        if self.db.config().cluster.is_enabled {
            self.check_slots(command, args, Origin::Client)?;
        }
        self.check_role(command, Origin::Client)?;
        self.check_scripts(command, args, Self::check_role_for_script)?;
        self.check_subscriber(command, Origin::Client)
    }

    /// Whether, once a client's request has run, the next for the same command needs no more than
    /// [`Self::admit_repeat`]. Nothing else depends on its arguments, or is changed by the first.
    #[inline]
    pub(super) fn may_repeat(&self, command: &Command) -> bool {
        let is_plain = self.session.login.is_unrestricted && self.session.transaction.is_none();
        let is_checked_by_key = self.is_busy || self.db.config().cluster.is_enabled;
        is_plain
            && !is_checked_by_key
            && command.only_key_at.is_some()
            && command.exclusive_if.is_none()
    }

    #[inline(always)]
    pub(super) fn admit_repeat(&mut self, command: &Command, args: Args) -> Result {
        command.check_arity(args)?;
        self.check_memory(command.flags, Origin::Client)
            .inspect_err(|_| self.tell_of_oom(command, args, Origin::Client))
    }

    /// EXEC answers for all the commands that it is about to run.
    #[inline(always)]
    pub(super) fn flags_of(&self, command: &Command) -> Flags {
        match &self.session.transaction {
            Some(queued) if command.is(Flags::RUNS_QUEUE) => command.flags | queued.flags(),
            _ => command.flags,
        }
    }

    #[inline(always)]
    fn check_permission(&mut self, command: &Command, args: Args, origin: Origin) -> Result {
        if self.session.login.is_unrestricted {
            return Ok(());
        }
        self.check_rules(command, args, origin)
    }

    /// Some commands have no place in a transaction, a read-only script or a monitor.
    #[inline(always)]
    fn check_place(&self, command: &Command, origin: Origin) -> Result {
        let complaint = match origin {
            Origin::Client if self.has_modes && self.is_data_command_of_monitor(command) => {
                "Replica can't interact with the keyspace"
            }
            Origin::Client if !self.is_busy && self.is_unfit_for_multi(command) => {
                "Command not allowed inside a transaction"
            }
            Origin::Script(script) if script.is_read_only && command.is(Flags::MAY_WRITE) => {
                "Write commands are not allowed from read-only scripts."
            }
            _ => return Ok(()),
        };
        Err(Error::other(complaint))
    }

    fn is_data_command_of_monitor(&self, command: &Command) -> bool {
        let modes = &self.session.modes;
        (modes.is_monitor || modes.is_replica) && command.is(Flags::MAY_WRITE | Flags::READONLY)
    }

    #[inline(always)]
    fn is_unfit_for_multi(&self, command: &Command) -> bool {
        self.session.transaction.is_some() && command.is(Flags::NO_MULTI | Flags::MUTES)
    }

    #[cold]
    fn check_while_busy(&self, command: &Command) -> Result {
        let is_misplaced = self.is_unfit_for_multi(command)
            || self.check_subscriber(command, Origin::Client).is_err();
        if !command.is(Flags::ALLOW_BUSY) || is_misplaced {
            return Err(self.instance.scripts.watchdog.busy_error());
        }
        Ok(())
    }

    /// Only a client's request evicts. A transaction, or a script that has written, must finish.
    #[inline(always)]
    fn check_memory(&mut self, flags: Flags, origin: Origin) -> Result {
        let may_refuse = match origin {
            // Exclusive commands evict too, so that INFO shows the limit kept.
            Origin::Client if flags.intersects(Flags::DENYOOM | Flags::EXCLUSIVE) => {
                self.is_memory_full = !self.db.make_room();
                true
            }
            Origin::Client | Origin::Exec | Origin::Replay => false,
            Origin::Script(script) => !script.has_declared_flags && !script.has_written,
        };
        if may_refuse && self.is_memory_full && flags.contains(Flags::DENYOOM) {
            return Err(Error::OutOfMemory);
        }
        Ok(())
    }

    /// Calls the `on_oom` of a refused request, and those of the transaction that it dooms.
    #[cold]
    pub(super) fn tell_of_oom(&mut self, command: &Command, args: Args, origin: Origin) {
        let mut tell = |command: &Command, args: Args| match (command.on_oom, origin) {
            (Some(on_oom), Origin::Client) => {
                self.db.lock(command.keys(args));
                on_oom(&mut self.db, args);
                self.db.release();
            }
            (Some(on_oom), _) => on_oom(&mut self.db, args),
            (None, _) => {}
        };
        tell(command, args);
        if let Some(transaction) = &self.session.transaction
            && !transaction.is_doomed()
        {
            (transaction.requests()).for_each(|(command, args)| tell(command, &args));
        }
    }

    /// Writes are refused while they can't be saved.
    #[inline(always)]
    pub(super) fn check_persistence(&self, flags: Flags, origin: Origin) -> Result {
        let snapshots = &self.instance.snapshots;
        if !snapshots.may_refuse_writes() {
            return Ok(());
        }
        let is_concerned = match origin {
            Origin::Client => flags.intersects(Flags::WRITE | Flags::HEALTH_CHECK),
            Origin::Exec | Origin::Replay => false,
            Origin::Script(script) => flags.contains(Flags::WRITE) && !script.has_written,
        };
        if is_concerned {
            snapshots.admit_write(self.db.config())?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_subscriber(&self, command: &Command, origin: Origin) -> Result {
        let is_direct = matches!(origin, Origin::Client);
        if is_direct && self.is_listening_only() && !command.is(Flags::SUBSCRIBED) {
            return Err(Error::other(format!(
                "Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET \
                 are allowed in this context",
                command.name
            )));
        }
        Ok(())
    }
}

#[inline(always)]
fn check_form(command: &Command, args: Args, origin: Origin) -> Result {
    let Origin::Script(_) = origin else {
        return command.check_arity(args);
    };
    let complaint = if command.check_arity(args).is_err() {
        "Wrong number of args calling Redis command from script"
    } else if command.is(Flags::NOSCRIPT) {
        "This Redis command is not allowed from script"
    } else {
        return Ok(());
    };
    Err(Error::other(complaint))
}
