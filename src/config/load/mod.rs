//! Builds a [`Config`] from a file and flags. Each of the three syntaxes is read into
//! [`Directive`]s, and one loader applies those.

mod directive;
mod file;
mod flags;
mod redis_conf;
mod rewrite;
#[cfg(test)]
mod tests;
mod text;
mod toml;

use std::{
    collections::HashSet,
    env,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

pub use directive::INCLUDE;
use directive::{Directive, LoadError, Origin, Value};
pub use flags::take_flags;
pub use rewrite::Start;

use super::{Config, Support};
use crate::acl::Vocabulary;

pub const STANDARD_INPUT: &str = "/dev/stdin";

impl Config {
    /// Applies the files of `defaults`, then `file`, then any that `--include` names, and then the
    /// flags. `user` lines may name the commands of `vocabulary`.
    pub(crate) fn load(
        mut defaults: Vec<PathBuf>,
        file: Option<&Path>,
        mut flags: Vec<Directive>,
        vocabulary: Vocabulary,
    ) -> Result<Self, LoadError> {
        let mut loader = Loader::default();
        loader.config.vocabulary = vocabulary;
        defaults.retain(|path| Some(identity(path)) != file.map(identity));
        loader.apply_defaults(&defaults);
        if let Some(path) = file {
            loader.apply_file(path, &Origin::CommandLine);
        }
        // Included files are looked up in `dir`.
        let early = flags
            .iter()
            .filter(|it| [INCLUDE, "dir"].contains(&&*it.name));
        loader.apply_all(early);
        flags.retain(|flag| flag.name != INCLUDE);
        // A flag replaces what a file said, even of a setting whose lines add up.
        loader.seen.clear();
        loader.apply_all(&flags);

        let mut config = loader.finish()?;
        config.start = Start::new(&config, env::current_dir().unwrap_or_default(), defaults).into();
        config.file = file.and_then(|path| std::path::absolute(path).ok());
        Ok(config)
    }

    /// Reads a file's bytes without looking outside them: `include` would open other files and
    /// `bind` would look up host names, so both are passed over.
    pub(crate) fn load_offline(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut loader = Loader::default();
        for parsed in file::parse(Path::new("input"), &text::decode(bytes)) {
            match parsed {
                Ok(directive) if [INCLUDE, "bind"].contains(&&*directive.name) => {}
                Ok(directive) => loader.apply_all([&directive]),
                Err(problem) => loader.problems.add(problem),
            }
        }
        loader.finish()
    }
}

/// It goes on after a problem, so that all of them are reported at once.
#[derive(Default)]
struct Loader {
    config: Config,
    /// Where relative paths start. Empty is the working folder.
    base: PathBuf,
    /// The settings met so far, which a further line adds to.
    seen: HashSet<&'static str>,
    /// The files being read, outermost first.
    open_files: Vec<PathBuf>,
    problems: LoadError,
    /// Held back, since a later line or a flag may turn the setting off again.
    refusals: Vec<(&'static str, LoadError)>,
}

impl Loader {
    fn apply_defaults(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.apply_file(&self.base.join(path), &Origin::CommandLine);
        }
        // Later lines replace a default, and do not add to it.
        self.seen.clear();
    }

    fn apply_file(&mut self, path: &Path, named_at: &Origin) {
        let problem = match file::read(path) {
            _ if self.open_files.contains(&identity(path)) => {
                format!("{} includes itself", path.display())
            }
            Ok(bytes) => return self.apply_text(path, &text::decode(&bytes)),
            Err(cause) => format!("can't read {}: {cause}", path.display()),
        };
        self.problems.add(named_at.error(problem));
    }

    fn apply_text(&mut self, path: &Path, text: &str) {
        self.open_files.push(identity(path));
        for parsed in file::parse(path, text) {
            match parsed {
                Ok(directive) => self.apply_all([&directive]),
                Err(problem) => self.problems.add(problem),
            }
        }
        self.open_files.pop();
    }

    fn apply_all<'a>(&mut self, directives: impl IntoIterator<Item = &'a Directive>) {
        for directive in directives {
            let outcome = match &*directive.name {
                _ if self.problems.is_full() => return,
                INCLUDE => self.include(directive),
                _ => self.apply(directive),
            };
            if let Err(problem) = outcome {
                self.problems.add(problem);
            }
        }
    }

    fn apply(&mut self, directive: &Directive) -> Result<(), LoadError> {
        let setting = directive.setting().ok_or_else(|| directive.unknown())?;
        for line in directive.texts(setting)? {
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
            let dir = self.base.join(&self.config.dir);
            let folders = [Some(dir.as_path()), directive.origin.folder()];
            let paths = file::find(pattern, folders.into_iter().flatten())
                .map_err(|cause| directive.error(cause))?;
            for path in paths {
                self.apply_file(&self.base.join(path), &directive.origin);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Config, LoadError> {
        for (_, refusal) in self.refusals {
            self.problems.add(refusal);
        }
        if !self.problems.is_empty() {
            return Err(self.problems);
        }
        if self.config.bind.is_empty() && self.config.unixsocket.is_none() {
            let cause = "nowhere to listen: give 'bind' an address, or set 'unixsocket'";
            return Err(Origin::CommandLine.error(cause));
        }
        Ok(self.config)
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
