//! `cachesrv ping`, a health check.

use std::io::{self, Write};

use clap::{ArgMatches, Command};
use redis_protocol::resp2::types::BytesFrame;

use super::{
    Result,
    client::{self, Client},
};

pub fn command() -> Command {
    Command::new("ping")
        .about("Exit with 0 if a server is ready for requests, and with 1 if not")
        .args(client::args())
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    // A container's health check can't know a password or a certificate that was given as a flag.
    let report = match ping(matches) {
        Ok(()) => "PONG",
        Err(error) if error.to_string().starts_with("NOAUTH") => "Up, and asks for a password",
        Err(error) if error.to_string().starts_with("NOPERM") => "Up, and denies this user PING",
        Err(error) if error.to_string().contains("NOTLS this port") => "Up, and asks for TLS",
        Err(error) => return Err(error),
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}

fn ping(matches: &ArgMatches) -> Result<()> {
    match Client::connect(matches)?.call(&[b"PING"])? {
        BytesFrame::SimpleString(reply) if reply == "PONG" => Ok(()),
        BytesFrame::Error(error) => Err(error.to_string().into()),
        _ => Err("the server did not answer PING with PONG".into()),
    }
}
