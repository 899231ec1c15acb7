//! ACL users. `scripts/compat acl` compares rules, their text and their verdicts with Redis's.

mod changes;
mod files;
mod requests;

use crate::support::{Client, TestServer};

const NO_KEY: &str = "NOPERM No permissions to access a key";

/// A server, its default user's connection, and one of a user `app` with these rules.
fn with_app(rules: &str) -> (TestServer, Client, Client) {
    let server = TestServer::with(&[("user", &format!("app on >pw {rules}"))]);
    let (admin, app) = (server.client(), log_in(&server, "app:pw"));
    (server, admin, app)
}

fn log_in(server: &TestServer, credentials: &str) -> Client {
    Client::connect(&format!("redis://{credentials}@{}", server.addresses()[0]))
}
