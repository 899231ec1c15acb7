//! What Redis's modules leave in a snapshot. There are no modules, so it is named and passed over.

use super::format::{Version, opcode};
use super::source::Source;
use super::{Fault, Result, ensure};

/// Redis has room for 7 on a key.
const MOST_CLASSES: u64 = 64;
/// A class of key metadata has this flag if the key is still of use without it.
const MAY_BE_IGNORED: u32 = 1;

/// A module's ID is nine characters of six bits, and then ten bits of version.
pub fn name(id: u64) -> String {
    spell(id, 9)
}

/// Passes over what a module saved outside any key, and returns the module's name.
pub fn skip_data(source: &mut Source) -> Result<String> {
    let module = name(source.number()?);
    skip_fields(source).map(|()| module)
}

/// The classes of metadata that modules have attached to a key.
#[derive(Default)]
pub struct KeyMetadata {
    ignored: Vec<String>,
    required: Option<String>,
}

impl KeyMetadata {
    /// Reads on from a value's first byte, past any metadata, and gives the value's layout too.
    pub fn read(source: &mut Source, first: u8, version: Version) -> Result<(Self, u8)> {
        let mut metadata = Self::default();
        if first != opcode::KEY_METADATA {
            return Ok((metadata, first));
        }
        if version == Version::VALKEY_9 {
            return Err(Fault::Unsupported("a cluster's slot import".into()));
        }
        let count = source.number()?;
        ensure(count <= MOST_CLASSES, "a key has too much metadata")?;
        for _ in 0..count {
            // Four characters of six bits, five bits of version and three of flags.
            let class = u32::from_le_bytes(source.array()?);
            let name = spell(u64::from(class) << 32, 4);
            skip_fields(source)?;
            if class & MAY_BE_IGNORED == 0 {
                metadata.required = Some(name);
            } else {
                metadata.ignored.push(name);
            }
        }
        Ok((metadata, source.byte()?))
    }

    /// Returns the names of the classes, unless the key cannot do without one.
    pub fn leave_out(self) -> Result<Vec<String>> {
        match self.required {
            Some(name) => Err(Fault::Unsupported(format!("the module metadata {name}"))),
            None => Ok(self.ignored),
        }
    }
}

/// Reads characters of six bits, from the top bit down.
fn spell(bits: u64, len: u64) -> String {
    let alphabet = base64::alphabet::URL_SAFE;
    let letter = |place| alphabet.as_str().as_bytes()[(bits >> (58 - 6 * place)) as usize % 64];
    (0..len).map(letter).map(char::from).collect()
}

/// Whatever a module saves is a run of tagged fields.
fn skip_fields(source: &mut Source) -> Result {
    loop {
        match source.number()? {
            0 => return Ok(()),
            1 | 2 => _ = source.number()?,
            3 => _ = source.array::<4>()?,
            4 => _ = source.array::<8>()?,
            5 => _ = source.string()?,
            _ => return Err(Fault::Damaged("a module's data is malformed")),
        }
    }
}
