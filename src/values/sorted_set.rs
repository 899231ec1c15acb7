//! Distinct members ordered by score.
