//! A script or function that declares flags is judged by them before it begins.

use super::admission::Origin;
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::error::{Error, Result};
use crate::lua::ScriptFlags;

impl Context<'_> {
    /// The flags of the script that a request would run, if that is known and declares any.
    pub(super) fn declared_flags(&self, command: &Command, args: Args) -> Option<ScriptFlags> {
        command.script_flags_by?(&self.instance.scripts, args.get(1)?)
    }

    /// Judges a script before it is compiled or queued, and again at EXEC, so that its refusal does
    /// not come after the commands before it have run.
    #[inline(never)]
    pub(super) fn admit_scripts(&mut self, command: &Command, args: Args) -> Result {
        // Flags only lift refusals, so they are rarely worth looking up.
        if self.check_declared_flags(ScriptFlags::empty()).is_ok() {
            return Ok(());
        }
        let verdict = self.check_scripts(command, args, Self::check_declared_flags);
        if matches!(verdict, Err(Error::OutOfMemory)) {
            self.tell_of_oom(command, args, Origin::Client);
        }
        verdict
    }

    /// Applies `check` to the flags of a request's script, or of those that an EXEC would run.
    pub(super) fn check_scripts(
        &self,
        command: &Command,
        args: Args,
        check: fn(&Self, ScriptFlags) -> Result,
    ) -> Result {
        let check = |command: &Command, args: Args| {
            (self.declared_flags(command, args)).map_or(Ok(()), |it| check(self, it))
        };
        match &self.session.transaction {
            Some(queued) if command.is(Flags::RUNS_QUEUE) => {
                (queued.requests()).try_for_each(|(command, args)| check(command, &args))
            }
            _ => check(command, args),
        }
    }

    pub(super) fn check_declared_flags(&self, flags: ScriptFlags) -> Result {
        if self.db.is_replaying() {
            return Ok(());
        }
        if !flags.contains(ScriptFlags::NO_WRITES) {
            if self.is_memory_full && !flags.contains(ScriptFlags::ALLOW_OOM) {
                return Err(Error::OutOfMemory);
            }
            self.check_persistence(Flags::WRITE, Origin::Client)?;
            self.check_log()?;
        }
        self.check_role_for_script(flags)
    }
}
