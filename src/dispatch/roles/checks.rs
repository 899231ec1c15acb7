//! The part of admission that only a replica, or a primary with `min-replicas-to-write`, pays for.

use crate::dispatch::admission::Origin;
use crate::dispatch::{Categories, Command, Context, Flags};
use crate::error::{Error, Result};
use crate::lua::ScriptFlags;

const READ_ONLY: &str = "READONLY You can't write against a read only replica.";
const TOO_FEW: &str = "NOREPLICAS Not enough good replicas to write.";
const STALE: &str =
    "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.";

impl Context<'_> {
    #[inline(always)]
    pub(in crate::dispatch) fn check_role(&self, command: &Command, origin: Origin) -> Result {
        let settings = &self.db.config().replication;
        if settings.is_replica() | (settings.min_replicas != 0) {
            return self.check_replication(command, origin);
        }
        Ok(())
    }

    #[inline(never)]
    fn check_replication(&self, command: &Command, origin: Origin) -> Result {
        match origin {
            Origin::Client => {}
            Origin::Script(script) if !script.has_written => {}
            _ => return Ok(()),
        }
        if let Some(queued) = &self.session.transaction
            && command.is(Flags::RUNS_QUEUE)
        {
            return (queued.commands()).try_for_each(|it| self.check_replication(it, origin));
        }
        if command.is(Flags::WRITE) {
            self.check_write()?;
        } else if self.db.config().replication.is_replica()
            && command.all_categories().contains(Categories::WRITE)
        {
            // It deals in leases, which only a primary can void in time.
            return Err(Error::coded(READ_ONLY));
        }
        if !command.is(Flags::STALE) {
            self.check_freshness().map_err(|refusal| match origin {
                Origin::Script(_) => Error::other("Can not execute the command on a stale replica"),
                _ => refusal,
            })?;
        }
        Ok(())
    }

    pub(in crate::dispatch) fn check_role_for_script(&self, flags: ScriptFlags) -> Result {
        if !flags.contains(ScriptFlags::NO_WRITES) {
            self.check_write()?;
        }
        if !flags.contains(ScriptFlags::ALLOW_STALE) {
            self.check_freshness()?;
        }
        Ok(())
    }

    fn check_write(&self) -> Result {
        let settings = &self.db.config().replication;
        let good_replicas = || self.instance.roles.replicas().count_good(settings.max_lag);
        match settings.is_replica() {
            true if settings.is_read_only => Err(Error::coded(READ_ONLY)),
            false if settings.needs_replicas() && good_replicas() < settings.min_replicas => {
                Err(Error::coded(TOO_FEW))
            }
            _ => Ok(()),
        }
    }

    fn check_freshness(&self) -> Result {
        let is_stale = || self.instance.roles.upstream().is_some_and(|it| !it.is_up());
        if !self.db.config().replication.serves_stale_data && is_stale() {
            return Err(Error::coded(STALE));
        }
        Ok(())
    }
}
