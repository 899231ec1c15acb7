//! `cachesrv doctor`, which has a running server look itself over.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::builder::styling::{AnsiColor, Style};
use clap::{Arg, ArgAction, ArgMatches, Command};
use redis_protocol::resp2::types::BytesFrame;

use super::Result;
use super::client::{self, Client};
use crate::insight::text::{count, size};
use crate::insight::{Report, Severity};

/// Tells a sick cache from one that could not be asked (1) and from a wrong flag (2).
const SERIOUS_FINDING: u8 = 3;

pub fn command() -> Command {
    let json = Arg::new("json")
        .long("json")
        .action(ArgAction::SetTrue)
        .help("Print the report as JSON");
    Command::new("doctor")
        .about("Find problems in a running cache, and exit with 3 if any is serious")
        .args(client::args())
        .arg(json)
}

pub fn run(matches: &ArgMatches) -> Result<ExitCode> {
    let report = ask(&mut Client::connect(matches)?)?;
    let mut out = io::stdout().lock();
    if matches.get_flag("json") {
        writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        let has_colour = out.is_terminal() && std::env::var_os("NO_COLOR").is_none();
        print(&report, has_colour, &mut out)?;
    }
    Ok(match serious(&report) {
        0 => ExitCode::SUCCESS,
        _ => SERIOUS_FINDING.into(),
    })
}

fn ask(client: &mut Client) -> Result<Report> {
    let mut subcommand: &[u8] = b"START";
    loop {
        match client.call(&[b"CACHE.DOCTOR", subcommand])? {
            BytesFrame::BulkString(json) => return Ok(serde_json::from_slice(&json)?),
            BytesFrame::SimpleString(_) | BytesFrame::Null => subcommand = b"STEP",
            BytesFrame::Error(error) if error.starts_with("NOAUTH") => {
                return Err(
                    "the server asks for a password: use --password or REDISCLI_AUTH".into(),
                );
            }
            BytesFrame::Error(error) if !error.starts_with("ERR unknown command") => {
                return Err(error.to_string().into());
            }
            _ => return Err("the server is not cachesrv: it has no CACHE.DOCTOR".into()),
        }
    }
}

fn serious(report: &Report) -> usize {
    let findings = report.findings.iter();
    findings
        .filter(|it| it.severity == Severity::Serious)
        .count()
}

fn print_rules(report: &Report, bold: Style, out: &mut impl Write) -> io::Result<()> {
    if report.rules.is_empty() {
        return Ok(());
    }
    writeln!(out, "{bold}{:>13}  LOADS SAVED  RULE{bold:#}", "MATCHES")?;
    for it in &report.rules {
        let (matches, saved) = (count(it.matches), count(it.loads_saved));
        writeln!(out, "{matches:>13}  {saved:>11}  {}", it.rule)?;
    }
    writeln!(out)
}

fn print(report: &Report, has_colour: bool, out: &mut impl Write) -> io::Result<()> {
    let style = |style: Style| if has_colour { style } else { Style::new() };
    let (bold, code) = (
        style(Style::new().bold()),
        style(AnsiColor::Cyan.on_default()),
    );
    for finding in &report.findings {
        let (label, colour) = match finding.severity {
            Severity::Serious => ("SERIOUS", AnsiColor::Red),
            Severity::Warning => ("WARNING", AnsiColor::Yellow),
        };
        let colour = style(colour.on_default().bold());
        writeln!(
            out,
            "{colour}{label}{colour:#}  {bold}{}{bold:#}",
            finding.summary
        )?;
        writeln!(out, "  {}\n  {}", finding.evidence, finding.advice)?;
        writeln!(
            out,
            "      {code}{}{code:#}\n",
            String::from(finding.fix.clone())
        )?;
    }
    print_rules(report, bold, out)?;
    let plural = |number: u64, noun: &str| {
        format!(
            "{} {noun}{}",
            count(number),
            if number == 1 { "" } else { "s" }
        )
    };
    let cache = format!(
        "{} ({})",
        plural(report.keys, "key"),
        size(report.used_memory)
    );
    if !report.is_tracking {
        writeln!(
            out,
            "With doctor-tracking off, only memory, large keys and rules are checked."
        )?;
    }
    match (report.findings.len() as u64, serious(report)) {
        (0, _) => writeln!(out, "All clear: nothing is wrong with {cache}."),
        (all, serious) => writeln!(
            out,
            "{}, {serious} serious, in {cache}.",
            plural(all, "finding")
        ),
    }
}
