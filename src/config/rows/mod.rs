//! The table of settings, in parts. To implement an inert or refused one, move its row.

mod implemented;
mod inert;
mod refused;
mod valkey;

use super::setting::Setting;

static TABLES: [&[Setting]; 4] = [implemented::ROWS, refused::ROWS, inert::ROWS, valkey::ROWS];

impl Setting {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TABLES.into_iter().flatten()
    }

    /// Finds a setting by its name or an alias, in any letter case.
    pub fn find(name: &[u8]) -> Option<&'static Self> {
        let matches = |known: &str| known.as_bytes().eq_ignore_ascii_case(name);
        Self::all().find(|setting| setting.names().any(matches))
    }
}
