//! ACL, for the one user, who may do everything.

use rand::seq::IndexedRandom;

use crate::clients::{DEFAULT_USER, password_hash};
use crate::commands::prelude::*;
use crate::dispatch::{Categories, Command};

fn hash(cx: &Context) -> Option<String> {
    cx.db.config().requirepass.as_deref().map(password_hash)
}

command!("acl|whoami", arity 2, SERVER, NOSCRIPT | ANYTIME, keys [], who_am_i,
    "", "Returns `default`.");

fn who_am_i(cx: &mut Context, _: Args) -> Result {
    cx.reply.bulk(DEFAULT_USER);
    Ok(())
}

command!("acl|users", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], users,
    "", "Lists the one user.");

fn users(cx: &mut Context, _: Args) -> Result {
    cx.reply.bulks([DEFAULT_USER]);
    Ok(())
}

command!("acl|list", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], list,
    "", "Returns the one user's rules.");

fn list(cx: &mut Context, _: Args) -> Result {
    let login = hash(cx).map_or("nopass sanitize-payload".into(), |hash| {
        format!("sanitize-payload #{hash}")
    });
    cx.reply
        .bulks([format!("user {DEFAULT_USER} on {login} ~* &* +@all")]);
    Ok(())
}

command!("acl|getuser", arity 3, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], get_user,
    "username", "Describes a user.");

fn get_user(cx: &mut Context, args: Args) -> Result {
    if args[2] != DEFAULT_USER.as_bytes() {
        cx.reply.null();
        return Ok(());
    }
    let hash = hash(cx);
    let flags: &[_] = match hash {
        Some(_) => &["on", "sanitize-payload"],
        None => &["on", "nopass", "sanitize-payload"],
    };
    cx.reply.map(6);
    cx.reply.field("flags").set(flags.len());
    flags.iter().for_each(|flag| cx.reply.bulk(flag));
    cx.reply.field("passwords").bulks(hash);
    cx.reply.field("commands").bulk("+@all");
    cx.reply.field("keys").bulk("~*");
    cx.reply.field("channels").bulk("&*");
    cx.reply.field("selectors").array(0);
    Ok(())
}

command!("acl|setuser", arity -3, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], set_user,
    "username [rule...]", "Always fails: there is one user, whose password is `requirepass`.",
    routing: &["all_nodes", "all_succeeded"], secret_if: |_, index| index > 1);

fn set_user(_: &mut Context, _: Args) -> Result {
    Err(Error::other(
        "cachesrv has only the default user, who may do everything. Set its password with \
         CONFIG SET requirepass",
    ))
}

command!("acl|cat", arity -2, SERVER, NOSCRIPT | ANYTIME, keys [], categories,
    "[category]", "Lists the categories of commands, or the commands in one.");

fn categories(cx: &mut Context, args: Args) -> Result {
    match &args[2..] {
        [] => cx.reply.bulks(Vec::from_iter(Categories::all().names())),
        [name] => {
            let unknown = || Error::other(format!("Unknown category '{}'", name.shown()));
            let category = Categories::named(name).ok_or_else(unknown)?;
            let members = Command::all()
                .iter()
                .filter(|it| it.all_categories().contains(category));
            cx.reply.bulks(Vec::from_iter(members.map(|it| it.name)));
        }
        _ => return Err(Error::subcommand_syntax(args)),
    }
    Ok(())
}

command!("acl|genpass", arity -2, SERVER, NOSCRIPT | ANYTIME, keys [], generate_password,
    "[bits]", "Returns a random password in hexadecimal, of 256 bits unless told otherwise.");

fn generate_password(cx: &mut Context, args: Args) -> Result {
    let bits = match &args[2..] {
        [] => 256,
        [bits] => bits.integer()?,
        _ => return Err(Error::subcommand_syntax(args)),
    };
    if !(1..=4096).contains(&bits) {
        return Err(Error::other(
            "ACL GENPASS argument must be the number of bits for the output password, a positive \
             number up to 4096",
        ));
    }
    let digit = |_| b"0123456789abcdef".choose(&mut rand::rng()).copied();
    cx.reply
        .bulk((0..(bits + 3) / 4).filter_map(digit).collect::<Vec<_>>());
    Ok(())
}
