//! What everything else speaks in: errors, warnings, sentences, and input as people type it.

pub mod arn;
pub mod error;
pub mod glob;
pub mod input;
pub mod lenient;
pub mod warning;
pub mod words;
