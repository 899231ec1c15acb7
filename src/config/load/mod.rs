//! Builds a [`Config`] from a file and flags. Each of the three syntaxes is read into
//! [`Directive`]s, and one loader applies those.

mod directive;
mod file;
mod flags;
mod redis_conf;
#[cfg(test)]
mod tests;
mod text;
mod toml;

use std::{
    collections::HashSet,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{self, Path, PathBuf},
};

pub use directive::INCLUDE;
use directive::{Directive, LoadError, Origin, Value};
pub use flags::take_flags;

use super::{Config, Setting, Support};

impl Config {
    /// Applies the file to the defaults, then any that `--include` names, and then the flags.
    pub(crate) fn load(file: Option<&Path>, mut flags: Vec<Directive>) -> Result<Self, LoadError> {
        let mut loader = Loader::default();
        if let Some(path) = file {
            loader.apply_file(path, &Origin::CommandLine)?;
            loader.config.file = path::absolute(path).ok();
        }
        for flag in &flags {
            match &*flag.name {
                INCLUDE => loader.include(flag)?,
                // Files are looked up there.
                "dir" => loader.apply(flag)?,
                _ => {}
            }
        }
        flags.retain(|flag| flag.name != INCLUDE);
        // A flag replaces what a file said, even of a setting whose lines add up.
        loader.seen.clear();
        loader.apply_all(flags)?;
        loader.finish()
    }

    /// Reads a file's bytes without looking outside them: `include` would open other files and
    /// `bind` would look up host names, so both are passed over.
    pub(crate) fn load_offline(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut directives = file::parse(Path::new("input"), &text::decode(bytes))?;
        directives.retain(|directive| ![INCLUDE, "bind"].contains(&&*directive.name));
        let mut loader = Loader::default();
        loader.apply_all(directives)?;
        loader.finish()
    }
}

#[derive(Default)]
struct Loader {
    config: Config,
    /// The settings met so far, which a further line adds to.
    seen: HashSet<&'static str>,
    /// The files being read, outermost first.
    open_files: Vec<PathBuf>,
    /// Held back, since a later line or a flag may turn the setting off again.
    refusals: Vec<(&'static str, LoadError)>,
}

impl Loader {
    fn apply_file(&mut self, path: &Path, named_at: &Origin) -> Result<(), LoadError> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.into());
        if self.open_files.contains(&identity) {
            return Err(named_at.error(format!("{} includes itself", path.display())));
        }
        let text = file::read(path)
            .map_err(|cause| named_at.error(format!("can't read {}: {cause}", path.display())))?;
        self.open_files.push(identity);
        self.apply_all(file::parse(path, &text)?)?;
        self.open_files.pop();
        Ok(())
    }

    fn apply_all(&mut self, directives: Vec<Directive>) -> Result<(), LoadError> {
        directives.iter().try_for_each(|directive| {
            if directive.name == INCLUDE {
                self.include(directive)
            } else {
                self.apply(directive)
            }
        })
    }

    fn apply(&mut self, directive: &Directive) -> Result<(), LoadError> {
        let setting = Setting::find(directive.name.as_bytes());
        let setting = setting.ok_or_else(|| directive.unknown())?;
        for line in directive.lines(setting)? {
            let outcome = if self.seen.insert(setting.name) {
                setting.set(&mut self.config, &line)
            } else {
                setting.add(&mut self.config, &line)
            };
            let outcome = outcome.map_err(|cause| directive.invalid(setting, &cause));
            if let Support::Refused { .. } = setting.support {
                self.refusals.retain(|(name, _)| *name != setting.name);
                let refusal = outcome.err().map(|error| (setting.name, error));
                self.refusals.extend(refusal);
            } else {
                outcome?;
            }
        }
        Ok(())
    }

    fn include(&mut self, directive: &Directive) -> Result<(), LoadError> {
        let (Value::Words(patterns) | Value::List(patterns)) = &directive.value else {
            return Err(directive.error("takes a path"));
        };
        if patterns.is_empty() {
            return Err(directive.error("needs a path"));
        }
        for pattern in patterns {
            let pattern = Path::new(OsStr::from_bytes(pattern));
            // Redis looks in `dir` alone, but people expect a file's neighbours to be found too.
            let folders = [Some(self.config.dir.as_path()), directive.origin.folder()];
            let paths = file::find(pattern, folders.into_iter().flatten())
                .map_err(|cause| directive.error(cause))?;
            for path in paths {
                self.apply_file(&path, &directive.origin)?;
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Config, LoadError> {
        if let Some((_, refusal)) = self.refusals.into_iter().next() {
            return Err(refusal);
        }
        if self.config.bind.is_empty() && self.config.unixsocket.is_none() {
            let cause = "nowhere to listen: give 'bind' an address, or set 'unixsocket'";
            return Err(Origin::CommandLine.error(cause));
        }
        Ok(self.config)
    }
}
