//! Where the log goes, and how much of it.

use std::fs::File;
use std::io;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::{self, writer::BoxMakeWriter};
use tracing_subscriber::prelude::*;
use tracing_subscriber::reload;

use super::Result;
use crate::config::{Config, LogLevel};

/// Starts the log, and returns a function that makes it follow changed settings.
pub fn start(config: &Config) -> Result<impl Fn(&Config) + use<>> {
    let writer = match &config.logfile {
        None => BoxMakeWriter::new(io::stdout),
        Some(path) => {
            let file = File::options().create(true).append(true).open(path);
            let complain = |cause| format!("can't open the logfile {}: {cause}", path.display());
            BoxMakeWriter::new(file.map_err(complain)?)
        }
    };
    // A full disk or a closed pipe costs log lines, and nothing else.
    let lines = fmt::layer().with_target(false).log_internal_errors(false);
    let (filter, handle) = reload::Layer::new(level_filter(config));
    tracing_subscriber::registry()
        .with(filter)
        .with(lines.with_writer(writer))
        .init();
    Ok(move |config: &Config| _ = handle.reload(level_filter(config)))
}

fn level_filter(config: &Config) -> LevelFilter {
    match config.loglevel {
        LogLevel::Debug => LevelFilter::TRACE,
        LogLevel::Verbose => LevelFilter::DEBUG,
        LogLevel::Notice => LevelFilter::INFO,
        LogLevel::Warning => LevelFilter::WARN,
        LogLevel::Nothing => LevelFilter::OFF,
    }
}
