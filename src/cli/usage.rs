//! The arguments that the program takes, as `--help` and shell completions describe them.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use clap_complete::Shell;

use super::{Result, doctor, ping};
use crate::config::{Config, INCLUDE, STANDARD_INPUT, Setting, Support};
use crate::version::REDIS_VERSION;

/// The flags that are not settings.
pub const OWN_FLAGS: &[&str] = &[
    "--conf",
    "--defaults",
    "--help",
    "-h",
    "--version",
    "-v",
    "-V",
];

const EPILOGUE: &str = "\
Flags override the config file. A SIZE is a number of bytes with an optional unit, such as 512mb. \
Redis's other settings are flags too: tuning settings are accepted and have no effect, and the \
server refuses to start if a setting turns on a feature that cachesrv lacks.";

pub fn command() -> Command {
    let file = |id| {
        Arg::new(id)
            .value_name("FILE")
            .value_parser(OsStringValueParser::new().map(PathBuf::from))
            .value_hint(ValueHint::FilePath)
    };
    let version = Arg::new("version")
        .short('v')
        .short_alias('V')
        .long("version")
        .action(ArgAction::Version)
        .help("Print version");
    let shell = Arg::new("shell")
        .value_name("SHELL")
        .required(true)
        .value_parser(value_parser!(Shell));
    let completions = Command::new("completions")
        .about("Print completions for a shell")
        .arg(shell);
    with_version(Command::new("cachesrv"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .disable_version_flag(true)
        .args_conflicts_with_subcommands(true)
        .max_term_width(110)
        .after_help(EPILOGUE)
        .arg(file("file").help("A config file in redis.conf syntax or TOML; - is standard input"))
        .arg(
            file("conf")
                .long("conf")
                .conflicts_with("file")
                .help("The same as FILE"),
        )
        .arg(
            file("defaults")
                .long("defaults")
                .action(ArgAction::Append)
                .help("A config file that is read before FILE, and never rewritten"),
        )
        .arg(version)
        .subcommands([doctor::command(), ping::command(), completions])
        .next_help_heading("Settings")
        .args(settings())
        .arg(
            file(INCLUDE)
                .long(INCLUDE)
                .help("Another config file, which overrides the first."),
        )
}

/// Under Redis's or Valkey's name, the version has the form that test harnesses parse.
fn with_version(command: Command) -> Command {
    let version = env!("CARGO_PKG_VERSION");
    let program = PathBuf::from(env::args_os().next().unwrap_or_default());
    if !(program.ends_with("redis-server") || program.ends_with("valkey-server")) {
        return command.version(version);
    }
    command.display_name("Redis server").version(format!(
        "v={REDIS_VERSION} sha=00000000:0 malloc=mimalloc bits={} build=cachesrv-{version}",
        usize::BITS
    ))
}

pub fn config_file(matches: &ArgMatches) -> Option<&Path> {
    // As in `redis-server "$CONF" --port 7000`, where the variable may be empty.
    let file = matches.get_one::<PathBuf>("file").filter(|it| *it != "");
    let path: &PathBuf = matches.get_one("conf").or(file)?;
    Some(if path == "-" {
        Path::new(STANDARD_INPUT)
    } else {
        path
    })
}

pub fn defaults(matches: &ArgMatches) -> Vec<PathBuf> {
    let paths = matches.get_many("defaults");
    paths.into_iter().flatten().cloned().collect()
}

pub fn print_completions(matches: &ArgMatches) -> Result<()> {
    let shell: Shell = *matches.get_one("shell").expect("the shell is required");
    // Generating straight to a closed pipe would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "cachesrv", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

/// Describes the settings that take effect. `config::take_flags` is what reads them.
fn settings() -> Vec<Arg> {
    let defaults = Config::default();
    let describe = |setting: &Setting| {
        let Support::Implemented { print, .. } = setting.support else {
            return None;
        };
        let default = String::from_utf8_lossy(&print(&defaults)).into_owned();
        let help = match setting.help.replace('`', "") {
            help if default.is_empty() => help,
            help => format!("{help} [default: {default}]"),
        };
        let arg = Arg::new(setting.name)
            .long(setting.name)
            .value_name(setting.syntax.placeholder())
            .help(help);
        Some(match setting.syntax.names() {
            names if names.is_empty() => arg,
            names => arg
                .hide_possible_values(names == ["yes", "no"])
                .value_parser(PossibleValuesParser::new(names)),
        })
    };
    Setting::all().filter_map(describe).collect()
}
