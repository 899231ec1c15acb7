//! The table of settings, in parts. To implement an inert or refused one, move its row.

mod implemented;
mod inert;
mod refused;
mod valkey;

use std::sync::LazyLock;

use hashbrown::HashMap;

use super::setting::Setting;

static TABLES: [&[Setting]; 4] = [implemented::ROWS, refused::ROWS, inert::ROWS, valkey::ROWS];

static BY_NAME: LazyLock<HashMap<&[u8], &Setting>> = LazyLock::new(|| {
    let named =
        |setting: &'static Setting| setting.names().map(move |name| (name.as_bytes(), setting));
    Setting::all().flat_map(named).collect()
});

impl Setting {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TABLES.into_iter().flatten()
    }

    /// Finds a setting by its name or an alias, in any letter case.
    pub fn find(name: &[u8]) -> Option<&'static Self> {
        let in_lower_case = || BY_NAME.get(&*name.to_ascii_lowercase());
        BY_NAME.get(name).or_else(in_lower_case).copied()
    }
}
