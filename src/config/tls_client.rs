//! TLS for the connections that this server makes: to its primary, and for MIGRATE.

use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use tokio_rustls::rustls;

use super::tls::{Tls, about, explain, read_certificates, read_key};

impl Tls {
    pub(super) fn client_config(&self) -> Result<Arc<ClientConfig>, String> {
        let (authorities, provider) = (self.authorities()?.into(), Arc::new(self.provider()?));
        let verifier = WebPkiServerVerifier::builder_with_provider(authorities, provider.clone());
        let verifier = verifier.build().or(Err(
            "checking another server's certificate needs tls-ca-cert-file or tls-ca-cert-dir",
        ))?;
        let config = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&self.versions()?)
            .map_err(|cause| format!("tls-protocols: {cause}"))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(AnyName(verifier)));
        let ([cert_setting, key_setting], files, password) = match &self.client_cert_file {
            Some(_) => (
                ["tls-client-cert-file", "tls-client-key-file"],
                (&self.client_cert_file, &self.client_key_file),
                &self.client_key_file_pass,
            ),
            None => (
                ["tls-cert-file", "tls-key-file"],
                (&self.cert_file, &self.key_file),
                &self.key_file_pass,
            ),
        };
        let config = match files {
            (None, _) => config.with_no_client_auth(),
            (Some(_), None) => return Err(format!("{cert_setting} needs {key_setting}")),
            (Some(cert), Some(key)) => {
                let chain = read_certificates(cert).map_err(about(cert_setting, cert))?;
                let complain = about(key_setting, key);
                let key = read_key(key, password.as_deref()).map_err(&complain)?;
                let config = config.with_client_auth_cert(chain, key);
                config.map_err(explain).map_err(complain)?
            }
        };
        Ok(Arc::new(config))
    }
}

/// Accepts any certificate that the authorities have signed, as Redis does. Sentinel points replicas
/// at IP addresses, which certificates seldom name.
#[derive(Debug)]
struct AnyName(Arc<WebPkiServerVerifier>);

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        // The name is checked last, so this error means that the chain is good.
        match self.0.verify_server_cert(leaf, chain, name, ocsp, now) {
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls12_signature(message, cert, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls13_signature(message, cert, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
