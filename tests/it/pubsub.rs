//! Pubsub.
