//! Holding a request against a user's rules. Commands, keys and channels all come from its row.

use std::sync::LazyLock;

use super::admission::Origin;
use super::key_specs::{Access, Channels};
use super::{Command, Context, Flags};
use crate::acl::{Incident, Keys, Reason, Rights, Selector, User, Vocabulary};
use crate::args::Args;
use crate::error::{Error, Result};
use crate::pubsub::Scope;

/// Why a user may not make a request. The greatest is that of the selector that came closest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Denial<'a> {
    reason: Reason,
    /// How many keys or channels passed before it.
    passed: usize,
    object: &'a [u8],
}

impl Denial<'_> {
    /// For an administrator, as it names the key or channel.
    pub fn explain(&self, user: &User) -> Vec<u8> {
        let (verb, noun) = match self.reason {
            Reason::Command => ("run", "command"),
            other => ("access", other.name()),
        };
        let (before, after) = (
            format!(" has no permissions to {verb} the '"),
            format!("' {noun}"),
        );
        [
            b"User ",
            &*user.name,
            before.as_bytes(),
            self.object,
            after.as_bytes(),
        ]
        .concat()
    }

    pub(super) fn error(&self, user: &User, origin: Origin) -> Error {
        let cause = match self.reason {
            Reason::Command => String::from_utf8_lossy(&self.explain(user)).into(),
            other => format!("No permissions to access a {}", other.name()),
        };
        match origin {
            Origin::Script(_) => Error::other(format!("ACL failure in script: {cause}")),
            Origin::Exec => Error::coded(format!(
                "NOPERM ACLs rules changed between the moment the transaction was accumulated and \
                 the EXEC call. This command is no longer allowed for the following reason: {}",
                match self.reason {
                    Reason::Command => "no permission to execute the command or subcommand",
                    Reason::Key => "no permission to touch the specified keys",
                    _ => "no permission to access one of the channels used as arguments",
                }
            )),
            _ => Error::coded(format!("NOPERM {cause}")),
        }
    }

    pub(super) fn incident(&self, user: &User, context: &'static str) -> Incident {
        Incident::new(self.reason, context, self.object, &user.name)
    }
}

impl Access {
    fn needs(self) -> Rights {
        let mut rights = Rights::empty();
        rights.set(Rights::READ, self.contains(Self::READ));
        rights.set(Rights::WRITE, self.intersects(Self::WRITES));
        rights
    }
}

impl Command {
    /// The names that ACL rules may use.
    pub fn vocabulary() -> Vocabulary {
        static NAMES: LazyLock<Vec<&str>> =
            LazyLock::new(|| Command::all().iter().map(|it| it.name).collect());
        Vocabulary::Server(&NAMES)
    }

    /// Whether a user may make a request. One that is not a command is denied.
    pub fn is_open_to(user: &User, args: Args) -> bool {
        Self::of(args).is_some_and(|command| command.denial_to(user, args).is_none())
    }

    /// Why none of a user's selectors allows a request of the right arity.
    pub fn denial_to<'a>(&self, user: &User, args: Args<'a>) -> Option<Denial<'a>> {
        let mut closest = None;
        for selector in &user.selectors {
            closest = closest.max(Some(self.denial_by(selector, args)?));
        }
        closest
    }

    fn denial_by<'a>(&self, selector: &Selector, args: Args<'a>) -> Option<Denial<'a>> {
        let deny = |reason, passed, object| {
            Some(Denial {
                reason,
                passed,
                object,
            })
        };
        let (rules, argument) = (&selector.commands, args.get(1).copied());
        if !self.is(Flags::NO_AUTH) && !rules.allow(self.name, self.all_categories(), argument) {
            return deny(Reason::Command, 0, self.name.as_bytes());
        }
        for (passed, (key, access)) in self.accesses(args).enumerate() {
            if !selector.allows_keys(Keys::One(key), access.needs()) {
                return deny(Reason::Key, passed, key);
            }
        }
        let channels = (self.channels).filter(|it| !matches!(it, Channels::Unsubscribe(_)))?;
        let is_pattern = channels.scope() == Scope::Pattern;
        let mut names = channels.place().words(args).enumerate();
        let (passed, name) = names.find(|it| !selector.allows_channel(it.1, is_pattern))?;
        deny(Reason::Channel, passed, name)
    }
}

impl Context<'_> {
    /// For a handler whose request `args` reaches keys that it does not name: whether the session
    /// may do that to one such key, or to all.
    pub fn may_touch(&self, args: Args, keys: Keys, access: Access) -> bool {
        let allows = |selector: &Selector| {
            selector.allows_keys(keys, access.needs())
                && self.command.denial_by(selector, args).is_none()
        };
        self.session.login.is_unrestricted || self.session.login.user.selectors.iter().any(allows)
    }

    /// The part of admission that an unrestricted user skips.
    #[inline(never)]
    pub(super) fn check_rules(&mut self, command: &Command, args: Args, origin: Origin) -> Result {
        let login = &self.session.login;
        if !login.is_authenticated && !command.is(Flags::NO_AUTH) {
            return Err(Error::NoAuth);
        }
        let Some(denial) = command.denial_to(&login.user, args) else {
            return Ok(());
        };
        let error = denial.error(&login.user, origin);
        self.publish_session();
        let incident = denial.incident(&self.session.login.user, self.log_context(origin));
        self.log_denial(incident, &self.session.client.clone());
        Err(error)
    }

    pub(super) fn log_context(&self, origin: Origin) -> &'static str {
        match origin {
            Origin::Script(_) => "lua",
            Origin::Client if self.session.transaction.is_none() => "toplevel",
            _ => "multi",
        }
    }
}
