//! TLS, with certificates made for each test.

mod fairness;

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

use cachesrv::{Server, StartError};
use pkcs8::pkcs5::pbes2::Parameters;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tempfile::TempDir;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{
    CipherSuite, ClientConfig, ClientConnection, ProtocolVersion, RootCertStore, StreamOwned,
};

use crate::cli::run;
use crate::support::{Raw, TestServer, eventually};

/// An authority, `ca.crt`, and what it has signed: `server.crt` and `client.crt`, with their keys.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        let files = Self(TempDir::new().unwrap());
        let write = |name: &str, text: String| fs::write(files.path(name), text).unwrap();
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        write("ca.crt", authority.pem());
        for name in ["server", "client"] {
            let key = KeyPair::generate().unwrap();
            let mut params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
            params.distinguished_name = rcgen::DistinguishedName::new();
            (params.distinguished_name).push(rcgen::DnType::OrganizationName, "shop");
            (params.distinguished_name).push(rcgen::DnType::CommonName, name);
            let uri = format!("spiffe://shop/{name}").try_into().unwrap();
            params.subject_alt_names.push(rcgen::SanType::URI(uri));
            write(
                &format!("{name}.crt"),
                params.signed_by(&key, &authority).unwrap().pem(),
            );
            write(&format!("{name}.key"), key.serialize_pem());
        }
        files
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Starts a server with these files and TLS alone. `settings` win over that.
    fn serve(&self, settings: &[(&str, &str)]) -> Result<Server, StartError> {
        let [cert, key, ca] = ["server.crt", "server.key", "ca.crt"].map(|it| self.path(it));
        loop {
            let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
            let port = free.unwrap().port().to_string();
            let usual = [
                ("tls-port", &*port),
                ("tls-cert-file", &cert),
                ("tls-key-file", &key),
                ("tls-ca-cert-file", &ca),
            ];
            match Server::start_with(&[&usual, settings].concat()) {
                Err(StartError::PortTaken(_)) => {}
                outcome => return outcome,
            }
        }
    }

    /// Trusts this authority, and shows the client's certificate of `identity`.
    fn connect(&self, server: &Server, identity: Option<&Self>) -> Secure {
        let certificate = |path| CertificateDer::from_pem_file(path).unwrap();
        let mut authorities = RootCertStore::empty();
        authorities.add(certificate(self.path("ca.crt"))).unwrap();
        #[expect(deprecated, reason = "ring is the provider that is built")]
        let config = ClientConfig::builder().with_root_certificates(authorities);
        let config = match identity {
            None => config.with_no_client_auth(),
            Some(files) => {
                let key = PrivateKeyDer::from_pem_file(files.path("client.key")).unwrap();
                let chain = vec![certificate(files.path("client.crt"))];
                config.with_client_auth_cert(chain, key).unwrap()
            }
        };
        let address = server.tls_addresses()[0];
        let session = ClientConnection::new(config.into(), address.ip().into()).unwrap();
        Secure(StreamOwned::new(session, Raw::connect(address).0))
    }
}

struct Secure(StreamOwned<ClientConnection, TcpStream>);

impl Secure {
    /// Sends a request, and gives the start of its reply.
    fn call(&mut self, request: &str) -> io::Result<String> {
        self.0.write_all(format!("{request}\r\n").as_bytes())?;
        let mut reply = [0; 4096];
        let len = self.0.read(&mut reply)?;
        Ok(String::from_utf8_lossy(&reply[..len]).trim_end().into())
    }

    fn is_served(&mut self) -> bool {
        self.call("PING").is_ok_and(|reply| reply == "+PONG")
    }

    /// Fails unless the server says that it has ended.
    fn read_to_end(&mut self) -> String {
        io::read_to_string(&mut self.0).unwrap()
    }
}

#[test]
fn a_replica_follows_only_a_primary_that_its_authority_has_signed() {
    let (files, strange) = (Files::new(), Files::new());
    let primary = files.serve(&[]).unwrap();
    // The certificate does not have this name.
    let address = format!("localhost {}", primary.tls_addresses()[0].port());
    for (authority, outcome) in [
        (&files, "link_status:up"),
        (&strange, "invalid peer certificate"),
    ] {
        let replica = TestServer::with(&[
            ("replicaof", &address),
            ("tls-replication", "yes"),
            ("tls-ca-cert-file", &authority.path("ca.crt")),
            ("tls-client-cert-file", &files.path("client.crt")),
            ("tls-client-key-file", &files.path("client.key")),
        ]);
        eventually(|| replica.client().call("INFO replication").contains(outcome));
    }
}

