//! Strings as arrays of bits.
