//! Chooses TLS 1.2's cipher suites by a list in OpenSSL's syntax, as ciphers(1) describes it.

use tokio_rustls::rustls::SupportedCipherSuite;
use tokio_rustls::rustls::crypto::ring::cipher_suite::*;

/// The words that stand for all of our suites.
const COMMON: &str = "ALL DEFAULT HIGH TLSv1.2 ECDHE EECDH ECDH kECDHE kEECDH";

/// Those that `list` leaves, in its order. A word for ciphers that we lack matches nothing.
pub fn choose(list: &str) -> Vec<SupportedCipherSuite> {
    #[rustfmt::skip]
    let known = [
        (TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, "ECDHE-ECDSA-AES256-GCM-SHA384 ECDSA aECDSA AES AES256 AESGCM"),
        (TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, "ECDHE-RSA-AES256-GCM-SHA384 aRSA AES AES256 AESGCM"),
        (TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-ECDSA-CHACHA20-POLY1305 ECDSA aECDSA CHACHA20"),
        (TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-RSA-CHACHA20-POLY1305 aRSA CHACHA20"),
        (TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, "ECDHE-ECDSA-AES128-GCM-SHA256 ECDSA aECDSA AES AES128 AESGCM"),
        (TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, "ECDHE-RSA-AES128-GCM-SHA256 aRSA AES AES128 AESGCM"),
    ];
    let (mut chosen, mut banned) = (Vec::new(), Vec::new());
    for item in list.split([':', ',', ' ']) {
        let selector = item.trim_start_matches(['!', '-', '+']);
        let fits = |names: &str| {
            let names = || names.split(' ').chain(COMMON.split(' '));
            selector.split('+').all(|word| names().any(|it| it == word))
        };
        for &(suite, _) in known.iter().filter(|(_, names)| fits(names)) {
            let place = chosen.iter().position(|it| *it == suite);
            match (item.chars().next(), place) {
                (Some('!'), _) => banned.push(suite),
                (Some('-'), Some(place)) => _ = chosen.remove(place),
                (Some('+'), Some(place)) => chosen[place..].rotate_left(1),
                (Some('-' | '+'), None) | (_, Some(_)) => {}
                (_, None) => chosen.push(suite),
            }
        }
    }
    chosen.retain(|suite| !banned.contains(suite));
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_add_ban_and_reorder() {
        assert_eq!(choose("DEFAULT:!MEDIUM:@STRENGTH").len(), 6);
        assert_eq!(choose("RC4:DHE-RSA-AES128-SHA"), []);
        assert_eq!(
            choose("!CHACHA20:ECDHE+aRSA:+AES256"),
            [
                TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
                TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384
            ]
        );
        assert_eq!(
            choose("HIGH:-ALL:ECDHE-RSA-CHACHA20-POLY1305"),
            [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256]
        );
    }
}
