//! Dropping a stream's oldest entries, by XTRIM or as XADD goes.

use super::deleting::References;
use super::ids;
use crate::commands::prelude::*;
use crate::keyspace::Edit;
use crate::packing::BlockLimit;
use crate::values::stream::{Keep, Stream, StreamId};

#[derive(Default)]
pub struct Trim {
    keep: Option<Keep>,
    is_approximate: bool,
    /// Zero is no limit.
    limit: Option<usize>,
    references: Option<References>,
    /// Once an ACKED trim has been applied: the last entry that went.
    last_removed: Option<StreamId>,
}

impl Trim {
    /// Reads the next option if it is about trimming, and returns whether it was.
    pub fn read_option(&mut self, options: &mut Options) -> Result<bool> {
        if let ([option, rest @ ..], None) = (options.0, self.references)
            && let Some(references) = References::named(option)
        {
            (self.references, options.0) = (Some(references), rest);
            return Ok(true);
        }
        let [option, value, rest @ ..] = options.0 else {
            return Ok(false);
        };
        let option = option.keyword();
        if *option == *b"LIMIT" {
            self.limit = Some(not_negative(value, "LIMIT")?);
            options.0 = rest;
            return Ok(true);
        }
        if !matches!(&*option, b"MAXLEN" | b"MINID") {
            return Ok(false);
        }
        if self.keep.is_some() {
            return Err(Error::other(
                "syntax error, MAXLEN and MINID options at the same time are not compatible",
            ));
        }
        options.0 = rest;
        let has_sign = matches!(*value, b"~" | b"=") && !rest.is_empty();
        let threshold = if has_sign { options.value()? } else { value };
        self.is_approximate = *value == b"~";
        self.keep = Some(match &*option {
            b"MAXLEN" => Keep::Newest(not_negative(threshold, "MAXLEN")?),
            _ => Keep::From(ids::exact(threshold)?),
        });
        Ok(true)
    }

    pub fn check(&self, db: &Db, needs_strategy: bool) -> Result {
        let complaint = match (self.keep, self.limit) {
            (None, Some(1..)) => "LIMIT cannot be used without specifying a trimming strategy",
            (None, _) if needs_strategy => "XTRIM must be called with a trimming strategy",
            // Redis makes an approximate trim exact for its replicas, and leaves the LIMIT in.
            (_, Some(_)) if !self.is_approximate && !db.is_replaying() => {
                "LIMIT cannot be used without the special ~ option"
            }
            _ => return Ok(()),
        };
        Err(Error::other(format!("syntax error, {complaint}")))
    }

    /// Returns how many entries went.
    pub fn apply(&mut self, stream: &mut Edit<Stream>, blocks: BlockLimit) -> usize {
        let Some(keep) = self.keep else { return 0 };
        let limit = match (self.limit, blocks.entries) {
            _ if !self.is_approximate => usize::MAX,
            (Some(0), _) => usize::MAX,
            (Some(limit), _) => limit,
            // Without a LIMIT, a hundred blocks bound the time that it takes.
            (None, 0) => 10_000,
            (None, entries) => 100 * entries.min(10_000),
        };
        let removed = match self.references.unwrap_or_default() {
            References::Keep if self.is_approximate => stream.log_mut().trim_blocks(keep, limit),
            References::Keep => stream.log_mut().trim(keep),
            References::Delete => stream.trim_with_references(keep, limit),
            References::Respect => {
                let (removed, last) = stream.trim_unneeded(keep, limit);
                self.last_removed = last;
                removed
            }
        };
        if removed > 0 {
            stream.record(Event::stream("xtrim"));
        }
        removed
    }

    /// The options that repeat a trim which left `len` entries. Where an approximate one stops
    /// depends on how the entries are stored.
    pub fn exactly(&self, len: usize) -> Vec<String> {
        let references = self.references.filter(|it| *it != References::Keep);
        let mut words = match self.last_removed.and_then(StreamId::next) {
            Some(id) => vec!["MINID".into(), id.to_string()],
            None => vec!["MAXLEN".into(), len.to_string()],
        };
        words.extend(references.map(|it| it.name().into()));
        words
    }
}

fn not_negative(value: &[u8], option: &str) -> Result<usize> {
    let negative = |_| Error::other(format!("The {option} argument must be >= 0."));
    value.integer()?.try_into().map_err(negative)
}

command!("xtrim", arity -4, STREAM, WRITE | RANDOM, keys [at(1) DELETE], xtrim,
    "key (MAXLEN | MINID) [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]",
    "Removes the oldest entries of a stream.");

fn xtrim(cx: &mut Context, args: Args) -> Result {
    let (mut trim, mut options) = (Trim::default(), Options(&args[2..]));
    while trim.read_option(&mut options)? {}
    if !options.0.is_empty() {
        return Err(Error::Syntax);
    }
    trim.check(&cx.db, true)?;
    let blocks = cx.db.config().packing.stream;
    let stream = cx.db.edit(args[1])?;
    let (removed, left) = stream.map_or((0, 0), |mut it| (trim.apply(&mut it, blocks), it.len()));
    if removed > 0 {
        cx.db.feed_with(&[b"XTRIM", args[1]], &trim.exactly(left));
    }
    cx.reply.integer(removed);
    Ok(())
}
