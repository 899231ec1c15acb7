//! The table of settings, in three parts. To implement an inert or refused one, move its row.

mod implemented;
mod inert;
mod refused;

use super::Setting;

pub static TABLES: [&[Setting]; 3] = [implemented::ROWS, refused::ROWS, inert::ROWS];
