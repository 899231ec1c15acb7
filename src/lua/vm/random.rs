//! `math.random`. Lua's own shares C's generator with the whole process, and differs by platform.

use std::sync::Arc;

use mlua::{Error, Lua, Result, Table};
use parking_lot::Mutex;

use super::params::{Params, define};

/// POSIX's `lrand48`, so that a seed gives the numbers that it gives in Redis.
#[derive(Default)]
struct Generator(Option<u64>);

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
    let generator = Arc::new(Mutex::new(Generator::default()));
    let seeded = generator.clone();
    define(lua, &library, "random", move |params| {
        random(params, generator.lock().fraction())
    })?;
    define(lua, &library, "randomseed", move |params| {
        seeded.lock().seed(params.integer(1)? as u32);
        Ok(())
    })?;
    Ok(library)
}

fn random(params: Params, fraction: f64) -> Result<f64> {
    // The bounds are C's ints, and wrap as those do.
    let (low, high) = match params.len() {
        0 => return Ok(fraction),
        1 => (1, params.integer(1)? as i32),
        2 => (params.integer(1)? as i32, params.integer(2)? as i32),
        _ => return Err(Error::runtime("wrong number of arguments")),
    };
    if low > high {
        return Err(params.bad(params.len(), "interval is empty"));
    }
    let count = high.wrapping_sub(low).wrapping_add(1);
    Ok((fraction * f64::from(count)).floor() + f64::from(low))
}
