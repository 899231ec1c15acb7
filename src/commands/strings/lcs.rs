//! What two strings have in common.

use crate::commands::prelude::*;
use crate::keyspace::Entry;
use crate::values::lcs::{self, Match};

command!("lcs", arity -3, STRING, READONLY, keys [range(1, 2) READ], lcs,
    "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
    "Finds the longest common subsequence of two strings.");

fn lcs(cx: &mut Context, args: Args) -> Result {
    let limit = cx.db.config().proto_max_bulk_len;
    let entries = cx.db.entries(&args[1..3]);
    let [Some(a), Some(b)] =
        [0, 1].map(|at| entries[at].map_or(Some([][..].into()), Entry::string))
    else {
        return Err(Error::other(
            "The specified keys must contain string values",
        ));
    };
    let wanted = Wanted::parse(&args[3..])?;
    // The table that Redis would need. Ours is smaller, but the same limit bounds the time.
    if (a.len() + 1)
        .saturating_mul(b.len() + 1)
        .saturating_mul(size_of::<u32>())
        > limit
    {
        return Err(Error::other(
            "Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len",
        ));
    }

    let mut matches = lcs::matches(&a, &b);
    let len: usize = matches.iter().map(|it| it.len).sum();
    if wanted.positions {
        matches.retain(|it| it.len as i64 >= wanted.shortest_match);
        cx.reply.map(2);
        cx.reply.bulk("matches");
        cx.reply.array(matches.len());
        matches
            .iter()
            .for_each(|it| reply_match(cx.reply, it, wanted.match_lengths));
        cx.reply.bulk("len");
    }
    if wanted.positions || wanted.length {
        cx.reply.integer(len);
    } else {
        let parts = Vec::from_iter(matches.iter().rev().map(|it| &a[it.start_a..][..it.len]));
        cx.reply.bulk(parts.concat());
    }
    Ok(())
}

#[derive(Default)]
struct Wanted {
    length: bool,
    positions: bool,
    match_lengths: bool,
    shortest_match: i64,
}

impl Wanted {
    fn parse(args: Args) -> Result<Self> {
        let (mut wanted, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"LEN" => wanted.length = true,
                b"IDX" => wanted.positions = true,
                b"WITHMATCHLEN" => wanted.match_lengths = true,
                b"MINMATCHLEN" => wanted.shortest_match = options.value()?.integer()?,
                _ => return Err(Error::Syntax),
            }
        }
        if wanted.length && wanted.positions {
            return Err(Error::other(
                "If you want both the length and indexes, please just use IDX.",
            ));
        }
        Ok(wanted)
    }
}

fn reply_match(reply: &mut Reply, found: &Match, with_length: bool) {
    reply.array(2 + usize::from(with_length));
    for start in [found.start_a, found.start_b] {
        reply.array(2);
        reply.integer(start);
        reply.integer(start + found.len - 1);
    }
    if with_length {
        reply.integer(found.len);
    }
}
