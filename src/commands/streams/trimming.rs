//! Dropping a stream's oldest entries, by XTRIM or as XADD goes.

use super::ids;
use crate::commands::prelude::*;
use crate::keyspace::Edit;
use crate::values::stream::{BLOCK_ENTRIES, Keep, Stream};

/// Without a LIMIT, this bounds the time that an approximate trim takes.
const DEFAULT_LIMIT: usize = 100 * BLOCK_ENTRIES;

#[derive(Default)]
pub struct Trim {
    keep: Option<Keep>,
    is_approximate: bool,
    /// Zero is no limit.
    limit: Option<usize>,
}

impl Trim {
    /// Reads the next option if it is about trimming, and returns whether it was.
    pub fn read_option(&mut self, options: &mut Options) -> Result<bool> {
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
    pub fn apply(&self, stream: &mut Edit<Stream>) -> usize {
        let Some(keep) = self.keep else { return 0 };
        let removed = match self.limit.unwrap_or(DEFAULT_LIMIT) {
            _ if !self.is_approximate => stream.log_mut().trim(keep),
            0 => stream.log_mut().trim_blocks(keep, usize::MAX),
            limit => stream.log_mut().trim_blocks(keep, limit),
        };
        if removed > 0 {
            stream.record(Event::stream("xtrim"));
        }
        removed
    }
}

fn not_negative(value: &[u8], option: &str) -> Result<usize> {
    let negative = |_| Error::other(format!("The {option} argument must be >= 0."));
    value.integer()?.try_into().map_err(negative)
}

command!("xtrim", arity -4, STREAM, WRITE | RANDOM, keys [at(1) DELETE], xtrim,
    "key (MAXLEN | MINID) [= | ~] threshold [LIMIT count]",
    "Removes the oldest entries of a stream.");

fn xtrim(cx: &mut Context, args: Args) -> Result {
    let (mut trim, mut options) = (Trim::default(), Options(&args[2..]));
    while trim.read_option(&mut options)? {}
    if !options.0.is_empty() {
        return Err(Error::Syntax);
    }
    trim.check(&cx.db, true)?;
    let stream = cx.db.edit(args[1])?;
    let (removed, left) = stream.map_or((0, 0), |mut it| (trim.apply(&mut it), it.len()));
    if removed > 0 {
        // Where an approximate trim stops depends on how the entries are stored.
        (cx.db).feed_with(
            &[b"XTRIM", args[1], b"MAXLEN"],
            &[itoa::Buffer::new().format(left)],
        );
    }
    cx.reply.integer(removed);
    Ok(())
}