#[test]
fn a_large_pipeline_is_flushed_and_the_end_is_announced() {
    let files = Files::new();
    let server = files.serve(&[]).unwrap();
    assert!(server.addresses().is_empty() && server.url().starts_with("rediss://"));
    let mut client = files.connect(&server, Some(&files));
    let bulk = format!("$1000000\r\n{}\r\n", "x".repeat(1_000_000));
    let requests = format!("*2\r\n$4\r\nECHO\r\n{bulk}").repeat(12);
    client.0.write_all(requests.as_bytes()).unwrap();
    client.0.flush().unwrap();
    let mut replies = vec![0; 12 * bulk.len()];
    client.0.read_exact(&mut replies).unwrap();
    assert!(replies == bulk.repeat(12).as_bytes());
    assert_eq!(client.call("QUIT").unwrap(), "+OK");
    assert_eq!(client.read_to_end(), "");

    let mut killed = files.connect(&server, Some(&files));
    assert!(killed.is_served());
    let mut admin = files.connect(&server, Some(&files));
    assert_eq!(admin.call("CLIENT KILL ID 2").unwrap(), ":1");
    assert_eq!(killed.read_to_end(), "");
}

#[test]
fn client_certificates_are_asked_for_as_the_setting_says() {
    let (files, foreign) = (Files::new(), Files::new());
    for (setting, expected) in [
        ("yes", [true, false, false]),
        ("optional", [true, true, false]),
        ("no", [true, true, true]),
    ] {
        let server = files.serve(&[("tls-auth-clients", setting)]).unwrap();
        let served = [Some(&files), None, Some(&foreign)]
            .map(|identity| files.connect(&server, identity).is_served());
        assert_eq!(served, expected, "{setting}");
    }
}

#[test]
fn a_folder_of_authorities_trusts_only_hashed_names() {
    let (files, foreign) = (Files::new(), Files::new());
    fs::copy(foreign.path("ca.crt"), files.path("0123abcd.0")).unwrap();
    let settings = [
        ("tls-ca-cert-file", ""),
        ("tls-ca-cert-dir", &files.path("")),
    ];
    let server = files.serve(&settings).unwrap();
    assert!(files.connect(&server, Some(&foreign)).is_served());
    assert!(!files.connect(&server, Some(&files)).is_served());
}

#[test]
fn versions_and_suites_can_be_narrowed() {
    let files = Files::new();
    let agreed = |setting| {
        let server = files.serve(&[setting]).unwrap();
        let mut client = files.connect(&server, Some(&files));
        assert!(client.is_served());
        let suite = client.0.conn.negotiated_cipher_suite().unwrap();
        (suite.version().version, suite.suite())
    };
    assert_eq!(
        agreed(("tls-protocols", "TLSv1.1 TLSv1.2")).0,
        ProtocolVersion::TLSv1_2
    );
    assert_eq!(
        agreed(("tls-ciphersuites", "TLS_CHACHA20_POLY1305_SHA256")).1,
        CipherSuite::TLS13_CHACHA20_POLY1305_SHA256
    );
}

