//! Compiles the patched Lua in `vendor/lua`.

use std::{env, error::Error, fmt::Write, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=vendor/lua");
    let mut lua = cc::Build::new();
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some() {
        lua.define("LUA_USE_APICHECK", None);
    }
    // As one file, so that Lua's small functions are inlined into each other.
    // stdio.h must come before Lua's macro `getline`.
    let mut source = String::from("#include <stdio.h>\n#define luaall_c\n");
    for file in glob::glob("vendor/lua/*.c")? {
        writeln!(source, "#include \"{}\"", file?.display())?;
    }
    let whole = Path::new(&env::var("OUT_DIR")?).join("lua.c");
    fs::write(&whole, source)?;
    lua.file(whole)
        .include(".")
        .flag("-fvisibility=hidden")
        .define("LUA_USE_POSIX", None)
        // Lua's checks on indices and lengths assume that an int wraps.
        .flag("-fwrapv")
        .warnings(false)
        // mlua, which calls it, comes later on the linker's command line.
        .link_lib_modifier("+whole-archive")
        .try_compile("lua")?;
    Ok(())
}
