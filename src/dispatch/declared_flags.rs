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

    /// Judges a script when it is queued and again at EXEC, so that its refusal does not come
    /// after the commands before it have run.
    pub(super) fn check_scripts_in_transaction(&self, command: &Command, args: Args) -> Result {
        let check = |command: &Command, args: Args| {
            (self.declared_flags(command, args)).map_or(Ok(()), |it| self.check_declared_flags(it))
        };
        match &self.session.transaction {
            Some(queued)
                if command.is(Flags::RUNS_QUEUE) && queued.flags().contains(Flags::RUNS_SCRIPT) =>
            {
                (queued.requests()).try_for_each(|(command, args)| check(command, &args))
            }
            _ => check(command, args),
        }
    }

    pub(super) fn check_declared_flags(&self, flags: ScriptFlags) -> Result {
        if self.db.is_replaying() {
            return Ok(());
        }
        self.check_role_for_script(flags)?;
        if flags.contains(ScriptFlags::NO_WRITES) {
            return Ok(());
        }
        if self.is_memory_full && !flags.contains(ScriptFlags::ALLOW_OOM) {
            return Err(Error::OutOfMemory);
        }
        self.check_persistence(Flags::WRITE, Origin::Client)?;
        self.check_log()
    }
}
