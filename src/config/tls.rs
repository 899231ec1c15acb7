//! The `tls-*` settings, and the certificates and keys that they name.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{NoServerSessionStorage, ServerSessionMemoryCache, WebPkiClientVerifier};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, RootCertStore, ServerConfig, SupportedProtocolVersion};
use tokio_rustls::rustls;

use super::{MB, tls_ciphers, tls_users::UserField};

/// Far above any bundle of certificates. CONFIG SET must not make the server read a disk image.
const LARGEST_FILE: u64 = 16 * MB as u64;

type Result<T> = std::result::Result<T, String>;

/// Whether a client must show a certificate.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ClientCertificates {
    #[default]
    Required,
    Optional,
    Unasked,
}

#[derive(Clone)]
pub struct Tls {
    /// 0 is off.
    pub port: u16,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub key_file_pass: Option<Vec<u8>>,
    pub ca_cert_file: Option<PathBuf>,
    pub ca_cert_dir: Option<PathBuf>,
    pub auth_clients: ClientCertificates,
    pub user_field: UserField,
    pub protocols: Vec<u8>,
    pub ciphers: Vec<u8>,
    pub ciphersuites: Vec<u8>,
    pub prefer_server_ciphers: bool,
    pub session_caching: bool,
    /// In seconds; 0 is never.
    pub reload_interval: u32,
    /// Whether the link to a primary uses TLS.
    pub replicates: bool,
    /// Whether MIGRATE does.
    pub migrates: bool,
    pub client_cert_file: Option<PathBuf>,
    pub client_key_file: Option<PathBuf>,
    pub client_key_file_pass: Option<Vec<u8>>,
    /// What [`Self::load`] built from the other fields.
    pub loaded: Option<Arc<ServerConfig>>,
    pub client: Option<Arc<ClientConfig>>,
}

impl Default for Tls {
    fn default() -> Self {
        Self {
            port: 0,
            cert_file: None,
            key_file: None,
            key_file_pass: None,
            ca_cert_file: None,
            ca_cert_dir: None,
            auth_clients: ClientCertificates::default(),
            user_field: UserField::Off,
            protocols: Vec::new(),
            ciphers: Vec::new(),
            ciphersuites: Vec::new(),
            prefer_server_ciphers: false,
            session_caching: true,
            reload_interval: 0,
            replicates: false,
            migrates: false,
            client_cert_file: None,
            client_key_file: None,
            client_key_file_pass: None,
            loaded: None,
            client: None,
        }
    }
}

impl Tls {
    /// Reads the files afresh, if TLS is on.
    pub fn load(&mut self) -> Result<()> {
        if self.replicates || self.migrates {
            self.client = Some(self.client_config()?);
        }
        if self.port == 0 {
            return Ok(());
        }
        let (Some(cert_file), Some(key_file)) = (&self.cert_file, &self.key_file) else {
            return Err("tls-port needs both tls-cert-file and tls-key-file".into());
        };
        let chain = read_certificates(cert_file).map_err(about("tls-cert-file", cert_file))?;
        let key = read_key(key_file, self.key_file_pass.as_deref())
            .map_err(about("tls-key-file", key_file))?;
        let provider = Arc::new(self.provider()?);
        let mut config = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&self.versions()?)
            .map_err(|cause| format!("tls-protocols: {cause}"))?
            .with_client_cert_verifier(self.verifier(provider)?)
            .with_single_cert(chain, key)
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => {
                    about("tls-key-file", key_file)("it is not the key of tls-cert-file".into())
                }
                rustls::Error::InvalidCertificate(_) => {
                    about("tls-cert-file", cert_file)(explain(error))
                }
                _ => about("tls-key-file", key_file)(explain(error)),
            })?;
        config.ignore_client_order = self.prefer_server_ciphers;
        config.session_storage = match self.session_caching {
            true => ServerSessionMemoryCache::new(4096),
            false => Arc::new(NoServerSessionStorage {}),
        };
        self.loaded = Some(Arc::new(config));
        Ok(())
    }

    /// Older versions may be named beside these, but are never used.
    pub(super) fn versions(&self) -> Result<Vec<&'static SupportedProtocolVersion>> {
        let names = String::from_utf8_lossy(&self.protocols).to_ascii_lowercase();
        let mut versions = Vec::new();
        for name in names.split_whitespace() {
            match name {
                "tlsv1.2" => versions.push(&TLS12),
                "tlsv1.3" => versions.push(&TLS13),
                "tlsv1" | "tlsv1.1" => {}
                _ => return Err(format!("tls-protocols: there is no {name:?}")),
            }
        }
        match (names.trim(), &versions[..]) {
            ("", _) => Ok(vec![&TLS13, &TLS12]),
            (_, []) => Err("tls-protocols must name TLSv1.2, TLSv1.3 or both".into()),
            _ => Ok(versions),
        }
    }

    pub(super) fn provider(&self) -> Result<CryptoProvider> {
        use ring::cipher_suite::*;
        let mut provider = cryptography();
        if !self.ciphers.is_empty() {
            let chosen = tls_ciphers::choose(&String::from_utf8_lossy(&self.ciphers));
            if chosen.is_empty() {
                return Err("tls-ciphers must allow ECDHE with AES-GCM or ChaCha20".into());
            }
            provider.cipher_suites.retain(|it| it.tls13().is_some());
            provider.cipher_suites.extend(chosen);
        }
        if !self.ciphersuites.is_empty() {
            provider.cipher_suites.retain(|it| it.tls13().is_none());
            for name in String::from_utf8_lossy(&self.ciphersuites).split(':') {
                provider.cipher_suites.push(match name {
                    "TLS_AES_128_GCM_SHA256" => TLS13_AES_128_GCM_SHA256,
                    "TLS_AES_256_GCM_SHA384" => TLS13_AES_256_GCM_SHA384,
                    "TLS_CHACHA20_POLY1305_SHA256" => TLS13_CHACHA20_POLY1305_SHA256,
                    _ => return Err(format!("tls-ciphersuites: {name:?} is not supported")),
                });
            }
        }
        Ok(provider)
    }

    fn verifier(&self, provider: Arc<CryptoProvider>) -> Result<Arc<dyn ClientCertVerifier>> {
        let authorities = Arc::new(self.authorities()?);
        let verifier = WebPkiClientVerifier::builder_with_provider(authorities, provider);
        match self.auth_clients {
            ClientCertificates::Unasked => return Ok(WebPkiClientVerifier::no_client_auth()),
            ClientCertificates::Optional => verifier.allow_unauthenticated().build(),
            ClientCertificates::Required => verifier.build(),
        }
        .or(Err(
            "checking clients' certificates needs an authority in tls-ca-cert-file or \
             tls-ca-cert-dir; 'tls-auth-clients no' lets clients in without one"
                .into(),
        ))
    }

    pub(super) fn authorities(&self) -> Result<RootCertStore> {
        let mut store = RootCertStore::empty();
        if let Some(file) = &self.ca_cert_file {
            let complain = about("tls-ca-cert-file", file);
            for certificate in read_certificates(file).map_err(&complain)? {
                store.add(certificate).map_err(explain).map_err(&complain)?;
            }
        }
        if let Some(folder) = &self.ca_cert_dir {
            let entries = fs::read_dir(folder).map_err(explain);
            for entry in entries.map_err(about("tls-ca-cert-dir", folder))?.flatten() {
                // As with OpenSSL, only the names that `openssl rehash` gives are trusted, so that
                // a certificate which merely lies in the folder is no authority.
                if is_hashed_name(&entry.file_name().to_string_lossy()) {
                    let file = entry.path();
                    let found = read_certificates(&file).map_err(about("tls-ca-cert-dir", &file));
                    store.add_parsable_certificates(found?);
                }
            }
        }
        Ok(store)
    }
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is small and quick to build"
)]
pub fn cryptography() -> CryptoProvider {
    ring::default_provider()
}

