//! An append-only log with consumer groups.
