//! What SET and DELEX can require of a string: a value, or the digest of one.

use crate::commands::prelude::*;

const DIGEST_LEN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    DigestEqual,
    DigestNotEqual,
}

impl Comparison {
    #[inline]
    pub fn named(keyword: &[u8]) -> Option<Self> {
        match keyword {
            b"IFEQ" => Some(Self::Equal),
            b"IFNE" => Some(Self::NotEqual),
            b"IFDEQ" => Some(Self::DigestEqual),
            b"IFDNE" => Some(Self::DigestNotEqual),
            _ => None,
        }
    }

    /// A missing key equals nothing.
    pub fn holds(self, value: Option<&[u8]>, operand: &[u8]) -> Result<bool> {
        let is_equal = match (self, value) {
            (_, None) => false,
            (Self::Equal | Self::NotEqual, Some(value)) => value == operand,
            _ if operand.len() != DIGEST_LEN => {
                return Err(Error::other("must be exactly 16 hexadecimal characters"));
            }
            (_, Some(value)) => operand.is(&digest_of(value)),
        };
        Ok(is_equal == matches!(self, Self::Equal | Self::DigestEqual))
    }
}

fn digest_of(value: &[u8]) -> String {
    format!("{:0DIGEST_LEN$x}", xxhash_rust::xxh3::xxh3_64(value))
}

command!("digest", arity 2, STRING, READONLY | FAST, keys [at(1) READ], digest,
    "key", "Returns the XXH3 hash of a string, for the IFDEQ and IFDNE conditions.");

fn digest(cx: &mut Context, args: Args) -> Result {
    cx.reply
        .optional_bulk(cx.db.string(args[1])?.map(digest_of));
    Ok(())
}
