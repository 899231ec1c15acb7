//! Logging in, choosing a protocol and a database, and leaving.

use super::client::client_name;
use super::cluster::require_databases;
use super::prelude::*;
use crate::acl::DEFAULT_USER;
use crate::resp::Protocol;
use crate::version::REDIS_VERSION;

command!("hello", arity -1, CONNECTION, FAST | NOSCRIPT | NO_AUTH | ALLOW_BUSY | ANYTIME, keys [],
    hello,
    "[protover [AUTH username password] [SETNAME clientname]]",
    "Chooses the protocol, logs in, and describes the server.",
    secret_if: may_be_login);

/// A word that HELLO has no use for may be a password in the wrong place.
fn may_be_login(args: Args, index: usize) -> bool {
    let is_understood = |word: &[u8]| match index {
        0 => true,
        1 => word.is("2") || word.is("3"),
        _ => word.is("auth") || word.is("setname") || args[index - 1].is("setname"),
    };
    (args[index.saturating_sub(2)..index].iter()).any(|it| it.is("auth"))
        || !is_understood(args[index])
}

fn hello(cx: &mut Context, args: Args) -> Result {
    let protocol = match args.get(1).map(|version| version.integer()) {
        None => cx.reply.protocol,
        Some(Ok(2)) => Protocol::Resp2,
        Some(Ok(3)) => Protocol::Resp3,
        Some(Ok(_)) => return Err(Error::coded("NOPROTO unsupported protocol version")),
        Some(Err(_)) => {
            return Err(Error::other(
                "Protocol version is not an integer or out of range",
            ));
        }
    };
    let (mut login, mut name, mut rest) = (None, None, args.get(2..).unwrap_or_default());
    while let [option, values @ ..] = rest {
        match (&*option.keyword(), values) {
            (b"AUTH", [user, password, later @ ..]) => {
                (login, rest) = (Some((user, password)), later)
            }
            (b"SETNAME", [text, later @ ..]) => (name, rest) = (Some(client_name(text)?), later),
            _ => {
                let option = option.shown();
                return Err(Error::other(format!(
                    "Syntax error in HELLO option '{option}'"
                )));
            }
        }
    }
    if let Some((user, password)) = login {
        cx.log_in(user, password)?;
    }
    if !cx.session.login.is_authenticated {
        return Err(Error::coded(
            "NOAUTH HELLO must be called with the client already authenticated, otherwise the \
             HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and \
             select the RESP protocol version at the same time",
        ));
    }
    if let Some(name) = name {
        cx.session.client.profile.lock().name = name;
    }
    cx.set_protocol(protocol);
    greet(cx);
    Ok(())
}

fn greet(
    Context {
        db, reply, session, ..
    }: &mut Context,
) {
    let protocol = reply.protocol as u8;
    reply.map(7);
    // Clients turn features off for any other name.
    reply.field("server").bulk("redis");
    reply.field("version").bulk(REDIS_VERSION);
    reply.field("proto").integer(protocol);
    reply.field("id").integer(session.client.id);
    reply.field("mode").bulk(db.config().cluster.mode());
    let is_replica = db.config().replication.is_replica();
    reply
        .field("role")
        .bulk(if is_replica { "replica" } else { "master" });
    reply.field("modules").array(0);
}

command!("auth", arity -2, CONNECTION, FAST | NOSCRIPT | NO_AUTH | ALLOW_BUSY | ANYTIME, keys [],
    auth,
    "[username] password", "Logs in.",
    secret_if: |_, index| index > 0);

fn auth(cx: &mut Context, args: Args) -> Result {
    match args {
        [_, _] if cx.db.config().users.default_user().needs_no_password => {
            return Err(Error::other(
                "AUTH <password> called without any password configured for the default user. \
                 Are you sure your configuration is correct?",
            ));
        }
        [_, password] => cx.log_in(DEFAULT_USER, password)?,
        [_, user, password] => cx.log_in(user, password)?,
        _ => return Err(Error::Syntax),
    }
    cx.reply.ok();
    Ok(())
}

command!("quit", arity -1, CONNECTION,
    FAST | NOSCRIPT | NO_AUTH | ALLOW_BUSY | UNQUEUED | SUBSCRIBED | ANYTIME, keys [], quit,
    "", "Closes the connection once its replies are sent.");

fn quit(cx: &mut Context, _: Args) -> Result {
    cx.session.is_closing = true;
    cx.reply.ok();
    Ok(())
}

command!("reset", arity 1, CONNECTION,
    FAST | NOSCRIPT | NO_AUTH | ALLOW_BUSY | UNQUEUED | SUBSCRIBED | ANYTIME, keys [], reset,
    "", "Makes the connection as good as new, which also logs it out.");

fn reset(cx: &mut Context, _: Args) -> Result {
    cx.reset_session();
    cx.session.client.profile.lock().name = String::new();
    cx.reply.status("RESET");
    Ok(())
}

command!("echo", arity 2, CONNECTION, FAST | ANYTIME, keys [], echo,
    "message", "Answers with the message.");

fn echo(cx: &mut Context, args: Args) -> Result {
    cx.reply.bulk(args[1]);
    Ok(())
}

command!("ping", arity -1, CONNECTION, FAST | SUBSCRIBED | HEALTH_CHECK, keys [], ping,
    "[message]", "Answers PONG, or with the message.",
    routing: &["all_shards", "all_succeeded"]);

fn ping(cx: &mut Context, args: Args) -> Result {
    match args {
        [_, _, _, ..] => return Err(Error::Arity("ping")),
        _ if cx.is_listening_only() => cx.reply.bulks([b"pong", *args.get(1).unwrap_or(&&[][..])]),
        [_, message] => cx.reply.bulk(message),
        _ => cx.reply.status("PONG"),
    }
    Ok(())
}

command!("select", arity 2, CONNECTION, FAST | ANYTIME, keys [], select,
    "index", "Switches to another database.");

fn select(cx: &mut Context, args: Args) -> Result {
    if args[1].integer_in(i32::MIN.into()..=i32::MAX.into())? != 0 {
        require_databases(&cx.db, "SELECT")?;
    }
    let index = database_index(&cx.db, args[1])?;
    cx.db.select(index);
    cx.reply.ok();
    Ok(())
}

pub fn database_index(db: &Db, arg: &[u8]) -> Result<usize> {
    let index = arg.integer_in(i32::MIN.into()..=i32::MAX.into())?;
    let index = usize::try_from(index)
        .ok()
        .filter(|index| *index < db.config().databases);
    index.ok_or(Error::other("DB index is out of range"))
}
