//! Cluster mode's check that a command, transaction or script keeps to one hash slot.
//!
//! The one node has every key. It refuses what a cluster of many must, so that an app which works
//! here works there.

use super::admission::Origin;
use super::key_specs::Channels;
use super::{Command, Context, Flags};
use crate::args::Args;
use crate::error::{Error, Result};
use crate::pubsub::Scope;
use crate::slot::Spread;

impl Context<'_> {
    #[inline(never)]
    pub(super) fn check_slots(&mut self, command: &Command, args: Args, origin: Origin) -> Result {
        match origin {
            Origin::Client => self.check_request_slots(command, command.spread(args)),
            Origin::Script(script) => match command.spread(args) {
                Spread::Several => Err(Error::other(format!(
                    "Command '{}' in script attempted to access keys that don't hash to the same \
                     slot",
                    command.name
                ))),
                _ if script.may_cross_slots => {
                    // As in Redis, this frees the transaction's next script too.
                    self.spread = Spread::NoKeys;
                    Ok(())
                }
                spread => self.keep_script_in_slot(spread),
            },
            _ => Ok(()),
        }
    }

    fn check_request_slots(&mut self, command: &Command, spread: Spread) -> Result {
        if spread == Spread::Several {
            return Err(Error::CrossSlot);
        }
        self.spread = spread;
        match &mut self.session.transaction {
            Some(queued) if command.is(Flags::RUNS_QUEUE) => self.spread = queued.spread,
            Some(queued) if !command.is(Flags::UNQUEUED) && !queued.is_doomed() => {
                queued.spread = queued.spread.with(spread);
            }
            _ => {}
        }
        Ok(())
    }

    /// A script that was given no key is bound by the first that it uses.
    fn keep_script_in_slot(&mut self, spread: Spread) -> Result {
        match self.spread.with(spread) {
            Spread::Several => Err(Error::other(
                "Script attempted to access keys that do not hash to the same slot",
            )),
            joined => {
                self.spread = joined;
                Ok(())
            }
        }
    }
}

impl Command {
    /// Shard channels hash to slots as keys do, but a client may leave any of them.
    fn spread(&self, args: Args) -> Spread {
        match self.channels {
            Some(
                channels @ (Channels::Publish(Scope::ShardChannel)
                | Channels::Subscribe(Scope::ShardChannel)),
            ) => Spread::of(channels.place().words(args)),
            // As in Redis, a wrong count leaves the request to its handler, destination and all.
            _ if self.key_specs.iter().any(|it| it.place.is_miscounted(args)) => Spread::NoKeys,
            _ => Spread::of(self.keys(args)),
        }
    }
}
