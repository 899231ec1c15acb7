//! Lua values to be, as the steps that make them on Lua's stack.
//!
//! mlua makes a counted handle for each table, which costs more than decoding its contents. So a
//! decoder returns one string of steps, and `built` in `vendor/lua/lbridge.c` follows them.

use mlua::{Function, Lua, LuaString, Result, Table};

use super::memory::{Cap, uncapped};
use super::{WORK_PER_CHECK, spend};

/// The name of that function, among Lua's real globals and then in the registry.
pub const BUILT: &str = "built";
const USUAL_LEN: usize = 1024;

/// In the order that `lbridge.c` has.
enum Step {
    Nil,
    False,
    True,
    Null,
    Number,
    Text,
    Table,
    SetField,
    SetItem,
    SetMetatable,
}

/// Makes a library's function, which returns a recipe, return that recipe's values instead.
pub fn build_results(lua: &Lua, library: &Table, name: &str) -> Result<()> {
    let built: Function = lua.named_registry_value(BUILT)?;
    let function: Function = library.raw_get(name)?;
    library.raw_set(name, built.call::<Function>(function)?)
}

pub struct Recipe<'a> {
    cap: &'a Cap<'a>,
    steps: Vec<u8>,
    /// The length at the last check.
    checked: usize,
}

impl Recipe<'_> {
    /// The recipe that `decode` writes.
    pub fn write(lua: &Lua, decode: impl FnOnce(&mut Recipe) -> Result<()>) -> Result<LuaString> {
        uncapped(lua, |cap| {
            let mut recipe = Recipe {
                cap,
                steps: Vec::with_capacity(USUAL_LEN),
                checked: 0,
            };
            let outcome = decode(&mut recipe);
            spend(recipe.steps.len())?;
            outcome?;
            lua.create_string(recipe.steps)
        })
    }

    /// Now and then fails if the script must end, or if the recipe outgrows Lua's memory.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        if self.steps.len() - self.checked < WORK_PER_CHECK {
            return Ok(());
        }
        self.checked = self.steps.len();
        spend(WORK_PER_CHECK)?;
        self.cap.check(self.steps.len())
    }

    pub fn nil(&mut self) {
        self.step(Step::Nil);
    }

    pub fn boolean(&mut self, truth: bool) {
        self.step(if truth { Step::True } else { Step::False });
    }

    /// `cjson.null`.
    pub fn null(&mut self) {
        self.step(Step::Null);
    }

    pub fn number(&mut self, number: f64) {
        self.step(Step::Number);
        self.steps.extend_from_slice(&number.to_ne_bytes());
    }

    /// A number that comes before all the values so far.
    pub fn leading_number(&mut self, number: f64) {
        let len = self.steps.len();
        self.number(number);
        self.steps.rotate_left(len);
    }

    pub fn text(&mut self, text: &[u8]) {
        self.step(Step::Text);
        self.steps.extend_from_slice(&text.len().to_ne_bytes());
        self.steps.extend_from_slice(text);
    }

    /// An empty table. It grows as if a script filled it, and so has the order that it has in Redis.
    pub fn table(&mut self) {
        self.step(Step::Table);
    }

    /// Moves the last two values, a key and its value, into the table before them.
    pub fn set_field(&mut self) {
        self.step(Step::SetField);
    }

    /// Moves the last value into the table before it.
    pub fn set_item(&mut self, index: u32) {
        self.step(Step::SetItem);
        self.steps.extend_from_slice(&index.to_ne_bytes());
    }

    /// Makes the last value, a table, the read-only metatable of the table before it.
    pub fn set_metatable(&mut self) {
        self.step(Step::SetMetatable);
    }

    fn step(&mut self, step: Step) {
        self.steps.push(step as u8);
    }
}
