//! COMMAND: the command table, in the shapes that Redis gives its own.

use std::sync::LazyLock;

use crate::commands::prelude::*;
use crate::dispatch::key_specs::{Access, Place, at};
use crate::dispatch::{Categories, Command, CommandNames, Flags};
use crate::glob;
use crate::pubsub::Scope;
use crate::resp::Memo;

fn flag_names(command: &Command) -> Vec<&'static str> {
    let is_movable = |place| !matches!(place, Place::Range { .. });
    let names = [
        ("write", command.is(Flags::WRITE)),
        ("readonly", command.is(Flags::READONLY)),
        ("denyoom", command.is(Flags::DENYOOM)),
        ("admin", command.is(Flags::ADMIN)),
        ("pubsub", command.is(Flags::PUBSUB)),
        ("noscript", command.is(Flags::NOSCRIPT)),
        ("blocking", command.is(Flags::BLOCKING)),
        ("loading", command.is(Flags::LOADING)),
        ("stale", command.is(Flags::STALE)),
        ("skip_monitor", command.is(Flags::RUNS_SCRIPT)),
        ("skip_slowlog", command.is(Flags::RUNS_QUEUE)),
        ("asking", command.is(Flags::ASKING)),
        ("fast", command.is(Flags::FAST)),
        ("no_auth", command.is(Flags::NO_AUTH)),
        ("no_mandatory_keys", command.is(Flags::RUNS_SCRIPT)),
        ("no_async_loading", command.is(Flags::NO_ASYNC_LOADING)),
        ("no_multi", command.is(Flags::NO_MULTI)),
        (
            "movablekeys",
            command.key_specs.iter().any(|it| is_movable(it.place)),
        ),
        ("allow_busy", command.is(Flags::ALLOW_BUSY)),
    ];
    names.iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn access_names(access: Access) -> Vec<&'static str> {
    let mode = match access.contains(Access::WHOLE) {
        true if access.contains(Access::DELETE) => "RM",
        true => "OW",
        false if access.intersects(Access::WRITES | Access::REENCODE) => "RW",
        false => "RO",
    };
    let names = [
        ("access", Access::READ),
        ("update", Access::UPDATE),
        ("insert", Access::INSERT),
        ("delete", Access::DELETE),
    ];
    let present = names.iter().filter(|it| access.contains(it.1));
    [mode].into_iter().chain(present.map(|it| it.0)).collect()
}

fn tips(command: &Command) -> Vec<String> {
    let output = [
        ("nondeterministic_output", Flags::RANDOM),
        ("nondeterministic_output_order", Flags::UNORDERED),
    ];
    let output = output
        .iter()
        .filter(|it| command.is(it.1))
        .map(|it| it.0.into());
    let policies = ["request", "response"]
        .iter()
        .zip(command.routing.unwrap_or_default());
    output
        .chain(policies.map(|(side, policy)| format!("{side}_policy:{policy}")))
        .collect()
}

/// What cluster clients route by: the keys, and shard channels, which hash to slots as keys do.
fn routed_places(command: &Command) -> Vec<(Place, Vec<&'static str>)> {
    let keys = command.key_specs.iter().flat_map(|spec| {
        let mut flags = access_names(spec.access);
        flags.extend(command.access_by.map(|_| "variable_flags"));
        match spec.place {
            Place::Found {
                usual: Some((index, _)),
                ..
            } => {
                let listed = [&flags[..], &["incomplete"]].concat();
                vec![(at(index), flags), (spec.place, listed)]
            }
            place => vec![(place, flags)],
        }
    });
    let channels = command
        .channels
        .filter(|it| it.scope() == Scope::ShardChannel);
    keys.chain(channels.map(|it| (it.place(), vec!["not_key"])))
        .collect()
}

/// The first key, the last and the step, over the runs of keys that adjoin the first.
fn legacy_range(places: impl Iterator<Item = Place>) -> (isize, isize, isize) {
    let mut ranges = places.filter_map(|place| match place {
        Place::Range { first, last, step } => Some((first as isize, last, step as isize)),
        _ => None,
    });
    let (first, last, step) = ranges.next().unwrap_or_default();
    let last = ranges.fold(
        last,
        |last, next| if next.0 == last + 1 { next.1 } else { last },
    );
    (first, last, step)
}

