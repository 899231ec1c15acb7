//! Places in sorted sets.
