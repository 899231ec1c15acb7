//! How the process fits into its system: supervisors, syslog and signals.

use super::formats::{Format, Named, Result, Shape, split};

/// Who is told that the server is ready.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Supervisor {
    #[default]
    None,
    Upstart,
    Systemd,
    /// Whichever has left its variable in the environment.
    Auto,
}

pub const SUPERVISORS: Named<Supervisor> = Named(&[
    ("upstart", Supervisor::Upstart),
    ("systemd", Supervisor::Systemd),
    ("auto", Supervisor::Auto),
    ("no", Supervisor::None),
]);

impl Supervisor {
    pub fn name(self) -> String {
        String::from_utf8_lossy(&SUPERVISORS.print(&self)).into()
    }
}

#[derive(Clone)]
pub struct Syslog {
    pub is_enabled: bool,
    pub ident: Vec<u8>,
    pub facility: &'static str,
}

impl Default for Syslog {
    fn default() -> Self {
        Self {
            is_enabled: false,
            ident: "redis".into(),
            facility: "local0",
        }
    }
}

bitflags::bitflags! {
    /// The options of SHUTDOWN that a signal stands for.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct StopOptions: u8 {
        const SAVE = 1;
        const NOSAVE = 1 << 1;
        const NOW = 1 << 2;
        const FORCE = 1 << 3;
    }
}

const STOP_OPTIONS: Named<StopOptions> = Named(&[
    ("default", StopOptions::empty()),
    ("save", StopOptions::SAVE),
    ("nosave", StopOptions::NOSAVE),
    ("now", StopOptions::NOW),
    ("force", StopOptions::FORCE),
]);

pub struct StopWords;

impl Format for StopWords {
    type Value = StopOptions;
    const SHAPE: Shape = Shape::Words;
    const PLACEHOLDER: &str = "OPTION...";

    fn set(&self, value: &mut StopOptions, text: &[u8]) -> Result<()> {
        *value = StopOptions::empty();
        for word in split(text)? {
            let mut option = StopOptions::empty();
            STOP_OPTIONS.set(&mut option, &word)?;
            *value |= option;
        }
        if value.contains(StopOptions::SAVE | StopOptions::NOSAVE) {
            return Err("shutdown options SAVE and NOSAVE can't be used simultaneously".into());
        }
        Ok(())
    }

    fn print(&self, value: &StopOptions) -> Vec<u8> {
        if value.is_empty() {
            return STOP_OPTIONS.print(value);
        }
        let words: Vec<_> = value.iter().map(|it| STOP_OPTIONS.print(&it)).collect();
        words.join(&b' ')
    }
}