fn is_hashed_name(name: &str) -> bool {
    name.split_once('.').is_some_and(|(hash, number)| {
        hash.len() == 8 && u32::from_str_radix(hash, 16).is_ok() && number.parse::<u32>().is_ok()
    })
}

pub(super) fn about(setting: &'static str, path: &Path) -> impl Fn(String) -> String {
    move |cause| format!("can't use {} as '{setting}': {cause}", path.display())
}

pub(super) fn explain(error: impl Display) -> String {
    match error.to_string() {
        text if text.contains("UnsupportedCertVersion") => {
            "it is an X.509 version 1 certificate; issue it with a subjectAltName".into()
        }
        text => text,
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let file = fs::metadata(path).map_err(explain)?;
    if !file.is_file() || file.len() > LARGEST_FILE {
        return Err("it is not a regular file of at most 16 MB".into());
    }
    let text = fs::read(path).map_err(explain)?;
    Ok(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text).into())
}

pub fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(&read(path)?).collect::<std::result::Result<Vec<_>, _>>() {
        Ok(found) if found.is_empty() => Err("it holds no certificate in PEM form".into()),
        found => found.or(Err("its PEM form is damaged".into())),
    }
}

/// The parser's own errors are not passed on, as they may quote the key.
pub fn read_key(path: &Path, password: Option<&[u8]>) -> Result<PrivateKeyDer<'static>> {
    let text = read(path)?;
    if memchr::memmem::find(&text, b"ENCRYPTED").is_some() {
        let password = password.ok_or("the key is encrypted; decrypt it with `openssl pkey`")?;
        return decrypt(&text, password).ok_or(
            "'tls-key-file-pass' is wrong, or the key is not PKCS#8 with AES, which \
             `openssl pkey -aes256` makes of it"
                .into(),
        );
    }
    PrivateKeyDer::from_pem_slice(&text).map_err(|error| match error {
        pem::Error::NoItemsFound => "it holds no private key in PEM form".into(),
        _ => "its PEM form is damaged".into(),
    })
}

fn decrypt(text: &[u8], password: &[u8]) -> Option<PrivateKeyDer<'static>> {
    let (_, der) = pkcs8::der::pem::decode_vec(text.trim_ascii()).ok()?;
    let locked = pkcs8::EncryptedPrivateKeyInfoRef::try_from(&der[..]).ok()?;
    let key = locked.decrypt(password).ok()?;
    Some(PrivateKeyDer::Pkcs8(key.as_bytes().to_vec().into()))
}
