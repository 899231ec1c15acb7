//! `tls-auth-clients-user`: the names in a client's certificate that may be those of ACL users.

use pkcs8::der::asn1::{AnyRef, ObjectIdentifier};
use pkcs8::der::{self, Reader, SliceReader};
use tokio_rustls::rustls::pki_types::CertificateDer;
use webpki::EndEntityCert;

use super::formats::Named;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum UserField {
    #[default]
    Off,
    CommonName,
    Uri,
}

pub const USER_FIELDS: Named<UserField> = Named(&[
    ("CN", UserField::CommonName),
    ("URI", UserField::Uri),
    ("off", UserField::Off),
]);

impl UserField {
    /// The certificate must have been verified.
    pub fn names_in(self, certificate: &CertificateDer) -> Vec<Vec<u8>> {
        match (self, EndEntityCert::try_from(certificate)) {
            (Self::CommonName, Ok(it)) => Vec::from_iter(common_name(it.subject()).unwrap_or(None)),
            (Self::Uri, Ok(it)) => it.valid_uri_names().map(Vec::from).collect(),
            _ => Vec::new(),
        }
    }
}

/// A subject is a row of sets, each of pairs of a kind and a value.
fn common_name(subject: &[u8]) -> der::Result<Option<Vec<u8>>> {
    const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
    let mut sets = SliceReader::new(subject)?;
    while !sets.is_finished() {
        let mut pairs = SliceReader::new(sets.decode::<AnyRef>()?.value())?;
        while !pairs.is_finished() {
            let mut pair = SliceReader::new(pairs.decode::<AnyRef>()?.value())?;
            if pair.decode::<ObjectIdentifier>()? == COMMON_NAME {
                return Ok(Some(pair.decode::<AnyRef>()?.value().into()));
            }
        }
    }
    Ok(None)
}
