//! The one user, and its password.

use sha1_smol::Sha1;
use subtle::ConstantTimeEq;

pub const DEFAULT_USER: &str = "default";

/// Compares digests, so that the time taken does not tell how much of a guess was right, or
/// whether its length was.
pub fn passwords_match(required: &[u8], given: &[u8]) -> bool {
    let digest = |password| Sha1::from(password).digest().bytes();
    digest(required).ct_eq(&digest(given)).into()
}
