//! The response for each path.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http_body_util::Full;
use hyper::StatusCode;
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;

use super::guard::{self, Addresses, Refusal};
use super::keys::Search;
use super::overview::{self, CheckupCache};
use super::{lists, metrics, tail};
use crate::acl::{Incident, Reason, User};
use crate::args::Args;
use crate::clock::Millis;
use crate::commands::statistics;
use crate::dispatch::Instance;
use crate::engine::Db;

type Response = hyper::Response<Full<Bytes>>;

const TEXT: &str = "text/plain; charset=utf-8";
const PROMETHEUS: &str = "text/plain; version=0.0.4; charset=utf-8";
const JSON: &str = "application/json";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

#[rustfmt::skip]
const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/style.css", CSS, include_str!("page/style.css")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/server.js", SCRIPT, include_str!("page/server.js")),
    ("/charts.js", SCRIPT, include_str!("page/charts.js")),
    ("/checkup.js", SCRIPT, include_str!("page/checkup.js")),
    ("/search.js", SCRIPT, include_str!("page/search.js")),
    ("/tail.js", SCRIPT, include_str!("page/tail.js")),
    ("/lists.js", SCRIPT, include_str!("page/lists.js")),
    ("/panel.js", SCRIPT, include_str!("page/panel.js")),
    ("/elements.js", SCRIPT, include_str!("page/elements.js")),
    ("/format.js", SCRIPT, include_str!("page/format.js")),
    ("/uplot/uPlot.min.css", CSS, include_str!("page/uplot/uPlot.min.css")),
    ("/uplot/uPlot.iife.min.js", SCRIPT, include_str!("page/uplot/uPlot.iife.min.js")),
    ("/uplot/LICENSE", TEXT, include_str!("page/uplot/LICENSE")),
];

/// A path is open to the users who may run the command that tells as much. It is closed to all
/// if `rename-command` has hidden that command.
#[rustfmt::skip]
const NEEDS: &[(&str, Args, &str)] = &[
    ("/metrics", &[b"info"], "This user may not run INFO."),
    ("/api/vitals", &[b"info"], "This user may not run INFO."),
    ("/api/checkup", &[b"cache.doctor", b"start"], "This user may not run CACHE.DOCTOR."),
    ("/api/keys", &[b"scan", b"0"], "This user may not run SCAN."),
    ("/api/tail", &[b"monitor"], tail::NO_MONITOR),
    ("/api/rules", &[b"cache.rule", b"stats"], "This user may not run CACHE.RULE STATS."),
    ("/api/slowlog", &[b"slowlog", b"get"], "This user may not run SLOWLOG GET."),
    ("/api/clients", &[b"client", b"list"], "This user may not run CLIENT LIST."),
];

/// Should a key ever reach the page as markup, it still could run and fetch nothing.
const CONTENT_POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

const NOT_FOUND: Refusal = (
    StatusCode::NOT_FOUND,
    "There is nothing here. Try /, /metrics or /health.",
);
const BAD_QUERY: Refusal = (
    StatusCode::BAD_REQUEST,
    "The query is the bytes to search for, in Base64.",
);
const LOADING: Refusal = (
    StatusCode::SERVICE_UNAVAILABLE,
    "The server is loading its data.",
);
const BUSY: Refusal = (
    StatusCode::SERVICE_UNAVAILABLE,
    "The server is busy running a script.",
);

pub struct Site {
    instance: Arc<Instance>,
    started: Millis,
    checkups: CheckupCache,
    search: Search,
}

impl Site {
    pub fn new(instance: Arc<Instance>) -> Self {
        Self {
            started: instance.engine.clock.now(),
            instance,
            checkups: CheckupCache::default(),
            search: Search::default(),
        }
    }

    pub async fn answer(&self, request: &Parts, addresses: Addresses) -> Response {
        let user = match guard::admit(request, addresses, &self.instance.engine.config()) {
            Ok(user) => user,
            Err(refusal) => {
                if let Some(name) = guard::failed_login(request, refusal) {
                    self.log_failed_login(&name, addresses).await;
                }
                return refuse(refusal);
            }
        };
        let mut response = self.answer_user(request, &user).await;
        if request.uri.path().starts_with("/api/") {
            self.stamp(&mut response);
        }
        response
    }

