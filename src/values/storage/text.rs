//! An owned string that needs no allocation when it is short.

use std::ops::Deref;

use crate::heap::block_size;

const INLINE: usize = 22;

#[derive(Clone)]
pub enum Text {
    Inline { len: u8, bytes: [u8; INLINE] },
    Boxed(Box<[u8]>),
}

impl Text {
    #[inline]
    pub fn concat(parts: &[&[u8]]) -> Self {
        if parts.iter().map(|part| part.len()).sum::<usize>() > INLINE {
            return Self::Boxed(parts.concat().into());
        }
        let (mut len, mut bytes) = (0, [0; INLINE]);
        for part in parts {
            bytes[len..][..part.len()].copy_from_slice(part);
            len += part.len();
        }
        let len = len as u8;
        Self::Inline { len, bytes }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        match self {
            Self::Inline { .. } => 0,
            Self::Boxed(bytes) => block_size(bytes.len()),
        }
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline { len, bytes } => &bytes[..usize::from(*len)],
            Self::Boxed(bytes) => bytes,
        }
    }
}
