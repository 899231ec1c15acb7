//! The command line: flags, logging, signals and subcommands.

mod client;
mod daemon;
mod descriptors;
mod doctor;
mod fixture;
mod logging;
mod pidfile;
mod ping;
mod serve;
mod signals;
mod supervisor;
mod usage;

use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

use crate::config::{self, Config};
use crate::dispatch::Command;

/// An error here ends the program, so all that it needs is a message.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        // With standard error closed, the exit status is all that is left to say.
        for problem in error.to_string().lines() {
            _ = writeln!(io::stderr(), "cachesrv: {problem}");
        }
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let command = usage::command();
    let first = env::args_os().nth(1).unwrap_or_default();
    let (flags, args) = match command.find_subcommand(first) {
        Some(_) => (Vec::new(), env::args_os().collect()),
        None => config::take_flags(env::args_os(), usage::OWN_FLAGS),
    };
    let matches = command.get_matches_from(args);
    match matches.subcommand() {
        Some(("doctor", matches)) => return doctor::run(matches),
        Some(("ping", matches)) => ping::run(matches)?,
        Some(("completions", matches)) => usage::print_completions(matches)?,
        _ => {
            let (defaults, file) = (usage::defaults(&matches), usage::config_file(&matches));
            let config = Config::load(defaults, file, flags, Command::vocabulary());
            let outcome = config.map_err(Into::into).and_then(serve::run);
            outcome.inspect_err(|cause| logging::record_failure(&cause.to_string()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
