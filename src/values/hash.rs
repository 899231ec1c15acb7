//! Fields with values and optional deadlines.
