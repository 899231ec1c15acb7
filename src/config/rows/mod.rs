//! The table of settings, in three parts. To implement an inert or refused one, move its row.

mod implemented;
mod inert;
mod refused;

use super::setting::Setting;

static TABLES: [&[Setting]; 3] = [implemented::ROWS, refused::ROWS, inert::ROWS];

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
