//! Compiles the patched Lua in `vendor/lua`.

use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=vendor/lua");
    let mut lua = cc::Build::new();
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some() {
        lua.define("LUA_USE_APICHECK", None);
    }
    lua.files(glob::glob("vendor/lua/*.c")?.collect::<Result<Vec<_>, _>>()?)
        .define("LUA_USE_POSIX", None)
        // Lua's checks on indices and lengths assume that an int wraps.
        .flag("-fwrapv")
        .warnings(false)
        // mlua, which calls it, comes later on the linker's command line.
        .link_lib_modifier("+whole-archive")
        .try_compile("lua")?;
    Ok(())
}
