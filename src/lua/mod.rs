//! Lua scripts and function libraries.
//!
//! `vm/` is the language and its libraries, and reaches the server only through a [`Host`]. Scripts
//! and functions each have a Lua state, made when it is first needed.

mod cache;
mod libraries;
mod shebang;
mod vm;
mod watchdog;

use std::sync::Arc;

use parking_lot::Mutex;

use crate::config::Config;
use crate::error::Result;
use cache::Cache;
pub use cache::Sha;
use libraries::Libraries;
pub use libraries::{Library, OnConflict};
pub use shebang::{ScriptFlags, read_script};
use vm::{Body, Vm};
pub use vm::{Host, Locals, ProgramType};
pub use watchdog::{Fate, Overdue, Urgency, Watchdog};

/// A compiled script or function.
pub struct Program {
    /// A script's is its SHA-1.
    pub name: String,
    /// None for a script without a shebang.
    pub flags: Option<ScriptFlags>,
    pub vm: Arc<Vm>,
    pub body: Body,
}

/// Neither lock is held while a script runs, so a script may ask for INFO.
#[derive(Default)]
pub struct Scripts {
    pub watchdog: Watchdog,
    pub cache: Mutex<Cache>,
    pub libraries: Mutex<Libraries>,
}

pub struct ScriptCounts {
    pub cached_scripts: usize,
    pub evicted_scripts: u64,
    pub libraries: usize,
    pub functions: usize,
    /// The bytes in the Lua state of EVAL.
    pub script_memory: usize,
    /// The bytes in the Lua state of FCALL.
    pub function_memory: usize,
}

impl Scripts {
    pub fn counts(&self) -> ScriptCounts {
        let (cache, libraries) = (self.cache.lock(), self.libraries.lock());
        ScriptCounts {
            cached_scripts: cache.len(),
            evicted_scripts: cache.evicted,
            libraries: libraries.iter().len(),
            functions: libraries.function_count(),
            script_memory: cache.memory(),
            function_memory: libraries.memory(),
        }
    }

    /// The source of every function library, as a snapshot stores it.
    pub fn library_sources(&self) -> Vec<Arc<[u8]>> {
        let libraries = self.libraries.lock();
        libraries.iter().map(|it| it.source.clone()).collect()
    }

    /// Loads all of these libraries, or none. No script may be running.
    pub fn load_libraries(
        &self,
        sources: &[impl AsRef<[u8]>],
        on_conflict: OnConflict,
        config: &Config,
    ) -> Result {
        let mut libraries = self.libraries.lock();
        libraries.load(sources, on_conflict, config.script_memory_limit)?;
        Ok(())
    }
}
