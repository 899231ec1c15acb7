//! Compiled scripts, by the SHA-1 of their source.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Program;
use super::shebang::read_script;
use super::vm::{ProgramType, Vm, sha1_hex};
use crate::error::{Error, Result};

/// An app that writes its arguments into the source sends a new script each time, so what came
/// by EVAL is dropped past this many, or past this share of the memory limit.
const MAX_RECENT: usize = 500;
const RECENT_SHARE: usize = 16;

/// In lower-case hexadecimal.
pub type Sha = [u8; 40];

#[derive(Default)]
pub struct Cache {
    vm: Option<Arc<Vm>>,
    /// What came by SCRIPT LOAD, which stays until SCRIPT FLUSH.
    loaded: HashMap<Sha, Arc<Program>>,
    recent: HashMap<Sha, Recent>,
    recent_bytes: usize,
    uses: u64,
    pub evicted: u64,
}

struct Recent {
    program: Arc<Program>,
    source_len: usize,
    last_use: u64,
}

impl Cache {
    pub fn len(&self) -> usize {
        self.loaded.len() + self.recent.len()
    }

    pub fn memory(&self) -> usize {
        self.vm.as_ref().map_or(0, |vm| vm.memory())
    }

    pub fn contains(&self, sha: &Sha) -> bool {
        self.loaded.contains_key(sha) || self.recent.contains_key(sha)
    }

    pub fn get(&mut self, sha: &Sha) -> Option<Arc<Program>> {
        self.loaded.get(sha).cloned().or_else(|| {
            let recent = self.recent.get_mut(sha)?;
            self.uses += 1;
            recent.last_use = self.uses;
            Some(recent.program.clone())
        })
    }

    /// Keeps a script until the cache is flushed.
    pub fn load(&mut self, source: &[u8], memory_limit: usize) -> Result<Sha> {
        let sha = sha1_hex(source);
        if !self.loaded.contains_key(&sha) {
            let program = match self.remove_recent(&sha) {
                Some(program) => program,
                None => self.compile(&sha, source, memory_limit)?,
            };
            self.loaded.insert(sha, program);
        }
        Ok(sha)
    }

    /// Finds or compiles a script, and keeps it while it is among those last used.
    pub fn remember(&mut self, source: &[u8], memory_limit: usize) -> Result<Arc<Program>> {
        let sha = sha1_hex(source);
        if let Some(program) = self.get(&sha) {
            return Ok(program);
        }
        let program = self.compile(&sha, source, memory_limit)?;
        self.recent_bytes += source.len();
        while (self.recent.len() >= MAX_RECENT || self.recent_bytes > memory_limit / RECENT_SHARE)
            && let Some((&oldest, _)) = self.recent.iter().min_by_key(|(_, it)| it.last_use)
        {
            self.remove_recent(&oldest);
            self.evicted += 1;
        }
        self.uses += 1;
        let recent = Recent {
            program: program.clone(),
            source_len: source.len(),
            last_use: self.uses,
        };
        self.recent.insert(sha, recent);
        Ok(program)
    }

    pub fn flush(&mut self) {
        *self = Self {
            evicted: self.evicted,
            ..Self::default()
        };
    }

    fn remove_recent(&mut self, sha: &Sha) -> Option<Arc<Program>> {
        let recent = self.recent.remove(sha)?;
        self.recent_bytes -= recent.source_len;
        Some(recent.program)
    }

    fn compile(&mut self, sha: &Sha, source: &[u8], memory_limit: usize) -> Result<Arc<Program>> {
        let (flags, code) = read_script(source)?;
        let vm = self.vm.get_or_insert_with(|| Vm::new(ProgramType::Script));
        let body = vm.compile(code, memory_limit).map_err(|cause| {
            Error::other(format!("Error compiling script (new function): {cause}"))
        })?;
        Ok(Arc::new(Program {
            name: String::from_utf8_lossy(sha).into(),
            flags,
            vm: vm.clone(),
            body,
        }))
    }
}
