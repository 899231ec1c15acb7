//! A password, of which only the SHA-256 hash is kept.

use std::fmt::{self, Display, Formatter};

use ring::digest::{SHA256, digest};
use subtle::ConstantTimeEq;

use super::Fault;

/// In hexadecimal, as rules spell it.
#[derive(Clone)]
pub struct PasswordHash(String);

impl PasswordHash {
    pub(super) fn of(password: &[u8]) -> Self {
        let hash = digest(&SHA256, password);
        Self(hash.as_ref().iter().map(|it| format!("{it:02x}")).collect())
    }

    pub(super) fn parse(text: &[u8]) -> Result<Self, Fault> {
        let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        (text.len() == 2 * SHA256.output_len() && text.iter().all(is_digit))
            .then(|| Self(String::from_utf8_lossy(text).into()))
            .ok_or(Fault::BadHash)
    }
}

/// The time taken does not tell how much of a guess was right.
impl PartialEq for PasswordHash {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl Display for PasswordHash {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