fn listed(cx: &Context) -> Vec<&'static Command> {
    let all = Command::all().iter();
    all.filter(|it| cx.instance.names.lists(it)).collect()
}

pub(super) fn top_level(cx: &Context) -> Vec<&'static Command> {
    let all = listed(cx).into_iter();
    all.filter(|it| it.parent_name().is_none()).collect()
}

/// A row by its full name, such as `client|list`.
pub(super) fn find(cx: &Context, name: &[u8]) -> Option<&'static Command> {
    let top = Command::named(name.split(|byte| *byte == b'|').next()?)?;
    let found = (std::iter::once(top).chain(top.subcommands())).find(|it| name.is(it.name));
    found.filter(|it| cx.instance.names.lists(it))
}

pub(super) fn memo_for_each_row() -> Vec<Memo> {
    Command::all().iter().map(|_| Memo::default()).collect()
}

pub(super) fn status_set(reply: &mut Reply, words: &[impl AsRef<[u8]>]) {
    reply.set(words.len());
    words.iter().for_each(|word| reply.status(word));
}

command!("command", arity -1, SERVER, ANYTIME | UNORDERED, keys [], info,
    "", "Describes every command.",
    categories: categories!(CONNECTION));
command!("command|info", arity -2, SERVER, ANYTIME | UNORDERED, keys [], info,
    "[command-name...]", "Returns the arity, flags and key positions of commands.",
    categories: categories!(CONNECTION));

fn info(cx: &mut Context, args: Args) -> Result {
    // Cluster clients ask for them all whenever they connect.
    static DESCRIPTIONS: LazyLock<Vec<Memo>> = LazyLock::new(memo_for_each_row);
    let commands: Vec<_> = match args {
        [_] | [_, _] => top_level(cx).into_iter().map(Some).collect(),
        _ => args[2..].iter().map(|name| find(cx, name)).collect(),
    };
    cx.reply.array(commands.len());
    for command in commands {
        match command {
            Some(it) => DESCRIPTIONS[it.id].write(cx.reply, |reply| describe(reply, it)),
            None => cx.reply.null(),
        }
    }
    Ok(())
}

fn describe(reply: &mut Reply, command: &Command) {
    reply.array(10);
    reply.bulk(command.name);
    reply.integer(command.arity);
    status_set(reply, &flag_names(command));
    let places = routed_places(command);
    let (first, last, step) = legacy_range(places.iter().map(|it| it.0));
    reply.integer(first);
    reply.integer(last);
    reply.integer(step);
    let categories = command.all_categories().names().map(|it| format!("@{it}"));
    status_set(reply, &Vec::from_iter(categories));
    let tips = tips(command);
    reply.set(tips.len());
    tips.iter().for_each(|tip| reply.bulk(tip));
    reply.set(places.len());
    for (place, flags) in places {
        reply.map(3);
        status_set(reply.field("flags"), &flags);
        describe_place(reply, place);
    }
    reply.set(command.subcommands().count());
    command.subcommands().for_each(|it| describe(reply, it));
}

fn describe_place(reply: &mut Reply, place: Place) {
    let search = |reply: &mut Reply, name, kind, fields| {
        reply.field(name).map(2);
        reply.field("type").bulk(kind);
        reply.field("spec").map(fields);
    };
    let (keyword, start) = match place {
        Place::Range { first: index, .. }
        | Place::Counted {
            count_at: index, ..
        } => (None, index as isize),
        Place::After { keyword, from } => (Some(keyword), from as isize),
        Place::Streams { from } => (Some("STREAMS"), from as isize),
        // It is looked for backwards, from the last place that leaves room for a key.
        Place::Found {
            usual: Some((_, keyword)),
            ..
        } => (Some(keyword), -2),
        Place::Found { .. } => {
            // This sends a client to COMMAND GETKEYS.
            search(reply, "begin_search", "unknown", 0);
            return search(reply, "find_keys", "unknown", 0);
        }
    };
    if let Some(keyword) = keyword {
        search(reply, "begin_search", "keyword", 2);
        reply.field("keyword").bulk(keyword);
        reply.field("startfrom").integer(start);
    } else {
        search(reply, "begin_search", "index", 1);
        reply.field("index").integer(start);
    }
    let range = |last, step, limit| {
        (
            "range",
            [("lastkey", last), ("keystep", step), ("limit", limit)],
        )
    };
    let (kind, fields) = match place {
        Place::Range {
            last: last @ ..0,
            step,
            ..
        } => range(last, step as isize, 0),
        Place::Range { last, step, .. } => range(last - start, step as isize, 0),
        Place::Counted { step, .. } => (
            "keynum",
            [
                ("keynumidx", 0),
                ("firstkey", 1),
                ("keystep", step as isize),
            ],
        ),
        Place::Streams { .. } => range(-1, 1, 2),
        Place::After { .. } => range(0, 1, 0),
        Place::Found { .. } => range(-1, 1, 0),
    };
    search(reply, "find_keys", kind, fields.len());
    for (name, value) in fields {
        reply.field(name).integer(value);
    }
}