    /// Lets the page notice a restart and go by the server's clock, whatever its user may ask for.
    fn stamp(&self, response: &mut Response) {
        let run = HeaderValue::from_str(&self.instance.run_id).expect("an ID is hexadecimal");
        let headers = response.headers_mut();
        headers.insert("cachesrv-run", run);
        headers.insert("cachesrv-clock", self.instance.engine.clock.now().into());
    }

    async fn answer_user(&self, request: &Parts, user: &Arc<User>) -> Response {
        let needs = NEEDS.iter().find(|it| it.0 == request.uri.path());
        if let Some((_, command, complaint)) = needs
            && !self.instance.names.is_open_to(user, command)
        {
            return refuse((StatusCode::FORBIDDEN, complaint));
        }
        tokio::select! {
            biased;
            response = self.get(request, user) => response,
            () = self.instance.scripts.watchdog.busy() => refuse(BUSY),
        }
    }

    async fn log_failed_login(&self, name: &[u8], Addresses { from, to }: Addresses) {
        let (instance, engine) = (&*self.instance, &self.instance.engine);
        let incident = Incident::new(Reason::Login, "toplevel", b"HTTP", name);
        let (client, max_len) = (
            format!("addr={from} laddr={to}"),
            engine.config().acllog_max_len,
        );
        (instance.acl_log.lock()).add(incident, client, engine.clock.now(), max_len);
        // The counters are a worker's, and a busy script holds them all.
        tokio::select! {
            biased;
            mut worker = engine.workers.lock_own() => {
                Db::new(engine, &mut worker).counters().denials[Reason::Login as usize] += 1;
            }
            () = instance.scripts.watchdog.busy() => {}
        }
    }

    async fn get(&self, request: &Parts, user: &Arc<User>) -> Response {
        let (instance, engine) = (&*self.instance, &self.instance.engine);
        let query = request.uri.query().unwrap_or_default();
        match request.uri.path() {
            "/health" if instance.loading.is_on() => refuse(LOADING),
            "/health" => {
                drop(engine.workers.lock_own().await);
                respond(TEXT, "OK\n")
            }
            "/metrics" => respond(PROMETHEUS, self.metrics().await),
            "/api/vitals" => respond(JSON, overview::vitals(instance).await.to_string()),
            "/api/checkup" => respond(JSON, self.checkups.latest(engine, user).await),
            "/api/keys" => match BASE64_STANDARD.decode(query) {
                Ok(wanted) => respond(
                    JSON,
                    self.search.find(instance, user, &wanted).await.to_string(),
                ),
                Err(_) => refuse(BAD_QUERY),
            },
            "/api/tail" => match tail::poll(engine, user, query).await {
                Ok(commands) => respond(JSON, commands.to_string()),
                Err(refusal) => refuse(refusal),
            },
            "/api/rules" => respond(JSON, lists::rules(engine).await.to_string()),
            "/api/slowlog" => respond(JSON, lists::slow_log(instance).to_string()),
            "/api/clients" => respond(JSON, lists::clients(instance).to_string()),
            path => match FILES.iter().find(|file| file.0 == path) {
                Some((_, content_type, text)) => respond(content_type, *text),
                None => refuse(NOT_FOUND),
            },
        }
    }

    async fn metrics(&self) -> String {
        let instance = &self.instance;
        let sections = instance
            .engine
            .exclusively(|db, exclusive| statistics(instance, db, exclusive, true, |_| true))
            .await;
        metrics::render(&sections, self.started)
    }
}

fn respond(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

fn refuse((status, reason): Refusal) -> Response {
    let mut response = respond(TEXT, format!("{reason}\n"));
    *response.status_mut() = status;
    let (name, value) = match status {
        StatusCode::UNAUTHORIZED => (
            header::WWW_AUTHENTICATE,
            r#"Basic realm="cachesrv", charset="UTF-8""#,
        ),
        StatusCode::METHOD_NOT_ALLOWED => (header::ALLOW, "GET, HEAD"),
        _ => return response,
    };
    response
        .headers_mut()
        .insert(name, HeaderValue::from_static(value));
    response
}
