//! The cap on a Lua state's memory.
//!
//! While a limit is set, mlua wraps each allocation that Rust asks for in a protected call, which
//! costs more than the allocation. So the limit is set only while Lua code runs, and Rust code
//! that builds much checks for itself.

use std::cell::Cell;

use mlua::{Error, Lua, Result};

/// Lua's own words for it.
pub const EXHAUSTED: &str = "not enough memory";

pub fn capped<R>(lua: &Lua, limit: usize, act: impl FnOnce() -> Result<R>) -> Result<R> {
    let _restore = Cap::replace(lua, limit)?;
    act()
}

/// For a function that Lua has called.
pub fn uncapped<R>(lua: &Lua, build: impl FnOnce(&Cap) -> Result<R>) -> Result<R> {
    let cap = Cap::replace(lua, 0)?;
    let built = build(&cap)?;
    cap.check_now(0)?;
    Ok(built)
}

/// A limit that has been set aside, and returns when this is dropped.
pub struct Cap<'a> {
    pub lua: &'a Lua,
    limit: usize,
    skipped_checks: Cell<u32>,
}

impl<'a> Cap<'a> {
    fn replace(lua: &'a Lua, limit: usize) -> Result<Self> {
        let limit = lua.set_memory_limit(limit)?;
        Ok(Self {
            lua,
            limit,
            skipped_checks: Cell::new(0),
        })
    }

    /// Fails unless the state has room for this many more bytes. Asking mlua costs as much as
    /// making a small value, so for those it asks only now and then.
    #[inline]
    pub fn check(&self, more: usize) -> Result<()> {
        const SMALL: usize = 1024;
        const MOST_SKIPPED: u32 = 32;
        if more <= SMALL && self.skipped_checks.get() < MOST_SKIPPED {
            self.skipped_checks.update(|it| it + 1);
            return Ok(());
        }
        self.check_now(more)
    }

    fn check_now(&self, more: usize) -> Result<()> {
        self.skipped_checks.set(0);
        if self.lua.used_memory() + more > self.limit {
            return Err(Error::MemoryError(EXHAUSTED.into()));
        }
        Ok(())
    }
}

impl Drop for Cap<'_> {
    fn drop(&mut self) {
        _ = self.lua.set_memory_limit(self.limit);
    }
}