#[test]
fn bad_settings_stop_the_start_with_the_cause() {
    let files = Files::new();
    let path = |name| files.path(name);
    let key = fs::read_to_string(path("server.key")).unwrap();
    fs::write(
        path("locked.key"),
        key.replace("PRIVATE", "ENCRYPTED PRIVATE"),
    )
    .unwrap();
    fs::write(path("cut.key"), &key[..100]).unwrap();
    for (name, value, cause) in [
        (
            "tls-cert-file",
            "".into(),
            "needs both tls-cert-file and tls-key-file",
        ),
        (
            "tls-cert-file",
            path("lost.crt"),
            "lost.crt as 'tls-cert-file': No such file",
        ),
        ("tls-cert-file", path("server.key"), "holds no certificate"),
        ("tls-cert-file", path(""), "not a regular file"),
        ("tls-key-file", path("server.crt"), "holds no private key"),
        (
            "tls-key-file",
            path("client.key"),
            "not the key of tls-cert-file",
        ),
        ("tls-key-file", path("locked.key"), "the key is encrypted"),
        ("tls-key-file", path("cut.key"), "damaged"),
        ("tls-ca-cert-file", "".into(), "'tls-auth-clients no'"),
        ("tls-protocols", "TLSv1".into(), "must name TLSv1.2"),
        (
            "tls-ciphersuites",
            "ROT13".into(),
            "\"ROT13\" is not supported",
        ),
    ] {
        let error = files.serve(&[(name, &value)]).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn files_saved_on_windows_load() {
    let files = Files::new();
    for path in ["server.crt", "server.key", "ca.crt"].map(|it| files.path(it)) {
        let text = fs::read_to_string(&path).unwrap().replace('\n', "\r\n");
        fs::write(path, format!("\u{feff}{text}")).unwrap();
    }
    assert!(files.serve(&[]).is_ok());
}

#[test]
fn config_set_replaces_the_certificate_or_changes_nothing() {
    let (old, new) = (Files::new(), Files::new());
    let server = old.serve(&[("tls-auth-clients", "no")]).unwrap();
    let mut admin = old.connect(&server, None);
    let cert = format!("CONFIG SET tls-cert-file {}", new.path("server.crt"));
    assert!(
        admin
            .call(&cert)
            .unwrap()
            .ends_with("not the key of tls-cert-file")
    );
    assert!(old.connect(&server, None).is_served());

    let both = format!("{cert} tls-key-file {}", new.path("server.key"));
    assert_eq!(admin.call(&both).unwrap(), "+OK");
    assert!(new.connect(&server, None).is_served());
    assert!(!old.connect(&server, None).is_served());
    assert!(admin.is_served());
}

#[test]
fn renewed_files_are_picked_up() {
    let (old, new) = (Files::new(), Files::new());
    let settings = [
        ("tls-auth-clients", "no"),
        ("tls-auto-reload-interval", "1"),
    ];
    let server = old.serve(&settings).unwrap();
    for name in ["server.crt", "server.key"] {
        fs::copy(new.path(name), old.path(name)).unwrap();
    }
    eventually(|| new.connect(&server, None).is_served());
}

#[test]
fn an_encrypted_key_needs_its_passphrase() {
    let files = Files::new();
    let key = PrivateKeyDer::from_pem_file(files.path("server.key")).unwrap();
    let key = pkcs8::PrivateKeyInfoRef::try_from(key.secret_der()).unwrap();
    let cipher = Parameters::generate_pbkdf2_sha256_aes256cbc(2048, b"saltsalt", [7; 16]).unwrap();
    let locked = key.encrypt_with_params(cipher, "right").unwrap();
    let text = locked
        .to_pem("ENCRYPTED PRIVATE KEY", pkcs8::LineEnding::LF)
        .unwrap();
    fs::write(files.path("server.key"), text.as_bytes()).unwrap();

    let server = files.serve(&[("tls-key-file-pass", "right")]).unwrap();
    assert!(files.connect(&server, Some(&files)).is_served());
    let refusal = files
        .serve(&[("tls-key-file-pass", "wrong")])
        .err()
        .unwrap();
    assert!(refusal.to_string().contains("'tls-key-file-pass' is wrong"));
}

#[test]
fn an_unfinished_handshake_holds_a_place_only_for_a_time() {
    let files = Files::new();
    let server = files.serve(&[("maxclients", "1")]).unwrap();
    let mut silent = Raw::connect(server.tls_addresses()[0]);
    let refusal = files.connect(&server, Some(&files)).call("PING");
    assert_eq!(refusal.unwrap(), "-ERR max number of clients reached");
    assert_eq!(silent.read_to_end(), "");
    eventually(|| files.connect(&server, Some(&files)).is_served());
}

#[test]
fn a_waiter_that_has_left_takes_no_element() {
    let files = Files::new();
    let server = files.serve(&[]).unwrap();
    let mut pusher = files.connect(&server, Some(&files));
    let mut waiter = files.connect(&server, Some(&files));
    waiter.0.write_all(b"BLPOP list 0\r\n").unwrap();
    eventually(|| {
        pusher
            .call("INFO clients")
            .unwrap()
            .contains("blocked_clients:1")
    });
    waiter.0.conn.send_close_notify();
    waiter.0.flush().unwrap();
    drop(waiter);
    assert_eq!(pusher.call("RPUSH list x").unwrap(), ":1");
    assert_eq!(pusher.call("LLEN list").unwrap(), ":1");
}

#[test]
fn ping_works_with_and_without_the_certificates() {
    let files = Files::new();
    let server = files.serve(&[("requirepass", "sesame")]).unwrap();
    let port = server.tls_addresses()[0].port();
    let ping = |flags: &str| {
        let line = format!("ping -p {port} {flags}");
        run(files.0.path(), &line.split_whitespace().collect::<Vec<_>>())
    };
    assert_eq!(ping(""), (0, "Up, and asks for TLS\n".into()));
    assert_eq!(ping("-a sesame"), (0, "Up, and asks for TLS\n".into()));
    let tls = "--tls --cacert ca.crt -a sesame";
    assert_eq!(
        ping(&format!("{tls} --cert client.crt --key client.key")),
        (0, "PONG\n".into())
    );
    let (status, printed) = ping(tls);
    assert!(
        status == 1 && printed.contains("CertificateRequired"),
        "{printed}"
    );
}

#[test]
fn a_certificate_logs_in_the_user_that_it_names_only_where_that_is_asked_for() {
    let files = Files::new();
    for (field, user, is_logged_in) in [
        ("CN", "client on", true),
        ("URI", "spiffe://shop/client on", true),
        ("CN", "client off", false),
        ("CN", "shop on", false),
        ("URI", "client on", false),
        ("off", "client on", false),
    ] {
        let server = files.serve(&[
            ("tls-auth-clients", "optional"),
            ("tls-auth-clients-user", field),
            ("requirepass", "secret"),
            ("user", &format!("{user} +ping")),
        ]);
        let server = server.unwrap();
        let mut client = files.connect(&server, Some(&files));
        assert_eq!(client.is_served(), is_logged_in, "{field} {user}");
        let refusal = if is_logged_in { "-NOPERM" } else { "-NOAUTH" };
        assert!(client.call("GET a").unwrap().starts_with(refusal));
        assert!(!files.connect(&server, None).is_served());
        assert!(!files.connect(&server, Some(&Files::new())).is_served());
    }
}
