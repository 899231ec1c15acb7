//! A sandboxed Lua 5.1 with the libraries that Redis gives its scripts.

mod bit;
mod cjson;
mod cmsgpack;
mod errors;
mod items;
mod memory;
mod params;
mod random;
mod recipe;
mod redis;
mod register;
mod replies;
mod request;
mod returned;
mod structs;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mlua::{
    Function, HookTriggers, IntoLuaMulti, Lua, LuaOptions, RegistryKey, StdLib, Table, Value,
    VmState,
};

use crate::args::Args;
use crate::error::Result;
use crate::resp::Protocol;
use errors::Failure;
use items::string;
use recipe::BUILT;
pub use redis::sha1_hex;
use register::Registration;
use returned::Returned;

/// How deep tables may nest in what a script returns, encodes or decodes.
const MAX_DEPTH: usize = 1000;
const INSTRUCTIONS_PER_CHECK: u32 = 2000;
/// What handling one value costs, in bytes copied.
const WORK_PER_VALUE: usize = 64;
const WORK_PER_CHECK: usize = 64 << 10;

/// The server, as running code sees it.
pub trait Host {
    fn locals(&mut self) -> &mut Locals;

    /// Asked now and then. Once it fails it always does, and no script can catch that.
    fn check(&mut self) -> Result;

    /// Runs a command, and returns its reply in the protocol of [`Locals`].
    fn call(&mut self, args: Args) -> Result<&[u8]>;

    /// Counts an error for INFO. [`Self::call`] has counted those that are a command's reply.
    fn count_error(&mut self, message: &str);

    /// Whether the caller has permission for a request.
    fn is_permitted(&mut self, args: Args) -> Result<bool>;
}

