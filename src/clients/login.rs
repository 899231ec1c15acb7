//! The one user, and its password.

use ring::digest::{SHA256, digest};
use subtle::ConstantTimeEq;

pub const DEFAULT_USER: &str = "default";

/// Compares digests, so that the time taken does not tell how much of a guess was right, or
/// whether its length was.
pub fn passwords_match(required: &[u8], given: &[u8]) -> bool {
    let [required, given] = [required, given].map(|password| digest(&SHA256, password));
    required.as_ref().ct_eq(given.as_ref()).into()
}

/// As ACL shows a password.
pub fn password_hash(password: &[u8]) -> String {
    let hash = digest(&SHA256, password);
    hash.as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
