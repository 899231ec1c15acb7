//! Access checks for HTTP requests: protected mode, the Host header, the user and the method.

use std::net::IpAddr;
use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::header::{AUTHORIZATION, HOST};
use hyper::http::{request::Parts, uri::Authority};
use hyper::{Method, StatusCode};

use crate::acl::{DEFAULT_USER, User, Users};
use crate::config::Config;

/// The two ends of a connection.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub from: IpAddr,
    pub to: IpAddr,
}

pub type Refusal = (StatusCode, &'static str);

const PROTECTED: Refusal = (
    StatusCode::FORBIDDEN,
    "cachesrv is in protected mode: it has no password, so it answers its own machine only. Start \
     it with --requirepass or, if every machine that can reach it is trusted, --protected-mode no.",
);
const FOREIGN_HOST: Refusal = (
    StatusCode::FORBIDDEN,
    "This server does not answer to that host name. If the name is yours, add it to http-hosts.",
);
const FOREIGN_PAGE: Refusal = (
    StatusCode::FORBIDDEN,
    "Pages of other sites may not use this server.",
);
const NO_PASSWORD: Refusal = (
    StatusCode::UNAUTHORIZED,
    "Give a user's name and password, or the default user's password.",
);
const READ_ONLY: Refusal = (
    StatusCode::METHOD_NOT_ALLOWED,
    "Nothing can be changed here.",
);

/// Returns the user that the request is made as.
pub fn admit(request: &Parts, addresses: Addresses, config: &Config) -> Result<Arc<User>, Refusal> {
    let header = |name: &str| request.headers.get(name).map(|it| it.as_bytes());
    let path = request.uri.path();
    if config.is_protected_from(addresses.from) {
        return Err(PROTECTED);
    }
    // No browser leaves the header out, but HAProxy's health check does.
    if !header(HOST.as_str()).map_or(path == "/health", |host| {
        is_own_host(host, addresses, config)
    }) {
        return Err(FOREIGN_HOST);
    }
    // Such a page could not read the answer, but it could keep the server scanning.
    if path.starts_with("/api/")
        && matches!(header("sec-fetch-site"), Some(b"cross-site" | b"same-site"))
    {
        return Err(FOREIGN_PAGE);
    }
    // A load balancer's probe has no password, and learns nothing that connecting does not show.
    let user = match path {
        "/health" => config.users.default_user(),
        _ => log_in(header(AUTHORIZATION.as_str()), &config.users).ok_or(NO_PASSWORD)?,
    };
    match request.method {
        Method::GET | Method::HEAD => Ok(user.clone()),
        _ => Err(READ_ONLY),
    }
}

/// The name under which a refused request has tried to log in, if it has.
pub fn failed_login(request: &Parts, refusal: Refusal) -> Option<Vec<u8>> {
    let (name, _) = credentials(request.headers.get(AUTHORIZATION)?.as_bytes())?;
    let name = name.filter(|name| !name.is_empty());
    (refusal == NO_PASSWORD).then(|| name.unwrap_or(DEFAULT_USER.into()))
}

/// Guards against DNS rebinding: anyone can point a name of theirs at this machine, and so have a
/// browser on it read the cache.
fn is_own_host(header: &[u8], addresses: Addresses, config: &Config) -> bool {
    let Ok(authority) = Authority::try_from(header) else {
        return false;
    };
    let host = authority.host().trim_matches(['[', ']']);
    let mut names = config
        .http_hosts
        .iter()
        .map(Vec::as_slice)
        .chain([&b"localhost"[..]]);
    // From outside, the machine may be known by another address, as behind Docker's ports.
    let is_own =
        |ip: IpAddr| ip.is_loopback() || ip.is_unspecified() || !addresses.to.is_loopback();
    names.any(|name| name.eq_ignore_ascii_case(host.as_bytes())) || host.parse().is_ok_and(is_own)
}

/// A name that no user has stands for the default user, as does none.
fn log_in<'a>(header: Option<&[u8]>, users: &'a Users) -> Option<&'a Arc<User>> {
    let Some((name, password)) = header.and_then(credentials) else {
        return Some(users.default_user()).filter(|user| user.is_open());
    };
    let user = name.and_then(|name| users.get(&name));
    Some(user.unwrap_or(users.default_user())).filter(|user| user.accepts(&password))
}

/// The user's name, if the scheme has one, and the password.
fn credentials(header: &[u8]) -> Option<(Option<Vec<u8>>, Vec<u8>)> {
    let (scheme, text) = header.split_at(memchr::memchr(b' ', header)? + 1);
    match &*scheme.to_ascii_lowercase() {
        b"bearer " => Some((None, text.into())),
        b"basic " => {
            let pair = BASE64_STANDARD.decode(text).ok()?;
            let colon = memchr::memchr(b':', &pair)?;
            Some((Some(pair[..colon].into()), pair[colon + 1..].into()))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_machines_need_a_password_or_an_unprotected_server() {
        let addresses = Addresses {
            from: [192, 0, 2, 1].into(),
            to: [192, 0, 2, 2].into(),
        };
        let ask = |host: &str, config: &Config| {
            let request = hyper::Request::get("/metrics")
                .header(HOST, host)
                .header(AUTHORIZATION, "Bearer secret");
            admit(&request.body(()).unwrap().into_parts().0, addresses, config).map(drop)
        };
        let mut config = Config::default();
        assert_eq!(ask("192.0.2.2:8080", &config), Err(PROTECTED));
        config.protected_mode = false;
        assert_eq!(ask("192.0.2.2:8080", &config), Ok(()));
        (config.protected_mode, config.users) = (true, Users::new(Some(b"secret")));
        assert_eq!(ask("198.51.100.7", &config), Ok(()));
        assert_eq!(ask("cache.example", &config), Err(FOREIGN_HOST));
    }
}
