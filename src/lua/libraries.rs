//! The function libraries that are loaded.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::Program;
use super::shebang::read_library;
use super::vm::{Host, Locals, ProgramType, Vm};
use crate::args::Args;
use crate::error::{Error, Result};

/// Nothing can kill a library's own code, which only has to register functions.
const LOAD_TIMEOUT: Duration = Duration::from_millis(500);

/// What loading does about the libraries that are there.
#[derive(Clone, Copy, PartialEq)]
pub enum OnConflict {
    Refuse,
    /// The same, in the words of FUNCTION RESTORE.
    Append,
    /// Replaces those of the same name.
    Replace,
    /// Removes them all.
    Flush,
}

#[derive(Clone, Default)]
pub struct Libraries {
    vm: Option<Arc<Vm>>,
    by_name: BTreeMap<String, Arc<Library>>,
    /// By name in lower case.
    functions: HashMap<Vec<u8>, Arc<Program>>,
}

pub struct Library {
    pub name: String,
    pub source: Arc<[u8]>,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub program: Arc<Program>,
    pub description: Option<Vec<u8>>,
}

impl Function {
    fn key(&self) -> Vec<u8> {
        self.program.name.as_bytes().to_ascii_lowercase()
    }
}

impl Libraries {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Library> {
        self.by_name.values().map(|library| &**library)
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub fn memory(&self) -> usize {
        self.vm.as_ref().map_or(0, |vm| vm.memory())
    }

    pub fn function(&self, name: &[u8]) -> Option<Arc<Program>> {
        self.functions.get(&name.to_ascii_lowercase()).cloned()
    }

    /// Loads all of these libraries or none, and returns their names.
    pub fn load(
        &mut self,
        sources: &[impl AsRef<[u8]>],
        on_conflict: OnConflict,
        memory_limit: usize,
    ) -> Result<Vec<String>> {
        let mut draft = match on_conflict {
            OnConflict::Flush => Self::default(),
            _ => self.clone(),
        };
        let mut added = Vec::new();
        for source in sources.iter().map(AsRef::as_ref) {
            let (name, code) = read_library(source)?;
            let exists = |name| Err(Error::other(format!("Library {name} already exists")));
            match (draft.delete(name.as_bytes()), on_conflict) {
                (true, OnConflict::Refuse) => return exists(format!("'{name}'")),
                (true, OnConflict::Append) => return exists(name),
                _ => {}
            }
            added.push(Library {
                name,
                source: source.into(),
                functions: draft.compile(code, memory_limit)?,
            });
        }
        // Only now are all the replaced libraries gone, between which a function may have moved.
        let names = added.into_iter().map(|library| draft.add(library));
        let names = names.collect::<Result<_>>()?;
        *self = draft;
        Ok(names)
    }

    /// Returns whether there was such a library.
    pub fn delete(&mut self, name: &[u8]) -> bool {
        let name = String::from_utf8_lossy(name);
        let Some(library) = self.by_name.remove(&*name) else {
            return false;
        };
        for function in &library.functions {
            self.functions.remove(&function.key());
        }
        true
    }

    fn add(&mut self, library: Library) -> Result<String> {
        let name = library.name.clone();
        if self.by_name.contains_key(&name) {
            return Err(Error::other(format!("Library '{name}' already exists")));
        }
        for function in &library.functions {
            let (key, program) = (function.key(), &function.program);
            if self.functions.insert(key, program.clone()).is_some() {
                let name = &program.name;
                return Err(Error::other(format!("Function {name} already exists")));
            }
        }
        self.by_name.insert(name.clone(), Arc::new(library));
        Ok(name)
    }

    fn compile(&mut self, code: &[u8], memory_limit: usize) -> Result<Vec<Function>> {
        let vm = self
            .vm
            .get_or_insert_with(|| Vm::new(ProgramType::Function));
        let body = (vm.compile(code, memory_limit))
            .map_err(|cause| Error::other(format!("Error compiling function: {cause}")))?;
        let mut loader = Loader {
            deadline: Instant::now() + LOAD_TIMEOUT,
            locals: Locals::default(),
        };
        let registered = (vm.register(&mut loader, &body, memory_limit))
            .map_err(|cause| Error::other(format!("Error registering functions: {cause}")))?;
        if registered.is_empty() {
            return Err(Error::other("No functions registered"));
        }
        let functions = registered.into_iter().map(|it| Function {
            program: Arc::new(Program {
                name: it.name,
                flags: Some(it.flags),
                vm: vm.clone(),
                body: it.callback,
            }),
            description: it.description,
        });
        Ok(functions.collect())
    }
}

/// The host of a library's own code, which has no data to work on.
struct Loader {
    deadline: Instant,
    locals: Locals,
}

impl Host for Loader {
    fn locals(&mut self) -> &mut Locals {
        &mut self.locals
    }

    fn check(&mut self) -> Result {
        if Instant::now() > self.deadline {
            return Err(Error::other("FUNCTION LOAD timeout"));
        }
        Ok(())
    }

    fn call(&mut self, _: Args) -> Result<&[u8]> {
        Err(Error::other("a library cannot run commands as it loads"))
    }

    fn count_error(&mut self, _: &str) {}

    fn is_permitted(&mut self, _: Args) -> Result<bool> {
        Ok(false)
    }
}
