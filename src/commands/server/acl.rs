//! ACL: making users, and asking about them.

use std::path::PathBuf;

use rand::seq::IndexedRandom;

use crate::acl::{BadRule, DEFAULT_USER, Fault, Selector, User, write_file};
use crate::commands::prelude::*;
use crate::dispatch::{Categories, Command};

command!("acl|whoami", arity 2, SERVER, NOSCRIPT | ANYTIME, keys [], who_am_i,
    "", "Returns the name of the connection's user.");

fn who_am_i(cx: &mut Context, _: Args) -> Result {
    cx.reply.bulk(&cx.session.login.user.name);
    Ok(())
}

command!("acl|users", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], users,
    "", "Returns the names of all users.");

fn users(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .bulks(cx.db.config().users.iter().map(|it| &it.name));
    Ok(())
}

command!("acl|list", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], list,
    "", "Returns every user's rules, as an ACL file has them.");

fn list(cx: &mut Context, _: Args) -> Result {
    cx.reply
        .bulks(cx.db.config().users.iter().map(|it| it.line()));
    Ok(())
}

command!("acl|getuser", arity 3, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], get_user,
    "username", "Describes a user.");

fn get_user(Context { db, reply, .. }: &mut Context, args: Args) -> Result {
    let Some(user) = db.config().users.get(args[2]) else {
        reply.null();
        return Ok(());
    };
    let (flags, further) = (user.flags(), &user.selectors[1..]);
    reply.map(6);
    reply.field("flags").set(flags.len());
    flags.iter().for_each(|flag| reply.bulk(flag));
    (reply.field("passwords")).bulks(user.passwords.iter().map(ToString::to_string));
    describe(&user.selectors[0], reply);
    reply.field("selectors").array(further.len());
    for selector in further {
        reply.map(3);
        describe(selector, reply);
    }
    Ok(())
}

fn describe(selector: &Selector, reply: &mut Reply) {
    for (name, words) in [
        ("commands", selector.commands.words()),
        ("keys", selector.key_words()),
        ("channels", selector.channel_words()),
    ] {
        reply.field(name).bulk(words.join(&b' '));
    }
}

command!("acl|setuser", arity -3, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], exclusive set_user,
    "username [rule...]", "Makes a user, or applies more rules to one: all of them, or none.",
    routing: &["all_nodes", "all_succeeded"], secret_if: |_, index| index > 1);

fn set_user(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    let config = cx.db.config();
    let (mut users, syntax) = (
        config.users.clone(),
        config.acl_syntax(Command::vocabulary()),
    );
    let mut user = match users.get(args[2]) {
        Some(user) => User::clone(user),
        None => User::new(args[2], syntax).map_err(Error::other)?,
    };
    user.apply(&args[3..], syntax).map_err(complain)?;
    users.insert(user);
    cx.set_users(users, exclusive);
    cx.reply.ok();
    Ok(())
}

fn complain(BadRule { rule, fault }: BadRule) -> Error {
    let rule = rule.shown();
    Error::other(match fault {
        Fault::OpenSelector => {
            format!("Unmatched parenthesis in acl selector starting at '{rule}'.")
        }
        _ => format!("Error in ACL SETUSER modifier '{rule}': {fault}"),
    })
}

command!("acl|deluser", arity -3, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [],
    exclusive delete_users,
    "username...", "Deletes users, and closes their connections.",
    routing: &["all_nodes", "all_succeeded"]);

fn delete_users(cx: &mut Context, args: Args, exclusive: Exclusive) -> Result {
    if args[2..].contains(&DEFAULT_USER) {
        return Err(Error::other("The 'default' user cannot be removed"));
    }
    let mut users = cx.db.config().users.clone();
    let deleted = args[2..].iter().filter(|name| users.remove(name)).count();
    cx.set_users(users, exclusive);
    cx.reply.integer(deleted);
    Ok(())
}

command!("acl|dryrun", arity -4, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], dry_run,
    "username command [arg...]", "Says whether a user may run a command, without running it.",
    secret_if: Command::quotes_secret::<3>);

fn dry_run(cx: &mut Context, args: Args) -> Result {
    let missing = |what, name: &[u8]| Error::other(format!("{what} '{}' not found", name.shown()));
    let (user, request) = (cx.db.config().users.get(args[2]), &args[3..]);
    let user = user.ok_or_else(|| missing("User", args[2]))?;
    let command = Command::of(request).ok_or_else(|| missing("Command", request[0]))?;
    command.check_arity(request)?;
    match command.denial_to(user, request) {
        Some(denial) => cx.reply.bulk(denial.explain(user)),
        None => cx.reply.ok(),
    }
    Ok(())
}

fn acl_file(db: &Db) -> Result<PathBuf> {
    db.config().acl_path().ok_or(Error::other(
        "This Redis instance is not configured to use an ACL file. You may want to specify users \
         via the ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis \
         configuration file set) in order to store users in the Redis configuration.",
    ))
}

command!("acl|load", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], exclusive load,
    "", "Replaces all users with those of `aclfile`, unless it has an error.");

fn load(cx: &mut Context, _: Args, exclusive: Exclusive) -> Result {
    acl_file(&cx.db)?;
    let users = cx.db.config().read_users(Command::vocabulary());
    let users = users.map_err(|causes| {
        Error::other(format!(
            "{causes} WARNING: ACL errors detected, no change to the previously active ACL rules \
             was performed"
        ))
    })?;
    cx.set_users(users, exclusive);
    cx.reply.ok();
    Ok(())
}

command!("acl|save", arity 2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], save,
    "", "Writes all users to `aclfile`.",
    routing: &["all_nodes", "all_succeeded"]);

fn save(cx: &mut Context, _: Args) -> Result {
    let (path, config) = (acl_file(&cx.db)?, cx.db.config());
    let outcome = write_file(
        &path,
        &config.users,
        config.acl_syntax(Command::vocabulary()),
    );
    outcome.map_err(|cause| Error::other(format!("can't save {}: {cause}", path.display())))?;
    cx.reply.ok();
    Ok(())
}

command!("acl|log", arity -2, SERVER, ADMIN | NOSCRIPT | ANYTIME, keys [], log,
    "[count | RESET]", "Returns the latest denials and failed logins, 10 unless told otherwise.");

fn log(
    Context {
        db,
        reply,
        instance,
        ..
    }: &mut Context,
    args: Args,
) -> Result {
    let entries = &mut instance.acl_log.lock().entries;
    let count = match &args[2..] {
        [] => 10,
        [option] if option.is("reset") => {
            entries.clear();
            reply.ok();
            return Ok(());
        }
        [count] => usize::try_from(count.integer()?).unwrap_or(0),
        _ => return Err(Error::subcommand_syntax(args)),
    };
    reply.array(count.min(entries.len()));
    for entry in entries.iter().take(count) {
        reply.map(10);
        reply.field("count").integer(entry.count);
        reply.field("reason").bulk(entry.incident.reason.name());
        reply.field("context").bulk(entry.incident.context);
        reply.field("object").bulk(&entry.incident.object);
        reply.field("username").bulk(&entry.incident.user);
        let age = (db.now() - entry.last_at).max(0);
        reply.field("age-seconds").double(age as f64 / 1000.0);
        reply.field("client-info").bulk(&entry.client);
        reply.field("entry-id").integer(entry.id);
        reply.field("timestamp-created").integer(entry.first_at);
        reply.field("timestamp-last-updated").integer(entry.last_at);
    }
    Ok(())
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
