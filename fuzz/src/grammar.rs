//! Requests built from the server's own COMMAND DOCS, so that a new command is fuzzed at once.

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};

use crate::client::{Client, start_server};
use crate::frame::Frame;
use crate::{Request, vocabulary, words};

const LEFT_OUT: &[&str] = &[
    // These end or stall a connection, write files, or name a host.
    "shutdown",
    "quit",
    "client|kill",
    "client|pause",
    "save",
    "bgsave",
    "bgrewriteaof",
    "config|rewrite",
    "debug",
    "replicaof",
    "slaveof",
    "sync",
    "psync",
    "migrate",
    // An episode has its own steps for these, with settings that are local and scripts that end.
    "config|set",
    "eval",
    "eval_ro",
    "script|load",
    "function|load",
    // These are slow, and have little to vary.
    "pfselftest",
    "command",
    "command|docs",
];

pub struct Command {
    name: Request,
    group: String,
    arguments: Vec<Argument>,
}

struct Argument {
    token: Option<String>,
    shape: Shape,
    is_optional: bool,
    is_repeated: bool,
    repeats_token: bool,
}

enum Shape {
    Value(String),
    OneOf(Vec<Argument>),
    Block(Vec<Argument>),
}

pub static COMMANDS: LazyLock<Vec<Command>> = LazyLock::new(|| {
    let docs = Client::connect(&start_server()).must("COMMAND DOCS");
    let children = docs.pairs().filter_map(|it| it.1.get("subcommands"));
    let all = docs.pairs().chain(children.flat_map(Frame::pairs));
    // A parent takes no words, or one of them could be a subcommand that is left out.
    all.filter(|(name, doc)| !LEFT_OUT.contains(name) && doc.get("subcommands").is_none())
        .map(|(name, doc)| Command {
            name: words(&name.replace('|', " ")),
            group: doc.get("group").unwrap().text().into(),
            arguments: Argument::all_of(doc),
        })
        .collect()
});

impl Command {
    pub fn request(&self, input: &mut Unstructured) -> Result<Request> {
        let mut arguments = Request::new();
        for argument in &self.arguments {
            argument.write(&self.group, input, &mut arguments)?;
        }
        settle_counts(&mut arguments);
        let place = input.int_in_range(0..=arguments.len())?;
        match input.arbitrary::<u8>()? {
            250.. => arguments.insert(place, vocabulary::any(input)?),
            245.. => arguments.truncate(place),
            _ => {}
        }
        Ok([self.name.clone(), arguments].concat())
    }
}

/// Makes `numkeys` and `numfields` agree with the words that follow, up to the next keyword.
fn settle_counts(words: &mut Request) {
    if let Some(place) = words.iter().position(|word| word == vocabulary::COUNTED) {
        let is_keyword = |word: &[u8]| word.len() > 2 && word.iter().all(u8::is_ascii_uppercase);
        let counted = words[place + 1..].iter().take_while(|it| !is_keyword(it));
        words[place] = counted.count().to_string().into();
    }
}

impl Argument {
    fn all_of(doc: &Frame) -> Vec<Self> {
        let arguments = doc.get("arguments").map_or(&[][..], Frame::items);
        arguments.iter().map(Self::of).collect()
    }

    fn of(doc: &Frame) -> Self {
        let text = |name| doc.get(name).map(|it| it.text().to_owned());
        let flags = doc.get("flags").map_or(&[][..], Frame::items);
        let has = |flag| flags.iter().any(|it| it.text() == flag);
        Self {
            token: text("token"),
            shape: match text("type").as_deref() {
                Some("oneof") => Shape::OneOf(Self::all_of(doc)),
                Some("block" | "pure-token") => Shape::Block(Self::all_of(doc)),
                _ => Shape::Value(text("name").unwrap()),
            },
            is_optional: has("optional"),
            is_repeated: has("multiple"),
            repeats_token: has("multiple_token"),
        }
    }

    fn write(&self, group: &str, input: &mut Unstructured, words: &mut Request) -> Result<()> {
        let (fewest, most) = (
            u8::from(!self.is_optional),
            if self.is_repeated { 3 } else { 1 },
        );
        for round in 0..input.int_in_range(fewest..=most)? {
            if round == 0 || self.repeats_token {
                words.extend(self.token.clone().map(Vec::from));
            }
            match &self.shape {
                Shape::Value(name) => words.push(vocabulary::value(name, group, input)?),
                Shape::OneOf(choices) => input.choose(choices)?.write(group, input, words)?,
                Shape::Block(parts) => {
                    for part in parts {
                        part.write(group, input, words)?;
                    }
                }
            }
        }
        Ok(())
    }
}