command!("command|count", arity 2, SERVER, ANYTIME, keys [], count,
    "", "Counts the commands.",
    categories: categories!(CONNECTION));

fn count(cx: &mut Context, _: Args) -> Result {
    let count = cx.instance.names.count(&cx.db.config().renames);
    cx.reply.integer(count);
    Ok(())
}

command!("command|list", arity -2, SERVER, ANYTIME | UNORDERED, keys [], list,
    "[FILTERBY (MODULE module-name | ACLCAT category | PATTERN pattern)]",
    "Names the commands and subcommands.",
    categories: categories!(CONNECTION));

fn list(cx: &mut Context, args: Args) -> Result {
    let mut commands = listed(cx);
    match &args[2..] {
        [] => {}
        [option, kind, value] if option.is("filterby") => match &*kind.keyword() {
            b"MODULE" => commands.clear(),
            b"ACLCAT" => {
                let category = Categories::named(value).unwrap_or(Categories::empty());
                commands.retain(|it| it.all_categories().intersects(category));
            }
            b"PATTERN" => {
                let pattern = value.to_ascii_lowercase();
                commands.retain(|it| glob::matches(&pattern, it.name.as_bytes()));
            }
            _ => return Err(Error::Syntax),
        },
        _ => return Err(Error::Syntax),
    }
    cx.reply.bulks(commands.iter().map(|it| it.name));
    Ok(())
}

command!("command|getkeys", arity -3, SERVER, ANYTIME, keys [], get_keys,
    "command [arg...]", "Picks the keys out of a request.",
    categories: categories!(CONNECTION), secret_if: Command::quotes_secret::<2>);

fn get_keys(cx: &mut Context, args: Args) -> Result {
    cx.reply.bulks(
        keys_of(&cx.instance.names, &args[2..])?
            .iter()
            .map(|it| it.0),
    );
    Ok(())
}

command!("command|getkeysandflags", arity -3, SERVER, ANYTIME, keys [], get_keys_and_flags,
    "command [arg...]", "Picks the keys out of a request, and says what it does to each.",
    categories: categories!(CONNECTION), secret_if: Command::quotes_secret::<2>);

fn get_keys_and_flags(cx: &mut Context, args: Args) -> Result {
    let keys = keys_of(&cx.instance.names, &args[2..])?;
    cx.reply.array(keys.len());
    for (key, access) in keys {
        cx.reply.array(2);
        cx.reply.bulk(key);
        status_set(cx.reply, &access_names(access));
    }
    Ok(())
}

fn keys_of<'a>(names: &CommandNames, request: Args<'a>) -> Result<Vec<(&'a [u8], Access)>> {
    let command = names
        .row_of(request)
        .ok_or(Error::other("Invalid command specified"))?;
    if command.key_specs.is_empty() {
        return Err(Error::other("The command has no key arguments"));
    }
    let complaint = Error::other("Invalid number of arguments specified for command");
    command.check_arity(request).or(Err(complaint))?;
    let is_lacking = |place: Place| {
        matches!(place, Place::Counted { .. } | Place::Streams { .. })
            && place.words(request).next().is_none()
    };
    if !command.is(Flags::RUNS_SCRIPT) && command.key_specs.iter().any(|it| is_lacking(it.place)) {
        return Err(Error::other("Invalid arguments specified for command"));
    }
    Ok(command.accesses(request).collect())
}
