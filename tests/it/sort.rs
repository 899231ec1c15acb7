//! Sort.
