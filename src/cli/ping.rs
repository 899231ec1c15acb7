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
        .about("Exit with 0 if a server answers, and with 1 if none does")
        .args(client::args())
}

pub fn run(matches: &ArgMatches) -> Result<()> {
    let report = match Client::connect(matches)?.call(&[b"PING"])? {
        BytesFrame::SimpleString(reply) if reply == "PONG" => "PONG",
        // A container's health check can't know a password that was given as a flag.
        BytesFrame::Error(error) if error.starts_with("NOAUTH") => "Up, and asks for a password",
        BytesFrame::Error(error) => return Err(error.to_string().into()),
        _ => return Err("the server did not answer PING with PONG".into()),
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}
