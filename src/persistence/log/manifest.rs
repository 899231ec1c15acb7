//! The manifest, which names a log's files as Redis 7 does, and the folder that holds them.
//!
//! ```text
//! file appendonly.aof.3.base.rdb seq 3 type b
//! file appendonly.aof.3.incr.aof seq 3 type i
//! ```

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::persistence::draft::Draft;
use crate::words;

#[derive(Debug, Default, PartialEq)]
pub struct Manifest {
    pub base: Option<OsString>,
    /// In the order in which they are replayed.
    pub increments: Vec<OsString>,
}

impl Manifest {
    pub fn path(config: &Config) -> PathBuf {
        config.log_folder().join(file_name(config, "manifest"))
    }

    pub fn read(config: &Config) -> io::Result<Option<Self>> {
        match fs::read(Self::path(config)) {
            Ok(text) => Self::parse(&text).map(Some).map_err(io::Error::other),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// What a missing manifest would say, if the folder has a base. A crash can come between the
    /// first base and its manifest, and a copy can miss a file.
    pub fn infer(config: &Config) -> io::Result<Option<Self>> {
        let files = Vec::from_iter(numbered_files(config).into_iter().flatten());
        let named = |kinds: &'static [&str]| {
            let names = files
                .iter()
                .filter_map(|(n, it)| Some((*n, it.file_name()?)));
            names.filter(|(_, name)| {
                kinds
                    .iter()
                    .any(|it| name.as_bytes().ends_with(it.as_bytes()))
            })
        };
        let Some((number, base)) = named(&["base.rdb", "base.aof"]).max() else {
            return Ok(None);
        };
        match Vec::from_iter(named(&["incr.aof"]).filter(|it| it.0 >= number))[..] {
            [(same, increment)] if same == number => Ok(Some(Self {
                base: Some(base.into()),
                increments: vec![increment.into()],
            })),
            _ => Err(io::Error::other(
                "it is missing, and the other files of its folder are not plainly one log",
            )),
        }
    }

    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let mut manifest = Self::default();
        for (line, number) in text.split(|byte| *byte == b'\n').zip(1..) {
            if !line.trim_ascii().is_empty() && !line.starts_with(b"#") {
                let damaged = |cause| format!("it is damaged: line {number} {cause}");
                manifest.add(line).map_err(damaged)?;
            }
        }
        if manifest.files().next().is_none() {
            return Err("it is damaged: it names no file".into());
        }
        Ok(manifest)
    }

    pub fn files(&self) -> impl Iterator<Item = &OsString> {
        self.base.iter().chain(&self.increments)
    }

    /// Later releases of Redis add fields, which are passed over.
    fn add(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let words = words::split(line).ok_or("has unbalanced quotes")?;
        let (fields, []) = words.as_chunks::<2>() else {
            return Err("has a field without a value");
        };
        let field = |name: &[u8]| fields.iter().find(|it| it[0] == name).map(|it| &it[1][..]);
        let name = OsStr::from_bytes(field(b"file").ok_or("names no file")?);
        if Path::new(name).file_name() != Some(name) {
            return Err("names a file outside its folder");
        }
        if self.files().any(|it| it == name) {
            return Err("names a file again");
        }
        match field(b"type") {
            Some(b"b") if self.base.is_none() => self.base = Some(name.into()),
            Some(b"b") => return Err("names a second base"),
            Some(b"i") => self.increments.push(name.into()),
            // Its data is in a later base.
            Some(b"h") => {}
            _ => return Err("has no known type"),
        }
        Ok(())
    }
}

/// The two files that a rewrite makes.
pub struct Generation {
    number: u64,
    pub base: PathBuf,
    pub increment: PathBuf,
}

impl Generation {
    /// Its number is above any in the folder, so that nothing is written over.
    pub fn next(config: &Config) -> io::Result<Self> {
        let numbers = numbered_files(config)?.map(|(number, _)| number);
        let number = numbers.max().unwrap_or(0).saturating_add(1);
        let path =
            |kind| (config.log_folder()).join(file_name(config, &format!("{number}.{kind}")));
        Ok(Self {
            number,
            base: path("base.rdb"),
            increment: path("incr.aof"),
        })
    }

    /// Makes these files the log, in one step.
    pub fn commit(&self, config: &Config) -> io::Result<()> {
        let mut draft = Draft::create(&config.log_folder())?;
        for (path, kind) in [(&self.base, "b"), (&self.increment, "i")] {
            let name = words::join(&[path.file_name().unwrap_or_default().as_bytes()]);
            writeln!(draft, "file {name} seq {} type {kind}", self.number)?;
        }
        draft.commit(&Manifest::path(config))
    }

    /// Removes the files of the log that it has replaced, and those that a crash has left.
    pub fn remove_others(&self, config: &Config, replaced: &Manifest) {
        let named = replaced.files().map(|name| config.log_folder().join(name));
        let numbered = numbered_files(config).into_iter().flatten();
        for path in named.chain(numbered.map(|(_, path)| path)) {
            if path != self.base && path != self.increment {
                _ = fs::remove_file(path);
            }
        }
    }
}

/// The log, if it was written after the snapshot was, or there is no snapshot.
pub fn newer_than_snapshot(config: &Config) -> Option<PathBuf> {
    let written_at = |path: PathBuf| fs::metadata(path).and_then(|it| it.modified()).ok();
    let (folder, single) = (config.log_folder(), config.single_log_path());
    let (log, log_written_at) = match Manifest::read(config) {
        Ok(Some(manifest)) => {
            let times = manifest.files().map(|name| written_at(folder.join(name)));
            (folder.clone(), times.max()?)
        }
        _ => (single.clone(), written_at(single)),
    };
    (log_written_at > written_at(config.snapshot_path())).then_some(log)
}

fn file_name(config: &Config, suffix: &str) -> OsString {
    OsString::from_iter([
        config.log.filename.as_os_str(),
        ".".as_ref(),
        suffix.as_ref(),
    ])
}

/// The bases and increments in the folder, whether or not the manifest names them.
fn numbered_files(config: &Config) -> io::Result<impl Iterator<Item = (u64, PathBuf)>> {
    let prefix = file_name(config, "");
    Ok(fs::read_dir(config.log_folder())?
        .flatten()
        .filter_map(move |entry| {
            let name = entry.file_name();
            let rest = name.as_bytes().strip_prefix(prefix.as_bytes())?;
            let (number, kind) = str::from_utf8(rest).ok()?.split_once('.')?;
            let is_ours = ["base.rdb", "base.aof", "incr.aof", "incr.aof.cut"].contains(&kind);
            Some((number.parse().ok().filter(|_| is_ours)?, entry.path()))
        }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_redis_8_writes_and_refuses_what_it_would_not() {
        let text = b"file old seq 1 type h\r\nfile \"a b\" seq 2 type b\n\
            file c seq 2 type i startoffset 0 endoffset 9\n";
        let manifest = Manifest::parse(text).unwrap();
        assert_eq!(Vec::from_iter(manifest.files()), ["a b", "c"]);
        for text in [
            "",
            "file a seq 1",
            "file ../a seq 1 type b",
            "file a type i\nfile a type i",
        ] {
            assert!(Manifest::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
