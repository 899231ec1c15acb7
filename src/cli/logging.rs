//! Where the log goes, and how much of it.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use syslog_tracing::{Facility, Options, Syslog};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::fmt::{self, writer::BoxMakeWriter};
use tracing_subscriber::prelude::*;
use tracing_subscriber::reload;

use super::Result;
use crate::config::{Config, LogLevel};

static IS_IN_FILE: AtomicBool = AtomicBool::new(false);

/// Starts the log, and returns a function that makes it follow changed settings.
pub fn start(config: &Config) -> Result<impl Fn(&Config) + use<>> {
    let writer = match &config.logfile {
        None => BoxMakeWriter::new(io::stdout),
        Some(path) => {
            let complain = |cause| format!("can't open the logfile {}: {cause}", path.display());
            open_logfile(path.clone()).map_err(complain)?
        }
    };
    // A full disk or a closed pipe costs log lines, and nothing else.
    let lines = fmt::layer().with_target(false).log_internal_errors(false);
    let syslog = config.syslog.is_enabled.then(|| open_syslog(config));
    let syslog = syslog.transpose()?.map(|syslog| {
        let messages = fmt::layer().without_time().with_level(false);
        messages.with_target(false).with_writer(syslog)
    });
    IS_IN_FILE.store(config.logfile.is_some(), Relaxed);
    let (filter, handle) = reload::Layer::new(level_filter(config));
    tracing_subscriber::registry()
        .with(filter)
        .with(lines.with_writer(writer))
        .with(syslog)
        .init();
    Ok(move |config: &Config| {
        // A reload visits every place that logs.
        if handle.clone_current() != Some(level_filter(config)) {
            _ = handle.reload(level_filter(config));
        }
    })
}

/// A regular file is opened again for each line, as logrotate's rules for Redis expect.
fn open_logfile(path: PathBuf) -> io::Result<BoxMakeWriter> {
    let open = move || File::options().create(true).append(true).open(&path);
    let first = Arc::new(open()?);
    if !first.metadata()?.is_file() {
        return Ok(BoxMakeWriter::new(first));
    }
    let current = move || open().map_or_else(|_| first.clone(), Arc::new);
    Ok(BoxMakeWriter::new(current))
}

/// Logs why the server ends. Tools that start it read the log, not standard error.
pub fn record_failure(cause: &str) {
    // Where both go to one place, such as a terminal, once is enough.
    if !IS_IN_FILE.load(Relaxed) && identity(io::stdout().as_fd()) == identity(io::stderr().as_fd())
    {
        return;
    }
    if !tracing::dispatcher::has_been_set() {
        _ = start(&Config::default());
    }
    for problem in cause.lines() {
        // npm's redis-server takes its message from between a `#` and the word "error".
        let stop = if problem.ends_with(['.', '?']) {
            ""
        } else {
            "."
        };
        tracing::warn!("# {problem}{stop} Exiting after this error");
    }
}

fn identity(stream: BorrowedFd) -> Option<impl PartialEq + use<>> {
    let file = rustix::fs::fstat(stream).ok()?;
    Some((file.st_dev, file.st_ino))
}

fn open_syslog(config: &Config) -> Result<Syslog> {
    let ident = CString::new(&*config.syslog.ident).or(Err("'syslog-ident' has a zero byte"))?;
    let facility = match config.syslog.facility {
        "local0" => Facility::Local0,
        "local1" => Facility::Local1,
        "local2" => Facility::Local2,
        "local3" => Facility::Local3,
        "local4" => Facility::Local4,
        "local5" => Facility::Local5,
        "local6" => Facility::Local6,
        "local7" => Facility::Local7,
        _ => Facility::User,
    };
    Ok(Syslog::new(ident, Options::LOG_PID, facility).ok_or("syslog is open already")?)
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