// Lua's functions are made once and live for ever, so they find the host of the moment here.
scoped_tls_hkt::scoped_thread_local!(static mut HOST: for<'a> &'a mut (dyn Host + 'a));

/// What a script sets for its own run alone.
#[derive(Default)]
pub struct Locals {
    pub protocol: Protocol,
    /// Where `redis.set_repl` has said that writes must not go.
    pub skips_log: bool,
    pub skips_replicas: bool,
    /// What [`spend`] has counted since it last asked the host.
    work: usize,
    /// Present while a library loads.
    registered: Option<Vec<Registration>>,
}

fn with_locals<R>(act: impl FnOnce(&mut Locals) -> R) -> R {
    HOST.with(|host| act(host.locals()))
}

fn check_with_host() -> mlua::Result<()> {
    HOST.with(|host| host.check()).map_err(errors::raise)
}

/// Counts one value of this many bytes, and now and then checks with the host. Lua's hook does not
/// see Rust code, whose loops call this instead.
fn spend(bytes: usize) -> mlua::Result<()> {
    let is_due = with_locals(|locals| {
        locals.work += WORK_PER_VALUE + bytes;
        locals.work >= WORK_PER_CHECK
    });
    if is_due {
        with_locals(|locals| locals.work = 0);
        check_with_host()?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum ProgramType {
    Script,
    Function,
}

/// A compiled Lua function.
pub struct Body(RegistryKey);

/// A Lua state. One thread at a time compiles or runs in it.
pub struct Vm {
    pub kind: ProgramType,
    lua: Lua,
    run: Function,
    run_library: Function,
    /// The bytes in use, as of the last compilation or run.
    memory: AtomicUsize,
}

impl Vm {
    pub fn new(kind: ProgramType) -> Arc<Self> {
        Arc::new(Self::build(kind).expect("the sandbox is valid Lua"))
    }

    fn build(kind: ProgramType) -> mlua::Result<Self> {
        let standard = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::OS;
        let lua = Lua::new_with(standard, LuaOptions::default())?;
        lua.set_named_registry_value(BUILT, lua.globals().get::<Function>(BUILT)?)?;
        let native = lua.create_table()?;
        native.set("redis", redis::library(&lua, kind)?)?;
        native.set("loading_redis", register::library(&lua)?)?;
        native.set("cjson", cjson::library(&lua)?)?;
        native.set("cmsgpack", cmsgpack::library(&lua)?)?;
        native.set("bit", bit::library(&lua)?)?;
        native.set("struct", structs::library(&lua)?)?;
        native.set("random", random::library(&lua)?)?;
        native.set("check", lua.create_function(|_, ()| check_with_host())?)?;
        let must_end = |_: &Lua, ()| Ok(check_with_host().is_err());
        native.set("must_end", lua.create_function(must_end)?)?;
        native.set("plain", lua.create_function(errors::plain)?)?;
        native.set("locate", lua.create_function(errors::locate)?)?;
        native.set("is_for_scripts", kind == ProgramType::Script)?;

        let sandbox = lua.load(include_str!("sandbox.lua"));
        let exports: Table = sandbox.set_name(errors::SANDBOX).call(native)?;
        let triggers = HookTriggers::new().every_nth_instruction(INSTRUCTIONS_PER_CHECK);
        lua.set_global_hook(triggers, |_, _| {
            check_with_host().map(|()| VmState::Continue)
        })?;
        Ok(Self {
            kind,
            run: exports.get(match kind {
                ProgramType::Script => "run_script",
                ProgramType::Function => "run_function",
            })?,
            run_library: exports.get("run_library")?,
            memory: lua.used_memory().into(),
            lua,
        })
    }

    pub fn memory(&self) -> usize {
        self.memory.load(Relaxed)
    }

    pub fn compile(&self, code: &[u8], memory_limit: usize) -> Result<Body, String> {
        let name = match self.kind {
            ProgramType::Script => "@user_script",
            ProgramType::Function => "@user_function",
        };
        self.lua.expire_registry_values();
        let compiled = memory::capped(&self.lua, memory_limit, || {
            self.lua.load(code).set_name(name).into_function()
        });
        let body = compiled.and_then(|function| self.lua.create_registry_value(function));
        self.tidy(body.is_err(), memory_limit);
        body.map(Body).map_err(|error| errors::describe(&error))
    }

    pub fn run(
        &self,
        host: &mut dyn Host,
        body: &Body,
        keys: Args,
        args: Args,
        memory_limit: usize,
    ) -> Result<Returned, Failure> {
        let arguments = (&body.0, self.strings(keys)?, self.strings(args)?);
        let value = self.enter(host, &self.run, arguments, memory_limit)?;
        Ok(Returned(value))
    }

    /// Runs a library's own code, and returns the functions that it has registered.
    pub fn register(
        &self,
        host: &mut dyn Host,
        body: &Body,
        memory_limit: usize,
    ) -> Result<Vec<Registration>, Failure> {
        host.locals().registered = Some(Vec::new());
        self.enter(host, &self.run_library, &body.0, memory_limit)?;
        Ok(host.locals().registered.take().unwrap_or_default())
    }

    fn enter(
        &self,
        host: &mut dyn Host,
        entry: &Function,
        arguments: impl IntoLuaMulti,
        memory_limit: usize,
    ) -> Result<Value, Failure> {
        let call = || memory::capped(&self.lua, memory_limit, || entry.call(arguments));
        let outcome = match HOST.set(host, call) {
            Ok((true, value)) => Ok(value),
            Ok((false, error)) => Err(Failure::caught(error)),
            Err(error) => Err(error.into()),
        };
        self.tidy(outcome.is_err(), memory_limit);
        outcome
    }

    fn strings(&self, words: Args) -> mlua::Result<Table> {
        (self.lua).create_sequence_from(words.iter().map(|word| string(word)))
    }

    /// Frees what a hungry script has left. Lua would wait for the heap to double, and does not
    /// collect when it meets the limit.
    fn tidy(&self, has_failed: bool, memory_limit: usize) {
        const SLACK: usize = 4 << 20;
        let mut used = self.lua.used_memory();
        if used > 2 * self.memory() + SLACK || (has_failed && used > memory_limit / 4) {
            _ = self.lua.gc_collect();
            used = self.lua.used_memory();
        }
        self.memory.store(used, Relaxed);
    }
}
