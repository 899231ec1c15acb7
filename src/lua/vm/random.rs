//! `math.random`. Lua's own shares C's generator with the whole process, and differs by platform.

use mlua::{Error, Lua, Result, Table};

use super::params::{Params, define};
use super::with_locals;

/// POSIX's `lrand48`, so that a seed gives the numbers that it gives in Redis.
#[derive(Default)]
pub struct Generator(Option<u64>);

impl Generator {
    fn seed(&mut self, seed: u32) {
        self.0 = Some(u64::from(seed) << 16 | 0x330e);
    }

    /// At least 0, and less than 1.
    fn fraction(&mut self) -> f64 {
        const RANGE: u64 = i32::MAX as u64;
        let state = self.0.get_or_insert_with(rand::random);
        *state = state.wrapping_mul(0x5_deec_e66d).wrapping_add(0xb) % (1 << 48);
        ((*state >> 17) % RANGE) as f64 / RANGE as f64
    }
}

pub fn library(lua: &Lua) -> Result<Table> {
    let library = lua.create_table()?;
    define(lua, &library, "random", random)?;
    define(lua, &library, "randomseed", |params| {
        let seed = params.integer(1)? as u32;
        with_locals(|locals| locals.random.seed(seed));
        Ok(())
    })?;
    Ok(library)
}

fn random(params: Params) -> Result<f64> {
    let fraction = with_locals(|locals| locals.random.fraction());
    let (low, high) = match params.len() {
        0 => return Ok(fraction),
        1 => (1.0, params.number(1)?.trunc()),
        2 => (params.number(1)?.trunc(), params.number(2)?.trunc()),
        _ => return Err(Error::runtime("wrong number of arguments")),
    };
    if low > high {
        return Err(params.bad(params.len(), "interval is empty"));
    }
    Ok((fraction * (high - low + 1.0)).floor() + low)
}
