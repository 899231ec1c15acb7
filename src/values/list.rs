//! A sequence with cheap ends.
